package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"

	"launchpad/internal/base/disk"
	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

const (
	nameLayout = "launchpad-20060102T150405.000Z.tar.zst"
	// manualLayout names the backups that someone asked for.
	manualLayout = "launchpad-20060102T150405.000Z-manual.tar.zst"
	draftPattern = ".launchpad-*.tar.zst*"
)

// File is one backup in the backup directory.
type File struct {
	Path   string    `json:"path"`
	Time   time.Time `json:"time"`
	Bytes  int64     `json:"bytes"`
	Manual bool      `json:"manual" doc:"Someone asked for it. Such backups and the scheduled ones never push each other out."`
}

// Name is the file's name, by which it is downloaded.
func (f File) Name() string { return filepath.Base(f.Path) }

// Kind is "manual" or "automatic".
func (f File) Kind() string {
	if f.Manual {
		return "manual"
	}
	return "automatic"
}

// List returns the backups in dir, newest first. Files with other names are not ours.
func List(dir string) ([]File, error) {
	files := []File{}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	for _, entry := range slices.Backward(entries) {
		if file, ok := describe(dir, entry); ok {
			files = append(files, file)
		}
	}
	return files, err
}

// describe reports false for a file that is no backup, or was deleted just now.
func describe(dir string, entry fs.DirEntry) (File, bool) {
	made, err := time.Parse(nameLayout, entry.Name())
	manual := err != nil
	if manual {
		made, err = time.Parse(manualLayout, entry.Name())
	}
	if err != nil {
		return File{}, false
	}
	info, err := entry.Info()
	if err != nil {
		return File{}, false
	}
	return File{Path: filepath.Join(dir, entry.Name()), Time: made, Bytes: info.Size(), Manual: manual}, true
}

// Status is the schedule, and what it has made.
type Status struct {
	Dir          string `json:"dir"`
	EverySeconds int64  `json:"every_seconds" doc:"0 when backups are made only on request."`
	Keep         int    `json:"keep" doc:"How many scheduled backups are kept, and how many manual ones besides."`
	Files        []File `json:"files" doc:"Newest first."`
	Error        string `json:"error,omitempty" doc:"Why the last try failed, if it did."`
}

// Manager keeps a store's newest backups in a directory.
type Manager struct {
	db       *store.DB
	settings Settings
	writing  sync.Mutex // writing admits one backup at a time.
	// lastFailure is a string that says why the last Create failed, or is empty.
	lastFailure atomic.Value
}

// NewManager returns a manager that makes no backup by itself until Run.
func NewManager(db *store.DB, settings Settings) *Manager {
	return &Manager{db: db, settings: settings}
}

// Status lists the backups, and says why the last one failed, if it did.
func (m *Manager) Status() Status {
	status := m.settings.Status()
	if failure, _ := m.lastFailure.Load().(string); failure != "" {
		status.Error = failure
	}
	return status
}

// StoreSize measures the store.
func (m *Manager) StoreSize() store.Size { return store.SizeOf(m.db) }

// Create adds a scheduled backup, and only then deletes the scheduled ones past the kept count.
func (m *Manager) Create(ctx context.Context, now time.Time) (File, error) {
	return m.create(ctx, now, nameLayout)
}

// CreateManual is Create for a backup that someone asked for. It deletes only other manual ones.
func (m *Manager) CreateManual(ctx context.Context, now time.Time) (File, error) {
	return m.create(ctx, now, manualLayout)
}

// Open opens the backup of the given name, for the caller to read and close.
func (m *Manager) Open(name string) (*os.File, error) {
	for _, file := range m.settings.Status().Files {
		if file.Name() == name {
			return os.Open(file.Path)
		}
	}
	return nil, problem.NotFound("there is no backup named %.100q", name)
}

func (m *Manager) create(ctx context.Context, now time.Time, layout string) (File, error) {
	made := File{Time: now.UTC().Truncate(time.Millisecond), Manual: layout == manualLayout}
	made.Path = filepath.Join(m.settings.Dir, made.Time.Format(layout))
	err := m.withDraft(ctx, made.Path, func(draft *renameio.PendingFile) error {
		info, err := draft.Stat()
		if err != nil {
			return err
		}
		made.Bytes = info.Size()
		if err := errors.Join(draft.CloseAtomicallyReplace(), disk.Sync(m.settings.Dir)); err != nil {
			return err
		}
		return m.prune(made)
	})
	if err != nil {
		m.lastFailure.Store(err.Error())
		return made, err
	}
	m.lastFailure.Store("")
	return made, nil
}

// prune deletes the backups of the same kind past the kept count, and never the one just made.
// Those that a wrong clock dated after it go first, since they would otherwise keep their places for good.
func (m *Manager) prune(made File) error {
	files, err := List(m.settings.Dir)
	others := slices.DeleteFunc(files, func(f File) bool { return f.Path == made.Path || f.Manual != made.Manual })
	if past := slices.IndexFunc(others, func(f File) bool { return f.Time.Before(made.Time) }); past > 0 {
		others = slices.Concat(others[past:], others[:past])
	}
	kept := min(m.settings.Keep-1, len(others))
	for _, old := range others[kept:] {
		err = errors.Join(err, os.Remove(old.Path))
	}
	return err
}

// Snapshot makes a backup that is not kept: it is gone once it is closed. It
// waits on disk, so that a slow reader holds up no other backup.
func (m *Manager) Snapshot(ctx context.Context) (file *os.File, err error) {
	err = m.withDraft(ctx, filepath.Join(m.settings.Dir, nameLayout), func(draft *renameio.PendingFile) error {
		file, err = os.Open(draft.Name())
		return err
	})
	return file, err
}

// withDraft writes a backup under a hidden name, and deletes it once use has returned, unless use renamed it to path.
func (m *Manager) withDraft(ctx context.Context, path string, use func(*renameio.PendingFile) error) (err error) {
	m.writing.Lock()
	defer m.writing.Unlock()
	defer func() {
		if err != nil {
			err = problem.Conflict("", "no backup was made: %v", err)
		}
	}()
	if err := m.ensureSpace(); err != nil {
		return err
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(m.settings.Dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	if err := writeVia(ctx, &syncingFile{file: draft.File}, m.db, m.settings.Dir); err != nil {
		return err
	}
	return use(draft)
}

// ensureSpace clears what a crash left, and refuses a backup that could leave the ledger no space on its disk.
func (m *Manager) ensureSpace() error {
	dir := m.settings.Dir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	disk.Sweep(dir, draftPattern)
	disk.Sweep(dir, workingCopyPattern)
	space, err := disk.At(dir)
	if err != nil {
		return err
	}
	need := m.StoreSize().Bytes + space.Reserve()
	if space.FreeBytes < need {
		return fmt.Errorf("%s has %s free, and a backup starts only with %s; make room, or set backups.dir to another disk",
			dir, humanize.IBytes(uint64(space.FreeBytes)), humanize.IBytes(uint64(need)))
	}
	return nil
}

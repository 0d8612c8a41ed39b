package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	nameLayout   = "launchpad-20060102T150405.000Z.tar.zst"
	draftPattern = ".launchpad-*.tar.zst*"
)

// File is one backup in the backup directory.
type File struct {
	Path  string    `json:"path"`
	Time  time.Time `json:"time"`
	Bytes int64     `json:"bytes"`
}

// List returns the backups in dir, newest first. Files with other names are not ours.
func List(dir string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	files := []File{}
	for _, entry := range slices.Backward(entries) {
		made, notOurs := time.Parse(nameLayout, entry.Name())
		if info, gone := entry.Info(); notOurs == nil && gone == nil {
			files = append(files, File{filepath.Join(dir, entry.Name()), made, info.Size()})
		}
	}
	return files, err
}

// Status is the schedule, and what it has made.
type Status struct {
	Dir          string `json:"dir"`
	EverySeconds int64  `json:"every_seconds" doc:"0 when backups are made only on request."`
	Keep         int    `json:"keep"`
	Files        []File `json:"files" doc:"Newest first."`
	Error        string `json:"error,omitempty" doc:"Why the last try failed, if it did."`
}

// Manager keeps a store's newest backups in a directory.
type Manager struct {
	db       *store.DB
	settings Settings
	writing  sync.Mutex
	failure  atomic.Value // Status.Error
}

// NewShelf returns a shelf that makes no backup by itself until Run.
func NewShelf(db *store.DB, settings Settings) *Manager { return &Manager{db: db, settings: settings} }

// Status reads the shelf.
func (s *Manager) Status() Status {
	status := s.settings.Status()
	if failure, _ := s.failure.Load().(string); failure != "" {
		status.Error = failure
	}
	return status
}

// StoreSize measures the store.
func (s *Manager) StoreSize() store.Size { return store.SizeOf(s.db) }

// Create adds a backup, and only then deletes those past the kept count.
func (s *Manager) Create(ctx context.Context, now time.Time) (made File, err error) {
	made.Time = now.UTC().Truncate(time.Millisecond)
	made.Path = filepath.Join(s.settings.Dir, made.Time.Format(nameLayout))
	err = s.draft(ctx, made.Path, func(draft *renameio.PendingFile) error {
		if made.Bytes, err = draft.Seek(0, io.SeekEnd); err != nil {
			return err
		}
		if err := errors.Join(draft.CloseAtomicallyReplace(), disk.Sync(s.settings.Dir)); err != nil {
			return err
		}
		return s.prune(made.Path)
	})
	if s.failure.Store(""); err != nil {
		s.failure.Store(err.Error())
	}
	return made, err
}

// prune spares the new backup even if a clock that was set back has named it as the oldest.
func (s *Manager) prune(made string) error {
	files, err := List(s.settings.Dir)
	files = slices.DeleteFunc(files, func(f File) bool { return f.Path == made })
	for _, old := range files[min(s.settings.Keep-1, len(files)):] {
		err = errors.Join(err, os.Remove(old.Path))
	}
	return err
}

// Snapshot makes a backup that is not kept: it is gone once it is closed. It
// waits on disk, so that a slow reader holds no transaction open.
func (s *Manager) Snapshot(ctx context.Context) (file *os.File, err error) {
	err = s.draft(ctx, filepath.Join(s.settings.Dir, nameLayout), func(draft *renameio.PendingFile) error {
		file, err = os.Open(draft.Name())
		return err
	})
	return file, err
}

// draft writes a backup under a hidden name, for use to take before it is deleted.
func (s *Manager) draft(ctx context.Context, path string, use func(*renameio.PendingFile) error) (err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	defer func() {
		if err != nil {
			err = problem.Conflict("", "no backup was made: %v", err)
		}
	}()
	if err := s.makeRoom(); err != nil {
		return err
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(s.settings.Dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	if err := Write(ctx, &trickle{File: draft.File}, s.db); err != nil {
		return err
	}
	return use(draft)
}

// makeRoom clears what a crash left, and refuses a backup that could crowd the ledger off its disk.
func (s *Manager) makeRoom() error {
	dir := s.settings.Dir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	disk.Sweep(dir, draftPattern)
	space, err := disk.At(dir)
	if need := s.StoreSize().Bytes + space.Reserve(); err == nil && space.FreeBytes < need {
		return fmt.Errorf("%s has %s free, and a backup starts only with %s; make room, or set backups.dir to another disk",
			dir, humanize.IBytes(uint64(space.FreeBytes)), humanize.IBytes(uint64(need)))
	}
	return err
}

// trickle syncs as it goes, so that no commit's own sync waits behind gigabytes of ours.
type trickle struct {
	*os.File
	unsynced int
}

func (t *trickle) Write(p []byte) (int, error) {
	n, err := t.File.Write(p)
	if t.unsynced += n; err == nil && t.unsynced >= 4<<20 {
		t.unsynced, err = 0, t.Sync()
	}
	return n, err
}

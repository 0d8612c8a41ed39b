package process

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"launchpad/internal/base/childenv"
)

const (
	recordSuffix = ".json"
	// lockTimeout is long enough for a keeper to look at the lock, and for a killed daemon to lose it.
	lockTimeout = time.Second
)

// ErrLeft says that the engines now belong to another daemon.
var ErrLeft = errors.New("the engines were handed over to another daemon")

// Dir is the directory that holds a record of each running engine, so that the
// next daemon can adopt it or clean up after it. It is safe for concurrent use.
type Dir struct {
	path string
	// lock keeps a second daemon from taking our engines for leftovers.
	lock   *flock.Flock
	boot   string
	log    *slog.Logger
	keeper *keeper

	// acting is read-held for each change to a process or a record, and write-held while the Dir is suspended.
	acting sync.RWMutex
	// left is true once the engines are another daemon's.
	left bool
}

// OpenDir locks the directory. keeperArgv is a command that calls Keep for it, or nil for none.
func OpenDir(path string, keeperArgv []string, log *slog.Logger) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create run directory: %w", err)
	}
	d := newDir(path, log)
	d.keeper.argv = keeperArgv
	if err := d.takeLock(); err != nil {
		return nil, err
	}
	return d, nil
}

func newDir(path string, log *slog.Logger) *Dir {
	return &Dir{path: path, lock: flock.New(filepath.Join(path, "lock")), boot: readBootID(), log: log, keeper: &keeper{log: log}}
}

func (d *Dir) takeLock() error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	_, err := d.lock.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another daemon is running engines in %s", filepath.Dir(d.path))
	}
	if err != nil {
		return fmt.Errorf("lock run directory: %w", err)
	}
	return nil
}

// Leftovers returns the runs that an earlier daemon recorded. The caller must Adopt or Clean each.
func (d *Dir) Leftovers() ([]*Run, error) {
	entries, err := os.ReadDir(d.path)
	if err != nil {
		return nil, fmt.Errorf("read run directory: %w", err)
	}
	var runs []*Run
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), recordSuffix)
		if !isRecord {
			continue
		}
		r := d.run(id)
		if data, err := os.ReadFile(r.path + recordSuffix); err == nil {
			_ = json.Unmarshal(data, &r.record) // If the record is torn, its name still finds the processes.
		}
		runs = append(runs, r)
		d.keeper.start()
	}
	return runs, nil
}

// Suspend lets another daemon open the directory. Whatever would start, signal
// or record a process waits, until Resume or Leave.
func (d *Dir) Suspend() {
	d.acting.Lock()
	_ = d.lock.Unlock()
}

// Resume ends a suspension, and the engines are ours again. After an error the Dir has been left.
func (d *Dir) Resume() error {
	defer d.acting.Unlock()
	err := d.takeLock()
	d.left = err != nil
	return err
}

// Leave ends a suspension, and leaves the engines to another daemon. Their
// processes can still be watched, but stopping one does nothing, and none can be started.
func (d *Dir) Leave() {
	defer d.acting.Unlock()
	d.left = true
	d.keeper.release(true)
}

// act makes one short change, once the engines are known to be ours. Changes must not be nested.
func (d *Dir) act(change func() error) error {
	d.acting.RLock()
	defer d.acting.RUnlock()
	if d.left {
		return ErrLeft
	}
	return change()
}

// Close unlocks the directory.
func (d *Dir) Close() {
	d.keeper.release(d.left)
	_ = d.lock.Unlock()
}

// NewRun returns a run with a new ID, which has not started yet.
func (d *Dir) NewRun() *Run { return d.run(rand.Text()[:12]) }

func (d *Dir) run(id string) *Run {
	return &Run{ID: id, dir: d, path: filepath.Join(d.path, id), record: record{Boot: d.boot}, stopEnv: childenv.Inherited()}
}

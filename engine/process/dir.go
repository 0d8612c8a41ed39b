package process

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"launchpad/internal/base/childenv"
)

const recordSuffix = ".json"

// Dir is the directory that holds a record of each running engine, so that the
// next daemon can clean up after one that was killed. It is safe for concurrent use.
type Dir struct {
	path string
	// lock keeps a second daemon from taking our engines for leftovers.
	lock *flock.Flock
	boot string
	log  *slog.Logger
}

// OpenDir locks the directory, and kills whatever an earlier daemon left recorded in it.
func OpenDir(path string, log *slog.Logger) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create run directory: %w", err)
	}
	d := &Dir{path: path, lock: flock.New(filepath.Join(path, "lock")), boot: readBootID(), log: log}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock run directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another daemon is running engines in %s", filepath.Dir(path))
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		d.Close()
		return nil, fmt.Errorf("read run directory: %w", err)
	}
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), recordSuffix); ok {
			d.cleanLeftover(id)
		}
	}
	return d, nil
}

func (d *Dir) cleanLeftover(id string) {
	r := d.run(id)
	if data, err := os.ReadFile(r.path + recordSuffix); err == nil {
		_ = json.Unmarshal(data, &r.record) // If the record is torn, its name still finds the processes.
	}
	d.log.Warn("cleaning up an engine that the last daemon left behind", "pid", r.record.Leader.PID)
	r.Clean()
}

// Close unlocks the directory.
func (d *Dir) Close() { _ = d.lock.Unlock() }

// NewRun returns a run with a new ID, which has not started yet.
func (d *Dir) NewRun() *Run { return d.run(rand.Text()[:12]) }

func (d *Dir) run(id string) *Run {
	return &Run{ID: id, dir: d, path: filepath.Join(d.path, id), record: record{Boot: d.boot}, stopEnv: childenv.Inherited()}
}

package process

// Engines outlive a daemon that crashes, so that the next one can adopt them.
// The keeper is a small process that kills them if no next one comes.

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Keep is the keeper's work. It waits until daemon ends, as a pipe does when its writer has gone.
// It then kills the engines that are recorded in path, unless another daemon comes within grace.
func Keep(path string, daemon io.Reader, grace time.Duration) error {
	// Each keeper shares this lock for as long as its daemon lives.
	onDuty := flock.New(filepath.Join(path, "keepers"))
	defer onDuty.Close()
	if err := onDuty.RLock(); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, daemon)
	_ = onDuty.Unlock()

	d := newDir(path, slog.New(slog.DiscardHandler))
	defer d.Close()
	runs, err := d.Leftovers()
	if err != nil || len(runs) == 0 {
		return err
	}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(pollInterval) {
		alone, err := onDuty.TryLock()
		if errors.Is(err, fs.ErrNotExist) {
			CleanAll(runs) // The directory was removed, so no daemon could find them.
			return nil
		}
		if err == nil && !alone {
			return nil // The engines are a later keeper's.
		}
		_ = onDuty.Unlock()
	}
	if free, err := d.lock.TryLock(); !free {
		return err // A daemon has only just come.
	}
	runs, err = d.Leftovers()
	CleanAll(runs)
	return err
}

// CleanAll cleans runs at the same time.
func CleanAll(runs []*Run) {
	var cleaning sync.WaitGroup
	for _, r := range runs {
		cleaning.Go(r.Clean)
	}
	cleaning.Wait()
}

// A keeper is the daemon's side of its keeper process, which runs only once there is an engine.
type keeper struct {
	argv []string
	log  *slog.Logger

	mu sync.Mutex
	// process is nil while no keeper runs. It waits for lifeline to be closed.
	process  *os.Process
	lifeline io.Closer
	released bool
}

// start runs the keeper unless it runs already. One that is killed is started again.
func (k *keeper) start() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.argv == nil || k.process != nil || k.released {
		return
	}
	cmd := exec.Command(k.argv[0], k.argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // What ends the daemon's group must not end it.
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		k.log.Warn("cannot start the engines' keeper; after a crash they would run until the next start", "error", err)
		return
	}
	k.process = cmd.Process
	k.lifeline = lifeline
	go func() {
		_ = cmd.Wait()
		k.mu.Lock()
		defer k.mu.Unlock()
		k.process = nil
		time.AfterFunc(time.Second, k.start)
	}()
}

// release ends the keeper. If engines still run, it first gets to see that another daemon has them.
func (k *keeper) release(enginesRun bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.released = true
	switch {
	case k.process == nil:
	case enginesRun:
		_ = k.lifeline.Close()
	default:
		_ = k.process.Kill()
	}
}

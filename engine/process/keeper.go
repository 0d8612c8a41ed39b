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
	"sync"
	"syscall"
	"time"
)

// Keep is the keeper's work. It waits until daemon ends, as a pipe does when its writer has gone.
// It then kills the engines that are recorded in path, unless another daemon comes within grace.
func Keep(path string, daemon io.Reader, grace time.Duration) error {
	_, _ = io.Copy(io.Discard, daemon)
	d := newDir(path, slog.New(slog.DiscardHandler))
	defer d.Close()
	runs, err := d.Leftovers()
	if err != nil || len(runs) == 0 {
		return err
	}
	// A daemon that has held the lock for this long has started a keeper of its own.
	const takeOverTime = 2 * time.Second
	deadline := time.Now().Add(grace)
	for lastFree := time.Now(); time.Since(lastFree) < takeOverTime; time.Sleep(pollInterval) {
		free, err := d.lock.TryLock()
		if errors.Is(err, fs.ErrNotExist) {
			CleanAll(runs) // The directory was removed, so no daemon could find them.
			return nil
		}
		if !free {
			continue
		}
		if time.Now().After(deadline) {
			runs, err = d.Leftovers()
			CleanAll(runs)
			return err
		}
		lastFree = time.Now()
		_ = d.lock.Unlock()
	}
	return nil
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

package app

// This is the old daemon's side of a handover. takeover.go is the new one's.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"launchpad/engine"
	"launchpad/internal/admin"
	"launchpad/internal/app/handover"
	"launchpad/internal/base/disk"
	"launchpad/internal/base/problem"
	"launchpad/internal/gateway"
	"launchpad/internal/store"
)

const (
	// helloTimeout is how long the new process has to start, while requests are served as usual.
	helloTimeout = 30 * time.Second
	// rehearsalTimeout bounds its trial of a migration, during which they are too.
	rehearsalTimeout = 10 * time.Minute
	// readyTimeout is how long it has to open the store and adopt the engines, while requests wait.
	readyTimeout = 10 * time.Second
	// quietTimeout is how long a handover waits for a deployment, a backup or an export to end.
	quietTimeout = 30 * time.Second
	// pauseTimeout is how long requests wait for such a moment, before they go on and it is tried again.
	pauseTimeout = 400 * time.Millisecond
)

// program is the path that the daemon was started by. Its links are followed only at a handover.
var program = findProgram()

func findProgram() string {
	path, err := exec.LookPath(os.Args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		path, _ = os.Executable() // If this fails too, a handover says that there is no such program.
	}
	absolute, _ := filepath.Abs(path)
	return absolute
}

// errStoreLost ends a daemon that could not take the store or the engines back after a handover that failed.
var errStoreLost = errors.New("this daemon cannot go on")

// upgrade is where this daemon stands in handing over.
type upgrade struct {
	// mu is held during a handover.
	mu sync.Mutex
	// allowed ends when the daemon begins to stop, which calls a handover off.
	allowed context.Context
	forbid  context.CancelCauseFunc
	// done is closed after a handover. successor and closeLink are set by then.
	done      chan struct{}
	successor *handover.Successor
	closeLink func()
}

func (u *upgrade) init() {
	u.allowed, u.forbid = context.WithCancelCause(context.Background())
	u.done = make(chan struct{})
}

// Upgrade hands the service over, and logs how that went.
func (a *App) Upgrade() (admin.Upgraded, error) {
	u := &a.upgrade
	if !u.mu.TryLock() {
		return admin.Upgraded{}, problem.Conflict("", "a handover is under way already")
	}
	defer u.mu.Unlock()
	if u.allowed.Err() != nil {
		return admin.Upgraded{}, problem.Conflict("", "%v", context.Cause(u.allowed))
	}
	a.log.Info("handing over", "program", program)
	next, err := a.handOver(u.allowed)
	if errors.Is(err, errStoreLost) {
		a.failed <- err
		return admin.Upgraded{}, problem.Conflict("", "the upgrade failed: %v", err)
	}
	if err != nil {
		a.log.Error("the upgrade failed, and this version goes on serving", "version", Version, "error", err)
		return admin.Upgraded{}, problem.Conflict("", "the upgrade failed, and version %s goes on serving: %v", Version, err)
	}
	a.log.Info("handed over; finishing the requests in flight", "pid", next.PID, "version", next.Version)
	u.successor = next
	u.forbid(fmt.Errorf("process %d serves now", next.PID))
	close(u.done)
	return admin.Upgraded{Version: next.Version, PID: next.PID}, nil
}

// withLimit returns a context whose cause, at its deadline, says what did not happen in time.
func withLimit(ctx context.Context, limit time.Duration, what string) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not %s within %s", what, limit))
}

// handOver gives the service to the binary that is now at the daemon's path. After an error this daemon serves as before.
func (a *App) handOver(ctx context.Context) (*handover.Successor, error) {
	if os.Getpid() == 1 {
		return nil, errors.New("the daemon is its container's first process, so its end would be the container's")
	}
	a.reloading.Lock()
	defer a.reloading.Unlock()
	starting, cancel := withLimit(ctx, helloTimeout, "start")
	defer cancel()
	offer := handover.Offer{StateDir: a.config.StateDir, Listen: a.config.Listen}
	next, err := handover.Start(starting, program, offer, a.socketsToPass())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	backedUp, err := a.prepareMigration(ctx, next)
	if err == nil {
		err = a.switchTo(ctx, next, backedUp)
	}
	if err != nil {
		next.Kill()
		return nil, fmt.Errorf("version %s: %w", next.Version, err)
	}
	return next, nil
}

func (a *App) socketsToPass() map[string]syscall.Conn {
	sockets := map[string]syscall.Conn{}
	for name, listener := range a.sockets {
		sockets[name] = listener.(syscall.Conn)
	}
	return sockets
}

// prepareMigration does the slow parts of a migration while requests are served: the backup, and a trial on
// a copy. This daemon could not take a migrated store back, so the new one must first be seen to open one.
func (a *App) prepareMigration(ctx context.Context, next *handover.Successor) (backedUp bool, err error) {
	if next.Format < store.Format {
		return false, fmt.Errorf("it cannot read this store, which has format %d; to go back to it, stop the daemon and restore a backup", store.Format)
	}
	if next.Format == store.Format {
		return false, nil
	}
	if err := a.backUpBeforeMigration(store.Format); err != nil {
		return false, fmt.Errorf("back the store up before it is upgraded: %w", err)
	}
	const pattern = "rehearsal-*"
	disk.Sweep(a.config.StateDir, pattern)
	dir, err := os.MkdirTemp(a.config.StateDir, pattern)
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	if err := store.CopyTo(ctx, a.db, store.Path(dir)); err != nil {
		return false, fmt.Errorf("copy the store for a trial of its upgrade: %w", err)
	}
	ctx, cancel := withLimit(ctx, rehearsalTimeout, "upgrade a copy of the store")
	defer cancel()
	return true, next.Rehearse(ctx, dir)
}

// A pause is the moment in which this daemon has let go of the store and the engines, and new requests wait.
type pause struct {
	gateway *gateway.Pause
	models  []engine.Spec
}

// switchTo pauses, and then either leaves everything to the new process or takes it back.
func (a *App) switchTo(ctx context.Context, next *handover.Successor, backedUp bool) error {
	paused, err := a.pauseWhenQuiet(ctx)
	if err != nil {
		return err
	}
	if err := release(ctx, next, paused, backedUp); err != nil {
		next.Kill()
		return errors.Join(err, a.resume(paused))
	}
	a.db.Leave()
	a.fleet.Leave()
	a.upgrade.closeLink = paused.gateway.Leave()
	a.door.HandOver()
	a.closeListeners()
	return nil
}

func release(ctx context.Context, next *handover.Successor, paused pause, backedUp bool) error {
	memory, err := json.Marshal(paused.gateway.Memory())
	if err != nil {
		return err
	}
	ctx, cancel := withLimit(ctx, readyTimeout, "get ready")
	defer cancel()
	if err := next.Release(ctx, handover.Release{BackedUp: backedUp, Models: paused.models, Gateway: memory}); err != nil {
		return err
	}
	notifyMainPID(next.PID)
	return next.Commit()
}

// pauseWhenQuiet waits for a moment in which nothing is under way that the next daemon could not finish.
func (a *App) pauseWhenQuiet(ctx context.Context) (pause, error) {
	ctx, cancel := context.WithTimeout(ctx, quietTimeout)
	defer cancel()
	for {
		paused, err := a.tryPause(ctx)
		if err == nil || errors.Is(err, errStoreLost) {
			return paused, err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return pause{}, fmt.Errorf("%w; try again later", err)
		}
	}
}

// tryPause has a step undone if a later one fails.
func (a *App) tryPause(ctx context.Context) (paused pause, err error) {
	if err := errors.Join(a.fleet.CheckSettled(), a.ledger.Err()); err != nil {
		return pause{}, err
	}
	// A slow request, which anyone can make, delays the handover but does not prevent it.
	patient, cancel := context.WithTimeout(ctx, quietTimeout/3)
	defer cancel()
	a.door.AwaitStoreUsers(patient)
	a.loops.stop()
	undo := func(step func()) {
		if err != nil {
			step()
		}
	}
	defer undo(a.loops.start)
	if err := a.directory.SaveLastUsed(); err != nil {
		return pause{}, err
	}

	a.door.Hold()
	defer undo(a.door.Open)
	brief, cancel := context.WithTimeout(ctx, pauseTimeout)
	defer cancel()
	a.door.AwaitStoreUsers(brief)
	paused.gateway, err = a.gateway.Pause(a.config.StateDir, orphanGrace, a.endRequests)
	if err != nil {
		return pause{}, err
	}
	defer undo(paused.gateway.Resume)
	paused.models, err = a.fleet.Suspend()
	if err != nil {
		return pause{}, err
	}
	brief, cancel = context.WithTimeout(ctx, pauseTimeout)
	defer cancel()
	if err := a.db.Suspend(brief); err != nil {
		return pause{}, errors.Join(err, a.fleet.Resume())
	}
	return paused, nil
}

// resume takes everything back after a handover that failed.
func (a *App) resume(paused pause) error {
	storeErr := a.db.Resume()
	if storeErr != nil {
		a.fleet.Leave() // The next daemon can adopt them.
	} else {
		storeErr = a.fleet.Resume()
	}
	paused.gateway.Resume()
	a.door.Open()
	if storeErr != nil {
		return fmt.Errorf("%w: %w", errStoreLost, storeErr)
	}
	a.loops.start()
	return nil
}

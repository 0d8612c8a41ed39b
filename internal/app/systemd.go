package app

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"launchpad/quota"
)

const (
	// startExtension is how much more time each message asks of systemd.
	startExtension      = time.Minute
	startExtensionEvery = 5 * time.Second
)

// notify sends a state to systemd. It does nothing if systemd did not start the daemon.
func notify(state string) { _, _ = daemon.SdNotify(false, state) }

// notifyMainPID tells systemd which process is the service from now on.
func notifyMainPID(pid int) { notify(fmt.Sprintf("MAINPID=%d", pid)) }

// extendStartTimeout keeps systemd waiting until stop is called. Most starts are quick, but two
// kinds read the whole store: one that migrates it, and the first after an older build was killed.
// If systemd gave up on such a start, it would give up on every later one at the same point.
func extendStartTimeout() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		repeat(ctx, startExtensionEvery, func() {
			notify(fmt.Sprintf("EXTEND_TIMEOUT_USEC=%d", startExtension.Microseconds()))
		})
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// feedWatchdog pings systemd's watchdog while the daemon's own locks can be taken. It never checks an engine or a GPU.
func (a *App) feedWatchdog(ctx context.Context) {
	limit, _ := daemon.SdWatchdogEnabled(false)
	if limit == 0 {
		return
	}
	repeat(ctx, limit/2, func() {
		// These calls return only if the ledger's lock and the enforcer's can be taken.
		_ = a.ledger.Err()
		_ = a.enforcer.Limits(quota.Owner{})
		notify(daemon.SdNotifyWatchdog)
	})
}

// repeat calls action at once, and again after each interval until ctx ends.
func repeat(ctx context.Context, interval time.Duration, action func()) {
	for {
		action()
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}

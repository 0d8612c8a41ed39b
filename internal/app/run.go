package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"launchpad/internal/app/config"
	"launchpad/internal/app/handover"
	"launchpad/internal/app/logs"
	"launchpad/internal/gateway"
	"launchpad/internal/store"
)

// lingerTime is how long a daemon that has handed over keeps its clients' idle connections. A request
// that is sent on one just as it closes would fail, so a busy client is told to close it first.
const lingerTime = 3 * time.Second

// Run serves until SIGTERM or SIGINT, then drains; a second signal cuts the drain short. SIGHUP
// reloads, and SIGUSR2 hands over. predecessor is the daemon that hands over to this one, or nil.
func Run(cfg *config.Config, predecessor *handover.Predecessor, stdout, stderr io.Writer) (err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR2)
	defer signal.Stop(signals)

	limitMemory(cfg.MaxInFlightMB)
	paceCollector()

	slog.SetDefault(logs.New(stderr))
	stopExtending := func() {}
	if predecessor == nil {
		stopExtending = extendStartTimeout()
	}
	a, err := Open(cfg, predecessor, slog.Default(), stdout)
	stopExtending()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()

	if predecessor == nil {
		debug.FreeOSMemory() // An idle daemon would never collect what starting up left behind.
	}
	a.serve()
	a.log.Info("listening", "address", a.listener.Addr(), "url", a.url)
	notify(daemon.SdNotifyReady)
	stopChores := a.startChores()
	defer stopChores()

	err = a.awaitStop(signals)
	if a.upgrade.successor != nil {
		stopChores()
		defer a.upgrade.closeLink()
		if a.finishAfterHandover(signals) {
			return err
		}
	} else {
		notify(daemon.SdNotifyStopping)
	}
	a.log.Info("stopping; waiting for the requests in flight", "at_most", cfg.DrainTimeout)
	ctx, cancel := context.WithTimeout(a.requests, cfg.DrainTimeout)
	defer cancel()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	a.Drain(ctx)
	return err
}

// startChores starts what only the daemon that serves does, and what a handover that fails does not interrupt.
func (a *App) startChores() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { a.feedWatchdog(ctx) })
	running.Go(func() {
		if err := a.welcome(ctx); err != nil && ctx.Err() == nil {
			a.failed <- err
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// shortenFreelist makes commits cheap again in a store that was left with very many free pages.
func (a *App) shortenFreelist(ctx context.Context) {
	if err := store.ShortenFreelist(ctx, a.db); err != nil {
		a.log.Warn("the store has a long list of free pages, which slows its commits", "error", err)
	}
}

// awaitStop acts on SIGHUP and SIGUSR2. It returns at any other signal, at a failure or after a handover, and none is under way then.
func (a *App) awaitStop(signals <-chan os.Signal) error {
	for {
		select {
		case <-a.upgrade.done:
			return nil
		case err := <-a.failed:
			a.endUpgrades()
			return err
		case s := <-signals:
			switch s {
			case syscall.SIGHUP:
				a.Reload()
			case syscall.SIGUSR2:
				go func() { _, _ = a.Upgrade() }() // It logs its outcome.
			default:
				a.endUpgrades()
				if next := a.upgrade.successor; next != nil {
					next.Signal(s) // The signal was meant for the service, which has only just moved.
				}
				return nil
			}
		}
	}
}

// endUpgrades calls off a handover that is under way, unless it is too late, and refuses any later one.
func (a *App) endUpgrades() {
	a.upgrade.forbid(errors.New("the daemon is stopping"))
	a.upgrade.mu.Lock()
	defer a.upgrade.mu.Unlock()
}

// finishAfterHandover waits for the requests in flight, however long they take. It reports false if it is told to stop first.
func (a *App) finishAfterHandover(signals <-chan os.Signal) (finished bool) {
	ctx, stop := context.WithCancel(a.requests)
	defer stop()
	go func() {
		defer stop()
		for s := range signals {
			if s == syscall.SIGTERM || s == syscall.SIGINT {
				return
			}
			a.log.Warn("this process has handed over, and ignores the signal", "signal", s)
		}
	}()
	return a.door.AwaitEmpty(ctx, lingerTime)
}

// Drain turns new requests away, and waits for those in flight, an earlier daemon's too.
// Any that outlast ctx are ended with an error that asks for a retry, and are settled.
func (a *App) Drain(ctx context.Context) {
	a.door.Stop()
	a.uploads.Drain()
	if a.door.AwaitEmpty(ctx, 0) && a.gateway.AwaitGuests(ctx) {
		return
	}
	a.log.Warn("ending the requests that are still running")
	a.endRequests()
	a.gateway.StopGuests()
	const grace = 5 * time.Second
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if !a.door.AwaitEmpty(last, 0) {
		_ = a.server.Close() // This frees the writers whose clients do not read.
		a.gateway.Wait()
	}
	last, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*grace)
	defer cancel()
	a.gateway.AwaitGuests(last)
}

func (a *App) endRequests() { a.stopRequests(gateway.ErrShutdown) }

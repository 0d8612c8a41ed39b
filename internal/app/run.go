package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"launchpad/internal/app/config"
	"launchpad/internal/app/logs"
	"launchpad/quota"
)

// Run serves until SIGTERM or SIGINT, then drains; a second signal cuts the drain short. SIGHUP reloads.
func Run(cfg *config.Config, stdout, stderr io.Writer) (err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer signal.Stop(signals)

	limitCores()
	defer runtime.KeepAlive(paceCollector())

	slog.SetDefault(logs.New(stderr))
	a, err := Open(cfg, slog.Default(), stdout)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()

	debug.FreeOSMemory() // what starting up left behind, which an idle daemon would never collect

	failed := make(chan error, 3)
	go func() { failed <- a.server.Serve(a.listener) }()
	go func() { failed <- a.server.Serve(a.control) }()
	a.log.Info("listening", "address", a.listener.Addr(), "url", a.url)
	notify(daemon.SdNotifyReady)
	a.background(a.feedWatchdog)
	a.background(func(ctx context.Context) {
		if err := a.welcome(ctx); err != nil && ctx.Err() == nil {
			failed <- err
		}
	})

	err = a.awaitStop(signals, failed)
	notify(daemon.SdNotifyStopping)
	a.log.Info("stopping; waiting for the requests in flight", "at_most", cfg.DrainTimeout)
	ctx, cancel := context.WithTimeout(context.Background(), cfg.DrainTimeout)
	defer cancel()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	a.Drain(ctx)
	return err
}

func (a *App) awaitStop(signals <-chan os.Signal, failed <-chan error) error {
	for {
		select {
		case err := <-failed:
			return err
		case s := <-signals:
			if s != syscall.SIGHUP {
				return nil
			}
			a.Reload()
		}
	}
}

// notify tells systemd, if it is there to listen.
func notify(state string) { _, _ = daemon.SdNotify(false, state) }

// feedWatchdog vouches for the daemon's own locks, never for an engine or a GPU.
func (a *App) feedWatchdog(ctx context.Context) {
	limit, _ := daemon.SdWatchdogEnabled(false)
	if limit == 0 {
		return
	}
	for {
		_, _ = a.ledger.Err(), a.keeper.Limits(quota.Owner{})
		notify(daemon.SdNotifyWatchdog)
		select {
		case <-ctx.Done():
			return
		case <-time.After(limit / 2):
		}
	}
}

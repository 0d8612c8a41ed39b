package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"

	"launchpad/internal/app/config"
	"launchpad/internal/app/logs"
	"launchpad/internal/store"
)

// Run serves until SIGTERM or SIGINT, then drains; a second signal cuts the drain short. SIGHUP reloads.
func Run(cfg *config.Config, stdout, stderr io.Writer) (err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer signal.Stop(signals)

	limitMemory(cfg.MaxInFlightMB)

	slog.SetDefault(logs.New(stderr))
	stopExtending := extendStartTimeout()
	a, err := Open(cfg, slog.Default(), stdout)
	stopExtending()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()

	debug.FreeOSMemory() // An idle daemon would never collect what starting up left behind.

	failed := make(chan error, 3)
	go func() { failed <- a.server.Serve(a.listener) }()
	go func() { failed <- a.server.Serve(a.control) }()
	a.log.Info("listening", "address", a.listener.Addr(), "url", a.url)
	notify(daemon.SdNotifyReady)
	a.background(a.feedWatchdog)
	a.background(a.shortenFreelist)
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

// shortenFreelist makes commits cheap again in a store that was left with very many free pages.
func (a *App) shortenFreelist(ctx context.Context) {
	if err := store.ShortenFreelist(ctx, a.db); err != nil {
		a.log.Warn("the store has a long list of free pages, which slows its commits", "error", err)
	}
}

// awaitStop reloads at each SIGHUP, and returns at any other signal or at a failure.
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

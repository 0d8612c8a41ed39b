package app

// This is the new daemon's side of a handover. upgrade.go is the old one's.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"launchpad/internal/app/certs"
	"launchpad/internal/app/handover"
	"launchpad/internal/gateway"
	"launchpad/internal/store"
)

// adoptionTimeout bounds the wait for running engines to describe themselves, before requests are let in.
const adoptionTimeout = time.Second

// takeover is this daemon's start, if that is the second half of a handover.
type takeover struct {
	// predecessor is nil for an ordinary start.
	predecessor *handover.Predecessor
	released    handover.Release
	committed   bool
}

// isPending reports whether the old daemon may yet keep the service.
func (t *takeover) isPending() bool { return t.predecessor != nil && !t.committed }

// awaitRelease does what can be checked while the old daemon still serves, and waits until that has paused.
func (a *App) awaitRelease() (err error) {
	if a.takeover.predecessor == nil {
		return nil
	}
	if filepath.Clean(a.takeover.predecessor.StateDir) != filepath.Clean(a.config.StateDir) {
		return errors.New("state_dir has changed, and only a stop and a start can move that")
	}
	if _, err := a.config.ExpandedModels(); err != nil {
		return err
	}
	if err := a.inheritSockets(); err != nil {
		return err
	}
	a.takeover.released, err = a.takeover.predecessor.AwaitRelease(handover.Hello{Version: Version, Format: store.Format}, a.rehearse)
	return err
}

// rehearse migrates a copy of the store, and reads its settings and its ledger. It also reads the certificate,
// which a start does only after the real migration, when the old daemon can no longer take the store back.
func (a *App) rehearse(dir string) (err error) {
	if set := a.config.TLS; set.CertFile != "" {
		if _, err := certs.Load(set.CertFile, set.KeyFile); err != nil {
			return err
		}
	}
	trial := &App{config: a.config, log: slog.New(slog.DiscardHandler)}
	trial.db, err = store.Open(dir)
	if err != nil {
		return err
	}
	trial.onClose(trial.db.Close)
	defer func() { err = errors.Join(err, trial.Close()) }()
	if err := store.Migrate(trial.db, func(int) error { return nil }); err != nil {
		return err
	}
	if err := trial.openSettings(); err != nil {
		return err
	}
	return trial.openLedger()
}

// findGuests asks the daemons that still drain what they have in flight. A start goes on without one that does
// not answer, since the box would otherwise be down. A handover can wait.
func (a *App) findGuests() (err error) {
	a.guests, err = gateway.FindGuests(a.config.StateDir)
	if err != nil && a.takeover.predecessor == nil {
		a.log.Error("the requests of a daemon that still drains cannot be counted", "error", err)
		return nil
	}
	return err
}

// startModels adopts the engines that run, and starts the others.
func (a *App) startModels() error {
	a.keepStarter()
	if a.takeover.predecessor == nil {
		if err := a.apply(a.config); err != nil {
			return err
		}
		return a.gateway.AdmitGuests(a.guests)
	}
	var memory gateway.Memory
	if err := json.Unmarshal(a.takeover.released.Gateway, &memory); err != nil {
		a.log.Warn("what the last daemon knew of conversations is lost", "error", err)
	} else {
		a.gateway.Recall(memory)
	}
	// The models are first taken as they run. The config then changes them as a reload would, without a gap.
	if err := a.fleet.Apply(a.takeover.released.Models); err != nil {
		return fmt.Errorf("adopt the running models: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), adoptionTimeout)
	defer cancel()
	a.fleet.AwaitRunning(ctx)
	if err := a.gateway.AdmitGuests(a.guests); err != nil {
		return err
	}
	return a.apply(a.config)
}

// takeOver is the last step of a start. Before it, nothing has been done that the old daemon could not undo.
func (a *App) takeOver() error {
	if a.takeover.predecessor != nil {
		if err := a.takeover.predecessor.AwaitCommit(); err != nil {
			return err
		}
		a.takeover.committed = true
		if err := a.fleet.Resume(); err != nil {
			return err
		}
	}
	a.gateway.ServeGuests()
	a.loops.start()
	return nil
}

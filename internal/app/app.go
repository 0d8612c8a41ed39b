// Package app wires the daemon together, and starts, reloads and stops it.
package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/access"
	"launchpad/internal/app/certs"
	"launchpad/internal/app/config"
	"launchpad/internal/app/handover"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/gateway/httpapi"
	"launchpad/internal/guard"
	"launchpad/internal/ops/alerts"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/ops/incident"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store"
	"launchpad/internal/store/backup"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// App is the running daemon.
type App struct {
	// config is as it was at the start. A reload changes the parts that use it.
	config *config.Config
	log    *slog.Logger
	// out is read by the person who started the daemon.
	out io.Writer

	db        *store.DB
	backups   *backup.Manager
	directory *access.Directory
	book      *pricing.Book
	ledger    *meter.Ledger
	enforcer  *quota.Enforcer
	alerts    *alerts.Watcher
	incidents *incident.History
	fleet     *engine.Fleet
	registry  *deploy.Registry
	providers *provider.Registry
	router    *route.Router
	guard     *guard.Guard
	cache     *cache.Cache
	captures  *capture.Store
	gpus      *gpu.Monitor
	energy    *energy.Meter
	gateway   *gateway.Gateway
	capacity  *capacity.Monitor

	// sockets are the bare listeners, by name. listener is the public one, with its TLS.
	sockets  map[string]net.Listener
	listener net.Listener
	server   *http.Server
	door     *httpapi.Door
	uploads  *httpapi.UploadGuard
	// url is where clients reach the daemon.
	url string
	// caFile is the path of our own CA's certificate, if we use one, and ca is its PEM.
	caFile string
	ca     []byte
	// certificate is nil without TLS.
	certificate certs.Source

	reloading sync.Mutex
	loops     loops
	// failed takes what ends the daemon.
	failed chan error
	// guests are the daemons that had handed over, and still drained, when this one started.
	guests   gateway.Guests
	takeover takeover
	upgrade  upgrade

	// requests is the parent of every request's context.
	requests     context.Context
	stopRequests context.CancelCauseFunc
	// cleanups are run in reverse by Close.
	cleanups []func() error
}

// Open takes the state directory and the port, and starts the engines. Close undoes it.
// predecessor is the daemon that hands them over, or nil.
func Open(cfg *config.Config, predecessor *handover.Predecessor, log *slog.Logger, out io.Writer) (*App, error) {
	a := &App{config: cfg, log: log, out: out, failed: make(chan error, 8), takeover: takeover{predecessor: predecessor}}
	a.requests, a.stopRequests = context.WithCancelCause(context.Background())
	a.upgrade.init()
	steps := []func() error{
		a.awaitRelease, a.openStore, a.openSettings, a.findGuests, a.openLedger, a.openCaptures, a.listen,
		a.openAlerts, a.openEngines, a.openEnergy, a.openServer, a.startModels, a.takeOver,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	return a, nil
}

// openStore opens the store and brings it up to date, and starts its clock and its backups.
func (a *App) openStore() (err error) {
	if err := a.config.Backups.CheckNotLost(a.config.StateDir); err != nil {
		return err
	}
	a.db, err = store.Open(a.config.StateDir)
	if err != nil {
		return err
	}
	a.onClose(a.db.Close)
	a.backups = backup.NewManager(a.db, a.config.Backups)
	if err := a.migrateStore(); err != nil {
		return err
	}
	clock, err := store.OpenClock(a.db, a.log, time.Now())
	if err != nil {
		return err
	}
	a.background(clock.Run)
	a.background(a.shortenFreelist)
	a.background(func(ctx context.Context) { a.backups.Run(ctx, a.log) })
	return nil
}

// openSettings loads what administrators have set up: clients, prices, providers and the response cache.
func (a *App) openSettings() (err error) {
	a.directory, err = access.Open(a.db)
	if err != nil {
		return err
	}
	a.onClose(a.directory.Close)
	a.book, err = pricing.OpenBook(a.db, a.config.HostedRates)
	if err != nil {
		return err
	}
	a.providers, err = provider.Open(a.db, a.config.StateDir)
	if err != nil {
		return err
	}
	a.cache, err = cache.Open(a.db)
	return err
}

// openLedger opens the ledger, and the limits that are counted from it.
func (a *App) openLedger() (err error) {
	a.ledger, err = meter.Open(a.db, a.log, a.config.Zone, a.guests.InFlight()...)
	if err != nil {
		return err
	}
	a.onClose(a.ledger.Close)
	a.enforcer, err = quota.Open(a.db, a.ledger, a.config.Zone, time.Now(), a.directory.InheritedLimits()...)
	if err != nil {
		return err
	}
	a.directory.PassLimitsTo(a.enforcer)
	a.ledger.KeepLimitedTags(a.limitName)
	return nil
}

// limitName returns a tag's value as its limits spell it, or "" if it has none.
func (a *App) limitName(tag meter.Dimension, value string) string {
	owner := quota.Owner{Scope: quota.Scope(tag.String()), Name: value}
	if len(a.enforcer.Limits(owner)) == 0 {
		return ""
	}
	return a.enforcer.Spelling(owner).Name
}

func (a *App) openAlerts() (err error) {
	a.alerts, err = alerts.Open(a.db, alerts.Deps{
		Enforcer:   a.enforcer,
		Vault:      a.providers,
		Audience:   a.directory.Audience,
		ConsoleURL: a.url,
		Zone:       a.config.Zone,
		Log:        a.log,
	})
	if err != nil {
		return err
	}
	a.background(a.alerts.Run)
	return nil
}

func (a *App) openEngines() (err error) {
	a.gpus = gpu.NewMonitor(gpu.Options{Log: a.log})
	a.background(a.gpus.Run)
	a.incidents = incident.Open(a.db, a.log)
	a.fleet, err = engine.NewFleet(engine.Options{
		StateDir: a.config.StateDir, Log: a.log, GPUs: a.gpus.Snapshot, OnFault: a.incidents.RecordFault,
		Keeper: []string{"/proc/self/exe", KeeperCommand, a.config.StateDir}, Suspended: a.takeover.isPending(),
	})
	if err != nil {
		return err
	}
	a.onClose(func() error {
		if a.takeover.isPending() {
			a.fleet.Leave()
		}
		a.fleet.Close()
		return nil
	})
	a.router, err = route.Open(a.db, a.fleet, a.providers)
	if err != nil {
		return err
	}
	a.book.SetResolver(a.router.PriceKey)
	return a.openRegistry()
}

func (a *App) onClose(cleanup func() error) { a.cleanups = append(a.cleanups, cleanup) }

// Close stops the engines, unless they have been handed over, and closes the store. It does not wait for requests: see Drain.
func (a *App) Close() (err error) {
	a.loops.stop()
	for _, cleanup := range slices.Backward(a.cleanups) {
		if cleanupErr := cleanup(); !errors.Is(cleanupErr, store.ErrHandedOver) {
			err = errors.Join(err, cleanupErr)
		}
	}
	a.cleanups = nil
	return err
}

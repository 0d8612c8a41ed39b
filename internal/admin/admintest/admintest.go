// Package admintest builds what an admin.Service works on, for tests.
package admintest

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/admin"
	"launchpad/internal/admin/playground"
	"launchpad/internal/app/config"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/guard"
	"launchpad/internal/ops/alerts"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/ops/capacity/bench"
	"launchpad/internal/ops/health"
	"launchpad/internal/ops/incident"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/internal/store/backup"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// Model is the name of the one model that seems to be served.
const Model = "coder"

// Deps returns real parts over a new store, with no engine behind them.
func Deps(t testing.TB) admin.Deps {
	db := storetest.New(t)
	log := slog.New(slog.DiscardHandler)
	fleet := must(engine.NewFleet(engine.Options{StateDir: t.TempDir()}))
	t.Cleanup(fleet.Close)

	deps := admin.Deps{
		Log:       log,
		DB:        db,
		Zone:      must(time.LoadLocation("Asia/Tokyo")),
		StateDir:  t.TempDir(),
		Directory: must(access.Open(db)),
		Ledger:    must(meter.Open(db, log, time.UTC)),
		Book:      must(pricing.OpenBook(db, must(pricing.HostedDefaults(pricing.TypedRates{})))),
		Incidents: incident.Open(db, log),
		Providers: must(provider.Open(db, t.TempDir())),
		Cache:     must(cache.Open(db)),
		Backups:   backup.NewManager(db, backup.Settings{Dir: t.TempDir(), Keep: 2}),
		Registry:  must(deploy.Open(deploy.Deps{Log: log, DB: db, Fleet: fleet, HasGPU: func() bool { return false }, SetDefault: func(string) {}})),
		Metrics:   http.NotFoundHandler(),

		Models: func() []admin.Model {
			return []admin.Model{{Status: engine.Status{Name: Model, State: engine.StateReady}}}
		},
		DefaultModel: func() string { return Model },
		GPUs:         func() gpu.Snapshot { return gpu.Snapshot{Cause: "no driver is installed"} },
	}
	t.Cleanup(func() { _, _ = deps.Ledger.Close(), deps.Directory.Close() })
	deps.Captures = must(capture.Open(db, deps.StateDir, deps.Providers, log))
	deps.SignOn = must(sso.Open(db, deps.Providers))
	deps.Router = must(route.Open(db, fleet, deps.Providers))
	deps.Guard = must(guard.Open(db, []byte("key")))
	deps.Energy = must(energy.Open(db, deps.Ledger, log))
	deps.Enforcer = must(quota.Open(db, deps.Ledger, deps.Zone, time.Now()))
	deps.Directory.PassLimitsTo(deps.Enforcer)
	deps.Alerts = must(alerts.Open(db, alerts.Deps{Enforcer: deps.Enforcer, Vault: deps.Providers, Audience: deps.Directory.Audience, Zone: deps.Zone, Log: log}))
	deps.Playground = playground.New(gateway.New(gateway.Deps{Guard: deps.Guard, Router: deps.Router, Providers: deps.Providers}), deps.Router, nil)
	deps.Capacity = capacity.Open(db, log, func() []capacity.Model { return []capacity.Model{{Status: deps.Models()[0].Status}} })
	deps.Benchmarks = bench.NewRunner(db, log, bench.Hosted(fleet, nil))
	deps.HealthBox = func() health.Box { return healthBox(deps) }
	return deps
}

func healthBox(deps admin.Deps) health.Box {
	return health.Box{
		Config: &config.Config{Listen: "127.0.0.1:8400", StateDir: deps.StateDir, Zone: deps.Zone},
		GPUs:   deps.GPUs(),
		Now:    time.Now().In(deps.Zone),
		Daemon: &health.Daemon{
			Models:    []engine.Status{deps.Models()[0].Status},
			Providers: deps.Providers.Providers(),
			Ledger:    deps.Ledger,
			Enforcer:  deps.Enforcer,
			Backups:   deps.Backups,
			Router:    deps.Router,
			Incidents: deps.Incidents,
		},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

package app

import (
	"context"
	"crypto/tls"
	"time"

	"launchpad/engine"
	"launchpad/internal/ops/health"
	"launchpad/internal/ops/metrics"
)

// healthBox reads what the health checks look at.
func (a *App) healthBox() health.Box {
	now := time.Now().In(a.config.Zone)
	return health.Box{
		Config: a.config,
		GPUs:   a.gpus.Snapshot(),
		Now:    now,
		Daemon: &health.Daemon{
			Address:   a.listener.Addr().String(),
			Models:    a.statuses(),
			Providers: a.providers.Providers(),
			Unpriced:  a.router.Unpriced(a.book),
			TraceErr:  a.gateway.TraceErr(),
			Overloads: a.capacity.Overloads(now),
			GPUFaults: a.energy.Faults(now),
			Ledger:    a.ledger,
			Enforcer:  a.enforcer,
			Backups:   a.backups,
			Router:    a.router,
			Directory: a.directory,
			Incidents: a.incidents,
		},
	}
}

// watchHealth turns critical concerns into incidents and alerts until ctx ends.
func (a *App) watchHealth(ctx context.Context) {
	a.alerts.WatchHealth(ctx, func(ctx context.Context) []health.Concern {
		concerns := health.Concerns(ctx, a.healthBox())
		a.incidents.RecordConcerns(health.AsIncidents(concerns), time.Now())
		return concerns
	})
}

// openMetrics starts counting the ledger's rows.
func (a *App) openMetrics() *metrics.Metrics {
	m := metrics.New(metrics.Box{
		Version:           Version,
		StateDir:          a.config.StateDir,
		Ledger:            a.ledger,
		Enforcer:          a.enforcer,
		Backups:           a.backups,
		Models:            a.statuses,
		Waiting:           a.gateway.Waiting,
		Capacity:          a.capacity.Report,
		GPUs:              a.gpus.Snapshot,
		Faults:            a.energy.Faults,
		CertificateExpiry: a.certificateExpiry,
	})
	a.ledger.OnCommit(m.Count)
	return m
}

func (a *App) statuses() (statuses []engine.Status) {
	for _, model := range a.fleet.Models() {
		statuses = append(statuses, model.Status())
	}
	return statuses
}

// certificateExpiry returns the zero time if the daemon serves no certificate.
func (a *App) certificateExpiry() time.Time {
	if a.certificate == nil {
		return time.Time{}
	}
	served, err := a.certificate(&tls.ClientHelloInfo{})
	if err != nil {
		return time.Time{}
	}
	return served.Leaf.NotAfter
}

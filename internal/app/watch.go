package app

import (
	"context"
	"crypto/tls"
	"time"

	"launchpad/engine"
	"launchpad/internal/ops/doctor"
	"launchpad/internal/ops/metrics"
)

// Version is set by the Makefile.
var Version = "dev"

func (a *App) statuses() (models []engine.Status) {
	for _, model := range a.fleet.Models() {
		models = append(models, model.Status())
	}
	return models
}

// openMetrics starts counting the ledger's rows.
func (a *App) openMetrics() *metrics.Metrics {
	m := metrics.New(metrics.Box{
		Version: Version, StateDir: a.config.StateDir, Ledger: a.ledger, Enforcer: a.keeper, Backups: a.backups,
		Models: a.statuses, Waiting: a.gateway.Waiting, GPUs: a.gpus.Snapshot, Faults: a.energy.Faults, CertificateExpiry: a.certificateExpiry,
	})
	a.ledger.OnCommit(m.Count)
	return m
}

func (a *App) certificateExpiry() time.Time {
	if a.certificate != nil {
		if served, err := a.certificate(&tls.ClientHelloInfo{}); err == nil {
			return served.Leaf.NotAfter
		}
	}
	return time.Time{}
}

func (a *App) examine(ctx context.Context) doctor.Report {
	now := time.Now()
	return doctor.Examine(ctx, doctor.Box{Config: a.config, GPUs: a.gpus.Snapshot(), Now: now, Daemon: &doctor.Daemon{
		Address: a.listener.Addr().String(), Models: a.statuses(), Faults: a.energy.Faults(now), Ledger: a.ledger, Backups: a.backups,
	}})
}

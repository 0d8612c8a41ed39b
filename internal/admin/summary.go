package admin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"launchpad/internal/app/certs"
	"launchpad/internal/base/disk"
	"launchpad/internal/ops/health"
	"launchpad/internal/store"
	"launchpad/internal/store/backup"
	"launchpad/meter"
)

// Summary is the status, with what an operator asks next.
type Summary struct {
	Appliance
	Version       string           `json:"version"`
	Started       time.Time        `json:"started"`
	URL           string           `json:"url"`
	CAFingerprint string           `json:"ca_sha256,omitempty" doc:"Of the generated CA, if it is in use."`
	Concerns      []health.Concern `json:"concerns" doc:"What needs attention, the critical first."`
	Today         meter.Totals     `json:"today"`
	Month         meter.Totals     `json:"month"`
	Enforcing     bool             `json:"enforcing"`
	LedgerError   string           `json:"ledger_error,omitempty" doc:"Why requests are refused."`
	Store         store.Size       `json:"store"`
	Disk          disk.Space       `json:"disk"`
	Backups       backup.Status    `json:"backups"`
}

// Summary reads the box at a glance, for "launchpad status".
func (s *Service) Summary(ctx context.Context, who Principal) (Summary, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Summary{}, err
	}
	today, todayErr := s.usageIn("today")
	month, monthErr := s.usageIn("month")
	space, diskErr := disk.At(s.stateDir)
	summary := Summary{
		Appliance:     s.status(),
		Version:       s.version,
		Started:       s.started,
		URL:           s.url,
		CAFingerprint: certs.Fingerprint(s.ca),
		Concerns:      health.Concerns(ctx, s.healthBox()),
		Today:         today.Totals,
		Month:         month.Totals,
		Enforcing:     !s.enforcer.Policy().Unenforced,
		Store:         s.backups.StoreSize(),
		Disk:          space,
		Backups:       s.backups.Status(),
	}
	if err := s.ledger.Err(); err != nil {
		summary.LedgerError = err.Error()
	}
	return summary, errors.Join(todayErr, monthErr, diskErr)
}

// Metrics returns what serves the metrics to Prometheus.
func (s *Service) Metrics(who Principal) (http.Handler, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.metrics, nil
}

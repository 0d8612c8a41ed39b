package admin

import (
	"cmp"
	"context"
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
	Today         *meter.Totals    `json:"today,omitempty"`
	Month         *meter.Totals    `json:"month,omitempty"`
	UsageError    string           `json:"usage_error,omitempty" doc:"Why today or month is left out."`
	Enforcing     bool             `json:"enforcing"`
	LedgerError   string           `json:"ledger_error,omitempty" doc:"Why requests are refused."`
	Store         store.Size       `json:"store"`
	Disk          disk.Space       `json:"disk"`
	Backups       backup.Status    `json:"backups"`
}

// Summary reads what "launchpad status" shows. It leaves out a sum that the
// ledger cannot give, because the rest is needed most when something is wrong.
func (s *Service) Summary(ctx context.Context, who Principal) (Summary, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Summary{}, err
	}
	space, err := disk.At(s.stateDir)
	if err != nil {
		return Summary{}, err
	}
	// The sums are read before the concerns, so that those include any damage that the sums met.
	today, todayErr := s.totalsIn("today")
	month, monthErr := s.totalsIn("month")
	summary := Summary{
		Appliance:     s.status(),
		Version:       s.version,
		Started:       s.started,
		URL:           s.url,
		CAFingerprint: certs.Fingerprint(s.ca),
		Concerns:      health.Concerns(ctx, s.healthBox()),
		Today:         today,
		Month:         month,
		Enforcing:     !s.enforcer.Policy().Unenforced,
		Store:         s.backups.StoreSize(),
		Disk:          space,
		Backups:       s.backups.Status(),
	}
	if err := s.ledger.Err(); err != nil {
		summary.LedgerError = err.Error()
	}
	if err := cmp.Or(todayErr, monthErr); err != nil {
		summary.UsageError = err.Error()
	}
	return summary, nil
}

// totalsIn sums a named range.
func (s *Service) totalsIn(rangeName string) (*meter.Totals, error) {
	usage, err := s.usageIn(rangeName)
	if err != nil {
		return nil, err
	}
	return &usage.Totals, nil
}

// Metrics returns what serves the metrics to Prometheus.
func (s *Service) Metrics(who Principal) (http.Handler, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.metrics, nil
}

package admin

import (
	"errors"
	"time"

	"launchpad/internal/app/certs"
	"launchpad/internal/base/disk"
	"launchpad/internal/store"
	"launchpad/internal/store/backup"
	"launchpad/meter"
)

// Summary is the status, with what an operator asks next.
type Summary struct {
	Appliance
	Version       string        `json:"version"`
	Started       time.Time     `json:"started"`
	URL           string        `json:"url"`
	CAFingerprint string        `json:"ca_sha256,omitempty" doc:"Of the generated CA, if it is in use."`
	Today         meter.Totals  `json:"today"`
	Month         meter.Totals  `json:"month"`
	Enforcing     bool          `json:"enforcing"`
	LedgerError   string        `json:"ledger_error,omitempty" doc:"Why requests are refused."`
	Store         store.Size    `json:"store"`
	Disk          disk.Space    `json:"disk"`
	Backups       backup.Status `json:"backups"`
}

// Summary reads the box.
func (s *Service) Summary() (Summary, error) {
	today, todayErr := s.UsageIn("today")
	month, monthErr := s.UsageIn("month")
	space, diskErr := disk.At(s.StateDir)
	g := Summary{
		Appliance: s.Status(), Version: s.Version, Started: s.Started, URL: s.URL, CAFingerprint: certs.Fingerprint(s.CA),
		Today: today.Totals, Month: month.Totals, Enforcing: !s.Enforcer.Policy().Unenforced,
		Store: s.Backups.StoreSize(), Disk: space, Backups: s.Backups.Status(),
	}
	if err := s.Ledger.Err(); err != nil {
		g.LedgerError = err.Error()
	}
	return g, errors.Join(todayErr, monthErr, diskErr)
}

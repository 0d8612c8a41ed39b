package admin

import (
	"time"

	"launchpad/meter"
)

// SavingsReport is a Usage with what follows from its savings.
type SavingsReport struct {
	Usage
	Baselines  Baselines        `json:"baselines" doc:"The models in force now. Each request keeps those of its own time."`
	Projection meter.Projection `json:"projection" doc:"A forecast, which is never added to savings."`
	Loaded     FullyLoaded      `json:"fully_loaded"`
}

// Savings sums the ledger, projects its savings, and sets them against the machine's cost.
func (s *Service) Savings(who Principal, q UsageQuery) (r SavingsReport, err error) {
	if err := who.narrow(&q.Filter); err != nil {
		return SavingsReport{}, err
	}
	r.Usage, err = s.usage(q)
	if err != nil {
		return r, err
	}
	first, err := s.ledger.First()
	if err != nil {
		return r, err
	}
	r.Baselines = s.baselines()
	r.Projection = r.Savings.Project(elapsed(q.Filter, first, s.now()))
	r.Loaded, err = s.fullyLoaded(q.Filter)
	return r, err
}

// elapsed is how much of a range lies between the first request and now.
func elapsed(f meter.Filter, first, now time.Time) time.Duration {
	if first.IsZero() {
		return 0
	}
	if f.From.After(first) {
		first = f.From
	}
	if !f.To.IsZero() && f.To.Before(now) {
		now = f.To
	}
	return now.Sub(first)
}

package admin

import (
	"launchpad/internal/base/problem"
	"launchpad/internal/ops/capacity"
)

// Capacity reports each hosted model's load and headroom, with its history of some days.
func (s *Service) Capacity(who Principal, days int) (capacity.Report, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return capacity.Report{}, err
	}
	if days < 1 || days > capacity.HistoryDays {
		return capacity.Report{}, problem.Invalid("days", "must be from 1 to %d", capacity.HistoryDays)
	}
	return s.capacity.Report(days, s.now()), nil
}

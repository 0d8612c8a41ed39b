package admin

import (
	"cmp"
	"context"
	"time"

	"launchpad/internal/ops/health"
	"launchpad/internal/ops/incident"
	"launchpad/meter"
)

// Attention lists what needs attention, the critical first.
func (s *Service) Attention(ctx context.Context, who Principal) ([]health.Concern, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return health.Concerns(ctx, s.healthBox()), nil
}

// Examine runs all the health checks, for the doctor.
func (s *Service) Examine(ctx context.Context, who Principal) (health.Report, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return health.Report{}, err
	}
	return health.Examine(ctx, s.healthBox()), nil
}

// Incidents lists what has gone wrong with the box, newest first.
func (s *Service) Incidents(who Principal, query incident.Query) ([]incident.Incident, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.incidents.List(query), nil
}

// ProductionSince asks for clients' requests from a time on, as a series if step is not "".
// It stops at the end of now's step, or else of its day, to leave out the rows that a wrong clock dated in the future.
func ProductionSince(from, now time.Time, step meter.Window) UsageQuery {
	_, to := cmp.Or(step, meter.Day).Period(now, now.Location())
	return UsageQuery{Filter: meter.Filter{From: from, To: to, Where: map[meter.Dimension]string{meter.Traffic: meter.Production}}, Step: step}
}

package admin

import (
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/gpu/energy"
)

// GPUReport is the GPUs' present condition.
type GPUReport struct {
	gpu.Snapshot
	Tenants map[string][]energy.Tenant `json:"memory_by_engine" doc:"By the GPU's UUID."`
	Faults  []energy.XidTally          `json:"errors" doc:"The last 30 days' Xid errors, newest first."`
	// Measured is true once any energy has been recorded.
	Measured bool `json:"-"`
}

// GPUReport reads the GPUs, who is on them, and their errors.
func (s *Service) GPUReport(who Principal) (GPUReport, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return GPUReport{}, err
	}
	var models []engine.Status
	for _, model := range s.models() {
		models = append(models, model.Status)
	}
	r := GPUReport{Snapshot: s.gpus(), Tenants: map[string][]energy.Tenant{}, Faults: s.energy.Faults(s.now()), Measured: s.energy.Measured()}
	for _, d := range r.Devices {
		r.Tenants[d.UUID] = energy.Tenants(d, models)
	}
	return r, nil
}

// GPUHistory returns each GPU's readings over a length of time, oldest first, by its UUID.
func (s *Service) GPUHistory(who Principal, length, step time.Duration) (map[string][]energy.GPUPoint, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.energy.History(s.now(), length, step), nil
}

package energy

import (
	"cmp"
	"slices"

	"launchpad/engine"
	"launchpad/gpu"
)

// Tenant is one engine's processes on one GPU, or all those that are no engine's.
type Tenant struct {
	Model       string  `json:"model,omitempty" doc:"Left out for the processes that belong to no engine of ours."`
	Replica     string  `json:"replica,omitempty"`
	Processes   int     `json:"processes" doc:"0 for an engine that is known to be here only because it was placed here."`
	MemoryBytes *uint64 `json:"memory_bytes,omitempty" doc:"Left out unless the driver gives it for every process."`
}

// Tenants groups a GPU's processes by engine: by name, with those that are no engine of ours last.
func Tenants(d gpu.Device, models []engine.Status) []Tenant {
	tenants := []Tenant{}
	hidden := hiddenOn(d, models)
	for _, p := range d.Users() {
		model, replica := engineOf(p, models)
		if len(p.Groups) == 0 && len(hidden) > 0 {
			continue
		}
		i := slices.IndexFunc(tenants, func(t Tenant) bool { return t.Model == model && t.Replica == replica })
		if i < 0 {
			i = len(tenants)
			tenants = append(tenants, Tenant{Model: model, Replica: replica, MemoryBytes: new(uint64)})
		}
		t := &tenants[i]
		t.Processes++
		if p.MemoryBytes == nil {
			t.MemoryBytes = nil
		} else if t.MemoryBytes != nil {
			*t.MemoryBytes += *p.MemoryBytes
		}
	}
	tenants = append(tenants, hidden...)
	slices.SortFunc(tenants, func(a, b Tenant) int {
		if a.Model == "" || b.Model == "" {
			return cmp.Compare(b.Model, a.Model)
		}
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Replica, b.Replica))
	})
	return tenants
}

// hiddenOn lists the serving engines that were placed on a GPU and have no process
// there that we can see, as when they or we are in a container. The processes
// that cannot be traced are taken to be theirs, though not whose, so their memory is unknown.
func hiddenOn(d gpu.Device, models []engine.Status) (hidden []Tenant) {
	here := func(uuid string) bool {
		return uuid == d.UUID || slices.ContainsFunc(d.Slices, func(slice gpu.Device) bool { return slice.UUID == uuid })
	}
	for _, m := range models {
		for _, r := range m.Engines() {
			seen := slices.ContainsFunc(d.Users(), func(p gpu.Process) bool { return p.BelongsTo(r.PID) })
			if !seen && r.State == engine.StateReady && slices.ContainsFunc(r.GPUs, here) {
				hidden = append(hidden, Tenant{Model: m.Name, Replica: r.Name})
			}
		}
	}
	return hidden
}

func engineOf(p gpu.Process, models []engine.Status) (model, replica string) {
	for _, m := range models {
		for _, r := range m.Engines() {
			if p.BelongsTo(r.PID) {
				return m.Name, r.Name
			}
		}
	}
	return "", ""
}

// memoryWeights weighs tenants by their memory, or equally if that is unknown for any. No weight is 0.
func memoryWeights(tenants []Tenant) []int64 {
	weights := make([]int64, len(tenants))
	for i, t := range tenants {
		if t.MemoryBytes == nil {
			return equalWeights(len(tenants))
		}
		weights[i] = 1 + int64(*t.MemoryBytes>>20)
	}
	return weights
}

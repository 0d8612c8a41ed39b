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
	Processes   int     `json:"processes"`
	MemoryBytes *uint64 `json:"memory_bytes,omitempty" doc:"Left out unless the driver gives it for every process."`
}

// Tenants groups a GPU's processes by engine: by name, and strangers last.
func Tenants(d gpu.Device, models []engine.Status) []Tenant {
	tenants := []Tenant{}
	for _, p := range d.Users() {
		model, replica := engineOf(p, models)
		i := slices.IndexFunc(tenants, func(t Tenant) bool { return t.Model == model && t.Replica == replica })
		if i < 0 {
			i, tenants = len(tenants), append(tenants, Tenant{Model: model, Replica: replica, MemoryBytes: new(uint64)})
		}
		t := &tenants[i]
		if t.Processes++; p.MemoryBytes == nil {
			t.MemoryBytes = nil
		} else if t.MemoryBytes != nil {
			*t.MemoryBytes += *p.MemoryBytes
		}
	}
	slices.SortFunc(tenants, func(a, b Tenant) int {
		if a.Model == "" || b.Model == "" {
			return cmp.Compare(b.Model, a.Model)
		}
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Replica, b.Replica))
	})
	return tenants
}

func engineOf(p gpu.Process, models []engine.Status) (model, replica string) {
	for _, m := range models {
		for _, r := range m.Replicas {
			if p.BelongsTo(r.PID) {
				return m.Name, r.Name
			}
		}
	}
	return "", ""
}

// holdings weighs tenants by their memory, or alike if any's is unknown. No weight is 0.
func holdings(tenants []Tenant) []int64 {
	weights := make([]int64, len(tenants))
	for i, t := range tenants {
		if t.MemoryBytes == nil {
			return alike(len(tenants))
		}
		weights[i] = 1 + int64(*t.MemoryBytes>>20)
	}
	return weights
}

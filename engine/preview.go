package engine

import (
	"context"
	"slices"

	"launchpad/engine/driver"
	"launchpad/engine/placement"
	"launchpad/gpu"
)

// Strategy is how a Spec takes effect.
type Strategy string

// These are the strategies.
const (
	// StrategyUpdate starts no engine.
	StrategyUpdate Strategy = "update"
	// StrategyStart stops no engine of ours.
	StrategyStart Strategy = "start"
	// StrategyOverlap lets the old engines serve until the new have passed their test.
	StrategyOverlap Strategy = "overlap"
	// StrategySwap stops the old engines first, and requests wait.
	StrategySwap Strategy = "swap"
)

// FitPreview is what deploying a Spec would do now. It holds no secrets.
type FitPreview struct {
	Fits     bool     `json:"fits"`
	Cause    string   `json:"cause,omitempty" doc:"Why it cannot be deployed."`
	Strategy Strategy `json:"strategy" enum:"update,start,overlap,swap"`
	// WeightBytes and MemoryBytes are estimates for one engine, and 0 when unknown.
	WeightBytes   uint64 `json:"weight_bytes"`
	MemoryBytes   uint64 `json:"memory_bytes"`
	DownloadBytes int64  `json:"download_bytes"`
	// Capacity is that of the engine with the least, and nil when unknown.
	Capacity  *driver.Capacity `json:"capacity,omitempty" doc:"An estimate of what each engine's KV cache will hold."`
	Displaces string           `json:"displaces,omitempty" doc:"The starter model, if it would be removed to make room."`
	// Engines are those that would start.
	Engines []PlannedEngine `json:"engines"`
	Notes   []string        `json:"notes,omitempty"`
}

// PlannedEngine is one engine that a deployment would start or attach.
type PlannedEngine struct {
	GPUs        []string `json:"gpus,omitempty"`
	BytesPerGPU uint64   `json:"bytes_per_gpu,omitempty"`
	Command     string   `json:"command,omitempty"`
	URL         string   `json:"url,omitempty"`
	// HostCacheBytes is the machine's own memory that it would have as a second KV cache.
	HostCacheBytes uint64 `json:"host_cache_bytes,omitempty"`

	allocation *placement.Allocation
}

// Preview checks that a valid Spec's program and weights can be had, and that
// it fits. It may ask the hub, and changes nothing.
func (f *Fleet) Preview(ctx context.Context, s Spec) FitPreview {
	d := driver.Named(s.Engine)
	footprint, download, err := d.Estimate(ctx, f.opts.StateDir, s)
	if err == nil {
		_, err = d.FindProgram(f.opts.StateDir, s)
	}
	m, _ := f.modelOrNew(s.Name)
	preview := m.planDeployment(ctx, s, footprint)
	preview.DownloadBytes = download
	if err != nil {
		preview.Fits = false
		preview.Cause = err.Error()
	}
	m.previewLaunches(ctx, s, footprint, &preview)
	return preview
}

// plan decides how the model can get from its engines to those of s. The allocations in vacated count as given back.
func (m *Model) plan(ctx context.Context, s Spec, footprint placement.Footprint, vacated ...*placement.Allocation) FitPreview {
	m.mu.Lock()
	diff := m.diffLocked(s)
	m.mu.Unlock()
	toStop := slices.DeleteFunc(diff.unwanted, func(r *replica) bool { return r.driver.External })

	gpus := m.fleet.gpus
	var snapshot gpu.Snapshot
	if slices.ContainsFunc(diff.missing, func(s Spec) bool { return !driver.Named(s.Engine).External }) {
		snapshot = gpus.FreshSnapshot(ctx)
	}
	draining, _ := memoryOf(m.fleet.draining.list())
	draining = append(draining, vacated...)
	preview, canOverlap := layOut(diff.missing, footprint, gpus.Layout(snapshot, draining), placement.HostMemory())
	switch {
	case len(diff.missing) == 0:
		preview.Strategy = StrategyUpdate
	case len(toStop) == 0:
		preview.Strategy = StrategyStart
	case canOverlap:
		preview.Strategy = StrategyOverlap
	default:
		freed, freedHostBytes := memoryOf(toStop)
		layout := gpus.Layout(snapshot, append(draining, freed...))
		preview, _ = layOut(diff.missing, footprint, layout, placement.HostMemory()+freedHostBytes)
		preview.Strategy = StrategySwap
	}
	return preview
}

// memoryOf returns what replicas give back when they stop: GPU allocations, and the host memory of those that have none.
func memoryOf(replicas []*replica) (allocations []*placement.Allocation, hostBytes uint64) {
	for _, r := range replicas {
		allocation, footprint := r.currentPlace()
		if allocation != nil {
			allocations = append(allocations, allocation)
		} else if r.currentState() == StateReady {
			hostBytes += footprint.Total
		}
	}
	return allocations, hostBytes
}

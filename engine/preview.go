package engine

import (
	"context"
	"fmt"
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
	preview := m.plan(ctx, s, footprint)
	preview.DownloadBytes = download
	if err != nil {
		preview.Fits = false
		preview.Cause = err.Error()
	}
	return preview
}

// plan decides how the model can get from its engines to those of s.
func (m *Model) plan(ctx context.Context, s Spec, footprint placement.Footprint) FitPreview {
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

// layOut places engines one after another. canOverlap says that they are known
// to have room, and to need nothing that an older engine of the model may hold.
func layOut(specs []Spec, footprint placement.Footprint, layout *placement.Layout, hostBytes uint64) (preview FitPreview, canOverlap bool) {
	p := planner{
		preview:   FitPreview{Fits: true, WeightBytes: footprint.Weights, MemoryBytes: footprint.Total, Engines: []PlannedEngine{}},
		footprint: footprint, layout: layout, hostBytes: hostBytes,
	}
	for _, s := range specs {
		if err := p.add(s); err != nil {
			p.preview.Fits = false
			p.preview.Cause = err.Error()
			return p.preview, false
		}
	}
	return p.preview, !p.mustSwap
}

// A planner builds a FitPreview, one engine at a time.
type planner struct {
	preview   FitPreview
	footprint placement.Footprint
	layout    *placement.Layout
	// hostBytes is the machine's own memory that is still free.
	hostBytes uint64
	// mustSwap is true once an engine may not be able to run beside the one that it replaces.
	mustSwap bool
}

func (p *planner) add(s Spec) error {
	d := driver.Named(s.Engine)
	if d.External {
		p.preview.Engines = append(p.preview.Engines, PlannedEngine{URL: s.URL})
		return nil
	}
	demand := d.Demand(s, p.footprint)
	allocation, err := p.layout.Add(s.Name, demand)
	if err != nil {
		return err
	}
	planned := PlannedEngine{GPUs: allocation.UUIDs(), Command: d.PreviewCommand(s, allocation)}
	if allocation != nil {
		planned.BytesPerGPU = allocation.Shares[0].Bytes
		if planned.BytesPerGPU == 0 && !allocation.Whole {
			p.mustSwap = true // It is on known cards, but its size is unknown.
		}
	} else if err := p.addUnplaced(d, demand); err != nil {
		return err
	}
	if s.HasFixedIdentity() {
		p.mustSwap = true
	}
	p.preview.Engines = append(p.preview.Engines, planned)
	return nil
}

func (p *planner) addUnplaced(d *driver.Driver, demand placement.Demand) error {
	switch d.Unplaced {
	case driver.OnHostMemory:
		return p.addOnHostMemory(d, demand)
	case driver.OnAnyGPU:
		p.note("Its GPUs are not known, so its fit was not checked.")
		p.mustSwap = true
	case driver.Anywhere:
		p.mustSwap = p.mustSwap || p.layout.HasGPUs()
	}
	return nil
}

func (p *planner) addOnHostMemory(d *driver.Driver, demand placement.Demand) error {
	freeBytes := p.hostBytes
	switch {
	case !p.layout.HasGPUs():
		p.note("No GPU can be read, so it is checked against the machine's own memory.")
	case demand.Cards > 0:
		p.note("It does not fit on one GPU, so " + d.Title + " will spread it over the GPUs and the CPU.")
		p.mustSwap = true
		freeBytes += p.layout.FreeBytes()
	}
	if p.footprint.Weights > freeBytes {
		return fmt.Errorf("does not fit: its weights take %s, and %s of memory is free", placement.Gigabytes(p.footprint.Weights), placement.Gigabytes(freeBytes))
	}
	if p.footprint.Total > p.hostBytes {
		p.mustSwap = true
	}
	p.hostBytes = placement.Minus(p.hostBytes, p.footprint.Total)
	return nil
}

func (p *planner) note(text string) {
	if !slices.Contains(p.preview.Notes, text) {
		p.preview.Notes = append(p.preview.Notes, text)
	}
}

package engine

import (
	"fmt"

	"launchpad/engine/driver"
	"launchpad/engine/placement"
	"launchpad/internal/base/words"
)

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
	if err := driver.CheckShape(s, p.footprint); err != nil {
		return err
	}
	demand := d.Demand(s, p.footprint)
	allocation, err := p.layout.Add(s.Name, demand)
	if err != nil {
		return err
	}
	capacity, err := d.Capacity(s, p.footprint, allocation)
	if err != nil {
		return err
	}
	p.addCapacity(capacity)
	planned := PlannedEngine{GPUs: allocation.UUIDs(), Command: d.PreviewCommand(s, allocation), allocation: allocation}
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

// smallAgentWindow is a window below which a coding agent's own prompt leaves it little room to work.
const smallAgentWindow = 24_576

func (p *planner) addCapacity(c *driver.Capacity) {
	if c == nil {
		return
	}
	least := p.preview.Capacity
	if least == nil || c.ContextTokens*c.Conversations < least.ContextTokens*least.Conversations {
		p.preview.Capacity = c
	}
	if c.Tight {
		p.preview.addNote("Its weights and cache leave the engine very little memory, so it may not start.")
	}
	if c.ContextTokens < smallAgentWindow {
		p.preview.addNote("Its window is too small for a coding agent.")
	}
}

func (p *planner) addUnplaced(d *driver.Driver, demand placement.Demand) error {
	switch d.Unplaced {
	case driver.OnHostMemory:
		return p.addOnHostMemory(d, demand)
	case driver.OnAnyGPU:
		p.mustSwap = true
		if demand.Cards > 0 && !p.layout.HasGPUs() && !placement.HasOtherGPUs() {
			p.preview.addNote(checkedOnHost)
			return checkWeightsFit(demand.WeightBytes, p.hostBytes)
		}
		p.preview.addNote("Its GPUs are not known, so its fit was not checked.")
	case driver.Anywhere:
		p.mustSwap = p.mustSwap || p.layout.HasGPUs()
	}
	return nil
}

func (p *planner) addOnHostMemory(d *driver.Driver, demand placement.Demand) error {
	freeBytes := p.hostBytes
	switch {
	case !p.layout.HasGPUs():
		p.preview.addNote(checkedOnHost)
	case demand.Cards > 0:
		p.preview.addNote("It does not fit on one GPU, so " + d.Title + " will spread it over the GPUs and the CPU.")
		p.mustSwap = true
		freeBytes += p.layout.FreeBytes()
	}
	if err := checkWeightsFit(p.footprint.Weights, freeBytes); err != nil {
		return err
	}
	// The cache counts only if its size is settled, since the engine otherwise chooses one that fits.
	if p.preview.Capacity != nil && p.footprint.Window > 0 && p.footprint.Total > freeBytes {
		return fmt.Errorf("does not fit: with the cache for its windows it takes %s, and %s of memory is free; lower context_tokens or max_concurrency",
			words.Bytes(p.footprint.Total), words.Bytes(freeBytes))
	}
	if p.footprint.Total > p.hostBytes {
		p.mustSwap = true
	}
	p.hostBytes = placement.Minus(p.hostBytes, p.footprint.Total)
	return nil
}

const checkedOnHost = "No GPU can be read, so it is checked against the machine's own memory."

func checkWeightsFit(weightBytes, freeBytes uint64) error {
	if weightBytes > freeBytes {
		return fmt.Errorf("does not fit: its weights take %s, and %s of memory is free", words.Bytes(weightBytes), words.Bytes(freeBytes))
	}
	return nil
}

package engine

// The starter is a model that nobody asked for, so it gives its GPUs up to one that is deployed.

import (
	"context"
	"fmt"

	"launchpad/engine/placement"
	"launchpad/gpu"
)

// starterRole is a Model's part in that. The model's mutex guards it.
type starterRole struct {
	isStarter bool
	// displacedBy is the deployment for which its engines have been stopped, until that has ended.
	displacedBy *rollout
}

// GPUs returns the latest reading of the GPUs that models are placed on.
func (f *Fleet) GPUs() gpu.Snapshot { return f.opts.GPUs() }

// SetStarter names the model that gives way to a deployment, or none with "".
func (f *Fleet) SetStarter(name string) {
	for _, m := range f.Models() {
		m.mu.Lock()
		m.starter.isStarter = m.name == name
		m.mu.Unlock()
	}
}

// DisplacedBy reports whether the model has been stopped for a deployment of the
// named one. It starts again when that deployment ends, unless it has been removed.
func (m *Model) DisplacedBy(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.starter.displacedBy != nil && m.starter.displacedBy.model.name == name
}

// planDeployment is plan, but takes the starter's GPUs too if the model is better off with them.
func (m *Model) planDeployment(ctx context.Context, s Spec, footprint placement.Footprint) FitPreview {
	beside := m.plan(ctx, s, footprint)
	for _, other := range m.fleet.Models() {
		held := other.starterAllocations()
		if other == m || len(held) == 0 {
			continue
		}
		instead := m.plan(ctx, s, footprint, held...)
		if !instead.Fits && !beside.Fits {
			return instead // Its cause does not blame the starter.
		}
		if instead.isBetterThan(beside) {
			instead.Displaces = other.name
			instead.Notes = append(instead.Notes, fmt.Sprintf(
				"The starter model, %s, stops to make room. It is removed once this one has passed its test.", other.name))
			return instead
		}
	}
	return beside
}

func (m *Model) starterAllocations() []*placement.Allocation {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.starter.isStarter || m.isRollingOutLocked() {
		return nil
	}
	allocations, _ := memoryOf(m.replicas)
	return allocations
}

// isBetterThan reports whether a plan fits where another does not, or gives its engines more of the GPUs.
func (p FitPreview) isBetterThan(other FitPreview) bool {
	return p.Fits && (!other.Fits || p.gpuBytes() > other.gpuBytes()+other.gpuBytes()/50) // Cards of one kind differ a little.
}

func (p FitPreview) gpuBytes() (bytes uint64) {
	for _, e := range p.Engines {
		bytes += e.BytesPerGPU * uint64(len(e.GPUs))
	}
	return bytes
}

// displace has the named model's engines drain and stop. Its requests wait.
func (ro *rollout) displace(name string) {
	m, ok := ro.model.fleet.Model(name)
	if !ok {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.starter.displacedBy = ro
	m.switchLocked(nil, m.replicas)
}

// restoreDisplaced starts again what the rollout displaced, if that is still in the fleet.
func (ro *rollout) restoreDisplaced() {
	for _, m := range ro.model.fleet.Models() {
		m.restoreAfter(ro)
	}
}

func (m *Model) restoreAfter(ro *rollout) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.starter.displacedBy != ro {
		return
	}
	m.starter.displacedBy = nil
	if !m.removed && !m.isRollingOutLocked() {
		m.startMissingLocked(m.diffLocked(m.spec))
	}
}

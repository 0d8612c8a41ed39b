package engine

import (
	"cmp"

	"launchpad/engine/driver"
)

// These bound the requests that are sent to an engine whose capacity is set by its KV cache.
const (
	firstSlots = 16
	mostSlots  = 256
)

// Slots is how many requests the model's engines can run at once, and at least
// 1. It takes no lock.
func (m *Model) Slots() int { return max(m.sumSlots(), 1) }

func (m *Model) sumSlots() int {
	var slots int64
	for _, r := range *m.published.Load() {
		slots += r.slots.Load()
	}
	return int(slots)
}

// OnSlots has grew called, in a goroutine of its own, whenever a model's Slots grows.
func (f *Fleet) OnSlots(grew func(model string)) { f.onSlotsGrew.Store(&grew) }

func (m *Model) announceSlotsLocked() {
	slots := m.sumSlots()
	if grew := m.fleet.onSlotsGrew.Load(); grew != nil && slots > m.lastSlots {
		go (*grew)(m.name)
	}
	m.lastSlots = slots
}

func (r *replica) countSlotsLocked() {
	if r.serving == nil {
		r.slots.Store(0)
		return
	}
	slots := r.info.Concurrency
	if limit := r.serving.currentSlotLimit(); limit > 0 && r.settings.MaxConcurrency == 0 {
		slots = min(limit, cmp.Or(r.facts.Concurrency, mostSlots))
	}
	r.slots.Store(int64(slots))
}

// nextSequenceLimit finds how many requests an engine runs at once, which it does not tell. The scheduler
// keeps requests within this engine's cache, so the limit stays out of the way until a queue forms in the engine.
func nextSequenceLimit(limit, sent int, before, now *driver.Metrics) int {
	// A queue behind a long prompt clears by itself. One behind a full batch stays, and the batch keeps its size.
	batchIsFull := before != nil && before.Waiting > 0 && now.Waiting > 0 && before.Running == now.Running
	switch {
	case limit == 0:
		return 2 * firstSlots
	case batchIsFull && sent > 0:
		return min(limit, now.Running+1)
	case now.Waiting == 0 && 2*sent >= limit:
		return min(2*limit, mostSlots)
	}
	return limit
}

// nextSlotLimit adapts the limit on the requests that are sent to an engine that does not tell its cache's size.
// It settles at one more than the engine runs, so that the engine never lacks work,
// and the rest wait where they can be put in a fair order.
func nextSlotLimit(limit, sent int, before, now *driver.Metrics) int {
	const nearlyFull = 0.9
	kvUse := *now.KVUse
	switch {
	case limit == 0:
		return firstSlots
	case now.Waiting > 0 && sent > 0:
		// With memory to spare, one sighting of a queue may be only the wait for the next step.
		if kvUse < nearlyFull && (before == nil || before.Waiting == 0) {
			return limit
		}
		return min(limit, now.Running+1)
	case sent < limit:
		// Capacity that is not in use is not known to be there still.
		return min(limit, max(2*sent, firstSlots))
	}
	wouldFit := int(float64(now.Running) / max(kvUse, 0.5))
	return min(max(wouldFit, limit+1), 2*limit, mostSlots)
}

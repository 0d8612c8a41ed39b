package engine

import "cmp"

// The bounds on what is sent to an engine whose room is set by its KV cache.
const (
	firstSlots = 16
	mostSlots  = 256
)

// Slots is how many requests the model's engines can run at once, and at least
// 1. It takes no lock.
func (m *Model) Slots() int { return max(int(m.slots.Load()), 1) }

// OnSlots has grew called, in a goroutine of its own, whenever a model's Slots grows.
func (f *Fleet) OnSlots(grew func(model string)) { f.slotsGrew.Store(&grew) }

func (m *Model) countSlotsLocked() {
	var slots int64
	for _, r := range m.replicas {
		slots += int64(r.slotsLocked())
	}
	if before, grew := m.slots.Swap(slots), m.fleet.slotsGrew.Load(); slots > before && grew != nil {
		go (*grew)(m.name)
	}
}

func (r *replica) slotsLocked() int {
	switch in := r.serving; {
	case in == nil:
		return 0
	case in.limit == 0 || r.settings.MaxConcurrency > 0:
		return r.info.Concurrency
	default:
		return min(in.limit, cmp.Or(max(r.facts.Concurrency, 0), mostSlots))
	}
}

// adapt is the next limit on the requests sent to an engine. It settles at one
// more than the engine runs, so that the engine never lacks work, and the rest
// wait where they can be put in a fair order.
func adapt(limit, sent int, before, now *Occupancy) int {
	const full = 0.9
	switch use := *now.KVUse; {
	case limit == 0:
		return firstSlots
	case now.Waiting > 0 && sent > 0:
		// With memory to spare, one sighting may be only the wait for the next step.
		if use < full && (before == nil || before.Waiting == 0) {
			return limit
		}
		return min(limit, now.Running+1)
	case sent < limit:
		// Room that is not in use is not known to be there still.
		return min(limit, max(2*sent, firstSlots))
	default:
		fits := int(float64(now.Running) / max(use, 0.5))
		return min(max(fits, limit+1), 2*limit, mostSlots)
	}
}

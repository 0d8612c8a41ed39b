package engine

import "time"

// Capacity is what one engine can run and keep. Sizes are in tokens.
type Capacity struct {
	// Name is the replica's, as Lease takes it.
	Name string
	// Started tells one life of the engine from the next, which has an empty cache.
	Started time.Time
	Slots   int
	// Cache is the size of its KV cache, or 0 if it does not say.
	Cache int64
	// SlotCache is not 0 if each slot has a cache of its own, of that size.
	SlotCache    int64
	HasHostCache bool
}

// Capacities describes the model's engines that serve.
func (m *Model) Capacities() []Capacity {
	var capacities []Capacity
	for _, r := range *m.published.Load() {
		if capacity, serves := r.capacity(); serves {
			capacities = append(capacities, capacity)
		}
	}
	return capacities
}

func (r *replica) capacity() (Capacity, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.serving == nil {
		return Capacity{}, false
	}
	c := Capacity{Name: r.name, Started: r.serving.startedAt, Slots: int(r.slots.Load()), HasHostCache: r.facts.HostCache}
	if r.facts.SlotTokens > 0 {
		c.SlotCache = r.facts.SlotTokens
		c.Cache = c.SlotCache * int64(r.facts.Concurrency)
		return c, true
	}
	if metrics := r.serving.currentMetrics(); metrics != nil {
		c.Cache = metrics.CacheTokens
		c.HasHostCache = c.HasHostCache || metrics.HasHostCache
	}
	return c, true
}

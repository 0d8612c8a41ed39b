package scheduler

import "time"

const (
	// keptEnough is how much of a context must be left for its next turn to be warm.
	keptEnough = 0.5
	// patience scales how long an idle context is kept, and mostPatience bounds that as a share of maxWait.
	patience     = 1.5
	mostPatience = 0.25
)

// A survey is who has what in the caches at one moment.
type survey struct {
	rooms    []*room
	holdings map[string]holding // holdings is by client.
}

// A holding is what one client has in the caches.
type holding struct {
	turns    int // turns counts those that run.
	contexts int // contexts counts those and its admitted contexts, and size is their room.
	size     int64
	weight   int
}

// room is one replica's part of a survey.
type room struct {
	*replica
	// admitted lists the idle contexts that are worth keeping.
	admitted []*idleContext
	// taken is the size of the running turns, the admitted contexts, and all that the engine would evict only after them.
	taken int64
}

// survey finds each waiting turn's home, and each replica's room.
func (s *Scheduler) survey(now time.Time) survey {
	for _, r := range s.replicas {
		// A context that is a little beyond the reach is remembered, so that a hit on it can correct the reach.
		r.cache.measure(r.runningSize, 2*r.reach.tokens)
	}
	for _, t := range s.waiting {
		s.findHome(t)
	}
	view := survey{rooms: make([]*room, len(s.replicas))}
	for i, r := range s.replicas {
		view.rooms[i] = s.surveyReplica(r, now)
		view.countHoldings(view.rooms[i])
	}
	return view
}

// findHome notes the replica on which a turn is warm, if any.
func (s *Scheduler) findHome(t *Turn) {
	t.home = nil
	t.found = lookup{}
	r := s.replicaNamed(t.Replica)
	if r == nil {
		return
	}
	found := r.lookup(t)
	// A sub-agent or a compacted conversation shares only an opening with its parent.
	mostlyNew := t.Shared <= t.Prompt/4
	evicted := float64(found.cached) < keptEnough*float64(t.Shared)
	if r.Cache > 0 && (mostlyNew || evicted) {
		return
	}
	if found.parent != nil {
		found.parent.next = t
	}
	if !t.rotated {
		t.home = r
		t.found = found
	}
}

func (s *Scheduler) surveyReplica(r *replica, now time.Time) *room {
	room := &room{replica: r, taken: r.runningSize}
	gain := s.Costs().gainOfOneMore(len(r.running), r.clock.tokens)
	for _, c := range r.cache.contexts {
		if c.keptShare(r.reach.tokens) >= keptEnough && s.worthKeeping(c, gain, now) {
			room.admitted = append(room.admitted, c)
			room.taken = max(room.taken, c.depth+c.size)
		}
	}
	return room
}

// worthKeeping reports whether an idle context should keep cold turns out of the cache. The longer it has been idle,
// the less likely it is to come back soon. It is kept until the output that this forgoes outweighs reading it again.
func (s *Scheduler) worthKeeping(c *idleContext, gain float64, now time.Time) bool {
	if c.next != nil {
		return !c.next.rotated
	}
	reread := s.Costs().Prefill(min(c.prompt, c.size), 0)
	limit := min(patience*reread/gain, mostPatience*s.maxWait.Seconds())
	return c.turn.MayContinue && now.Sub(c.idleSince).Seconds() < limit
}

func (v *survey) countHoldings(room *room) {
	if room.Cache == 0 {
		return
	}
	if v.holdings == nil {
		v.holdings = map[string]holding{}
	}
	add := func(client string, weight, turns int, size int64) {
		h := v.holdings[client]
		v.holdings[client] = holding{turns: h.turns + turns, contexts: h.contexts + 1, size: h.size + size, weight: weight}
	}
	for _, t := range room.running {
		add(t.Client, t.Weight, 1, room.size(t.contextTokens()))
	}
	for _, c := range room.admitted {
		add(c.turn.Client, c.turn.Weight, 0, c.size)
	}
}

// admits reports whether a cold turn can be read without evicting an admitted context.
func (r *room) admits(t *Turn) bool {
	return r.taken == 0 || r.taken+r.size(t.contextTokens()) <= r.admissible()
}

// fullness is the share of its cache that is taken, or else of its slots.
func (r *room) fullness() float64 {
	if r.Cache == 0 {
		return float64(len(r.running)) / float64(r.Slots)
	}
	return float64(r.taken) / float64(r.Cache)
}

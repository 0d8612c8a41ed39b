package scheduler

import (
	"slices"
	"time"
)

// Snapshot is a model's load at one moment. Sizes are in tokens, summed over its replicas.
type Snapshot struct {
	MaxWait time.Duration
	// Conversations counts the contexts that have a turn in progress, or that
	// have been idle for no longer than MaxWait. WorkingSet is their size.
	Conversations int
	WorkingSet    int64
	// Clients counts the clients that own those conversations.
	Clients int
	// GPUCache is the size of the engines' KV caches, or 0 if they do not tell it.
	GPUCache int64
	// HasHostCache says that the engines keep a second cache in host memory. HostCache is how much
	// they keep in all with it, as learned from their cache reads. It is 0 until that cache has overflowed.
	HasHostCache bool
	HostCache    int64
	Replicas     int
	Slots        int
	Running      int
	// Waiting lists the turns that wait, oldest first.
	Waiting []Waiter
	Costs   Costs
	Totals  Totals
}

// Waiter is a turn that waits.
type Waiter struct {
	Client string
	Since  time.Time
	Reason Reason
}

// Reason says what a turn waits for.
type Reason string

// These are the reasons for a wait.
const (
	// ForSlot means that the engine already runs all the requests that it can.
	ForSlot Reason = "slot"
	// ForCache means that reading the turn's context would push active conversations out of the cache.
	ForCache Reason = "cache"
	// ForRotation means that the conversation has had its share, and gave its place to one that waited long.
	ForRotation Reason = "rotation"
)

// Totals count a model's work since the daemon started. They only grow.
type Totals struct {
	// Turns counts the turns that the engines answered.
	Turns int64
	// PromptTokens is their prompts' length, and CacheReads is how much of that the engines found in a cache.
	PromptTokens, CacheReads int64
	// LostReads is the prompt tokens that repeated an earlier turn, and that had been evicted.
	LostReads int64
	// OutputTokens is their answers' length.
	OutputTokens int64
	// Late counts the turns that waited for longer than MaxWait.
	Late int64
	// Work is the engine time that the turns took by the model's Costs, and LostWork is the part that went on LostReads.
	Work, LostWork time.Duration
	// Busy is the time for which a replica had a request, summed over the replicas.
	Busy time.Duration
	// Saturated is the time for which some turn waited.
	Saturated time.Duration
}

// Snapshot returns the model's load.
func (s *Scheduler) Snapshot(now time.Time) Snapshot {
	s.countTime(now)
	s.survey(now)
	snapshot := Snapshot{MaxWait: s.maxWait, Running: s.running, Costs: s.Costs(), Totals: s.totals}
	clients := map[string]bool{}
	count := func(client string, tokens int64) {
		clients[client] = true
		snapshot.Conversations++
		snapshot.WorkingSet += tokens
	}
	for _, r := range s.replicas {
		snapshot.addCapacity(r)
		for _, t := range r.running {
			count(t.Client, t.Prompt)
		}
		for _, c := range r.cache.contexts {
			continued := c.next != nil || c.size < c.prompt/2
			if c.turn.MayContinue && !continued && now.Sub(c.idleSince) <= s.maxWait {
				count(c.turn.Client, min(c.prompt, c.size))
			}
		}
	}
	hasSlot := slices.ContainsFunc(s.replicas, (*replica).hasSlot)
	for _, t := range s.waiting {
		count(t.Client, t.Prompt)
		snapshot.Waiting = append(snapshot.Waiting, Waiter{Client: t.Client, Since: t.Arrived, Reason: t.reason(hasSlot)})
	}
	snapshot.Clients = len(clients)
	return snapshot
}

func (s *Snapshot) addCapacity(r *replica) {
	s.Replicas++
	s.Slots += r.Slots
	s.GPUCache += r.Cache
	s.HasHostCache = s.HasHostCache || r.HasHostCache
	if r.HasHostCache && r.reach.tokens != unbounded {
		s.HostCache += r.reach.tokens
	}
}

func (t *Turn) reason(hasSlot bool) Reason {
	switch {
	case t.rotated:
		return ForRotation
	case t.home != nil || !hasSlot:
		return ForSlot
	}
	return ForCache
}

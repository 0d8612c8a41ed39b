package scheduler

import (
	"slices"
	"time"
)

// Replica describes one engine of the model. Sizes are in tokens.
type Replica struct {
	Name string
	// Started tells one life of the engine from the next, which has an empty cache.
	Started time.Time
	// Slots is how many requests it can run at once.
	Slots int
	// Cache is the size of its KV cache. If it is 0, only the slots bound what the engine is sent.
	Cache int64
	// SlotCache is not 0 if each context takes that much of the cache, however short it is.
	SlotCache int64
	// HasHostCache says that it keeps evicted contexts in host memory.
	HasHostCache bool
}

const (
	// admittedShare is how much of a cache cold turns are let into. The rest is for admitted conversations to grow in.
	admittedShare = 0.92
	// smallestTracked is the fraction of a cache below which contexts are not told apart.
	smallestTracked = 1.0 / 2048
)

// replica is what the scheduler knows of one engine.
type replica struct {
	Replica
	running []*Turn
	// runningSize is the room that the running turns take.
	runningSize int64
	// runningParents counts the running turns by their parents' IDs.
	runningParents map[uint64]int
	// lastStart numbers its latest start, so that equal replicas take turns.
	lastStart int64

	cache cacheModel
	reach reach
	clock decodeClock
}

func newReplica() *replica {
	return &replica{runningParents: map[uint64]int{}, cache: cacheModel{byID: map[uint64]*idleContext{}}}
}

// describe takes what the engine now says of itself. It tells its cache's size only once its metrics have been read.
func (r *replica) describe(d Replica) {
	if d.Cache != r.Cache || d.HasHostCache != r.HasHostCache {
		r.reach = newReach(d.Cache, d.HasHostCache)
	}
	r.Replica = d
	r.runningSize = 0
	for _, t := range r.running {
		r.runningSize += r.size(t.contextTokens())
	}
}

// size is the room that a context of that length takes.
func (r *replica) size(tokens int64) int64 { return max(tokens, r.SlotCache, 1) }

// admissible is the room that cold turns are let into. A context in a slot has its room to grow already.
func (r *replica) admissible() int64 {
	if r.SlotCache > 0 {
		return r.reach.tokens
	}
	return int64(admittedShare * float64(r.reach.tokens))
}

func (r *replica) hasSlot() bool { return len(r.running) < r.Slots }

// canRun reports whether a turn fits beside those that run.
func (r *replica) canRun(t *Turn) bool {
	if r.Cache == 0 || r.SlotCache > 0 || len(r.running) == 0 {
		return r.hasSlot()
	}
	return r.hasSlot() && r.runningSize+t.contextTokens() <= r.Cache
}

// start runs a turn, whose prompt is expected to take so many seconds.
func (r *replica) start(t *Turn, prefill float64, now time.Time) {
	t.replica = r
	t.started = now
	t.progress = progress{prefill: prefill, firstInLine: r.clock.requests == int64(len(r.running))}
	if t.found.parent != nil {
		r.cache.take(t.found.parent, t.found.size)
	}
	r.running = append(r.running, t)
	r.runningSize += r.size(t.contextTokens())
	r.runningParents[t.Parent]++
}

// noteFirstToken records that the engine is past a turn's prompt.
func (r *replica) noteFirstToken(t *Turn, now time.Time) {
	r.clock.advance(now)
	r.clock.requests++
	r.clock.tokens += t.Prompt
	r.clock.prefillSeconds += t.progress.prefill
	t.progress.decoding = true
	t.progress.firstToken = r.clock
}

// stop frees what a turn took to run.
func (r *replica) stop(t *Turn, now time.Time) {
	r.clock.advance(now)
	if t.progress.decoding {
		r.clock.requests--
		r.clock.tokens -= t.Prompt
	}
	r.running = slices.DeleteFunc(r.running, func(other *Turn) bool { return other == t })
	r.runningSize -= r.size(t.contextTokens())
	r.runningParents[t.Parent]--
	if r.runningParents[t.Parent] == 0 {
		delete(r.runningParents, t.Parent)
	}
}

// keep records that a turn left a prompt of that length in the cache.
func (r *replica) keep(t *Turn, prompt int64, now time.Time) {
	size := r.size(prompt)
	switch {
	case r.Cache == 0 || prompt == 0:
	case float64(size) < smallestTracked*float64(r.Cache):
		r.cache.addAnonymous(size)
	default:
		r.cache.add(&idleContext{turn: t.Request, prompt: prompt, size: size, idleSince: now, tenure: t.tenure})
	}
}

// backlog is the time that the prompts which the engine has been sent will still take.
func (r *replica) backlog(now time.Time) float64 {
	var seconds float64
	for _, t := range r.running {
		switch {
		case t.progress.decoding:
		case t.progress.firstInLine:
			seconds += max(0, t.progress.prefill-now.Sub(t.started).Seconds())
		default:
			seconds += t.progress.prefill
		}
	}
	return seconds
}

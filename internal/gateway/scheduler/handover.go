package scheduler

// After a handover the engines keep their caches, so the next daemon's scheduler
// starts with what this one knew. Later versions read these types as JSON.

import (
	"maps"
	"slices"
	"time"
)

// Memory is what a scheduler has learned, and who waits.
type Memory struct {
	Costs           Costs
	Prefill, Decode FitMemory
	Replicas        []ReplicaMemory
	// Places are those of the turns that wait or lately did. The requests get them back when they are sent again.
	Places []PlaceMemory
}

// FitMemory is a lineFit.
type FitMemory struct {
	Samples              int
	Weight, X, Y, XX, XY float64
}

// ReplicaMemory is what one engine is thought to have in its cache, oldest first.
type ReplicaMemory struct {
	Replica
	Reach        int64
	Hits, Misses []int64
	Contexts     []ContextMemory
}

// ContextMemory is an idleContext.
type ContextMemory struct {
	Turn         Request
	Prompt, Size int64
	IdleSince    time.Time
	Tenure       float64
}

// PlaceMemory is a place.
type PlaceMemory struct {
	ID            uint64
	Client        string
	Arrived, Left time.Time
}

// Running is a turn that runs under an earlier daemon.
type Running struct {
	Request
	// Number tells it from that daemon's other turns at the model.
	Number   int64
	On       string // On is its replica's name.
	Decoding bool
	Tenure   float64
}

// Memory returns what the next daemon's scheduler should start with.
func (s *Scheduler) Memory(now time.Time) Memory {
	m := Memory{Costs: s.Costs(), Prefill: s.learner.prefill.memory(), Decode: s.learner.decode.memory()}
	for _, r := range s.knownReplicas() {
		kept := ReplicaMemory{Replica: r.Replica, Reach: r.reach.tokens, Hits: slices.Clone(r.reach.hits), Misses: slices.Clone(r.reach.misses)}
		for _, c := range r.cache.contexts {
			if c.size > 0 {
				kept.Contexts = append(kept.Contexts, ContextMemory{c.turn, c.prompt, c.size, c.idleSince, c.tenure})
			}
		}
		m.Replicas = append(m.Replicas, kept)
	}
	for _, id := range s.places.byID.Keys() {
		if p, _ := s.places.byID.Peek(id); now.Sub(p.left) <= s.maxWait {
			m.Places = append(m.Places, PlaceMemory{id, p.client, p.arrived, p.left})
		}
	}
	for _, t := range s.waiting {
		m.Places = append(m.Places, PlaceMemory{t.ID, t.Client, t.Arrived, now})
	}
	return m
}

func (s *Scheduler) knownReplicas() []*replica {
	return slices.AppendSeq(slices.Clone(s.replicas), maps.Values(s.inherited))
}

// Recall gives a new scheduler an earlier one's memory.
func (s *Scheduler) Recall(m Memory) {
	s.learner.prefill.recall(m.Prefill)
	s.learner.decode.recall(m.Decode)
	s.learner.costs.Batch = m.Costs.Batch
	s.learner.refit()
	for _, kept := range m.Replicas {
		r := s.inherit(kept.Name)
		r.Replica = kept.Replica
		r.reach = reach{tokens: kept.Reach, hits: kept.Hits, misses: kept.Misses}
		for _, c := range kept.Contexts {
			if c.Turn.ID == 0 {
				r.cache.addAnonymous(c.Size)
			} else {
				r.cache.add(&idleContext{turn: c.Turn, prompt: c.Prompt, size: c.Size, idleSince: c.IdleSince, tenure: c.Tenure})
			}
		}
	}
	for _, p := range m.Places {
		s.places.keep(p.ID, place{client: p.Client, arrived: p.Arrived, left: p.Left})
	}
}

// inherit returns the replica of that name, which may not have been seen to serve yet.
func (s *Scheduler) inherit(name string) *replica {
	if r := s.replicaNamed(name); r != nil {
		return r
	}
	if s.inherited[name] == nil {
		s.inherited[name] = newReplica()
		s.inherited[name].Name = name
	}
	return s.inherited[name]
}

func (f *lineFit) memory() FitMemory { return FitMemory{f.samples, f.weight, f.x, f.y, f.xx, f.xy} }

func (f *lineFit) recall(m FitMemory) {
	*f = lineFit{usualRatio: f.usualRatio, samples: m.Samples, weight: m.Weight, x: m.X, y: m.Y, xx: m.XX, xy: m.XY}
}

// Running lists the turns that run.
func (s *Scheduler) Running() (all []Running) {
	for _, r := range s.knownReplicas() {
		for _, t := range r.running {
			all = append(all, Running{Request: t.Request, Number: t.number, On: r.Name, Decoding: t.progress.decoding, Tenure: t.tenure})
		}
	}
	return all
}

// Adopt gives an earlier daemon's turn its slot and its room, until it Finishes.
func (s *Scheduler) Adopt(running Running, now time.Time) *Turn {
	s.countTime(now)
	t := &Turn{Request: running.Request, Arrived: now, share: &share{weight: 1}, tenure: running.Tenure}
	r := s.inherit(running.On)
	r.start(t, 0, now)
	if running.Decoding {
		r.noteFirstToken(t, now)
	}
	s.running++
	return t
}

// Memory is Scheduler.Memory.
func (q *Queue) Memory() Memory {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.scheduler.Memory(time.Now())
}

// Recall is Scheduler.Recall.
func (q *Queue) Recall(m Memory) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.scheduler.Recall(m)
}

// Running is Scheduler.Running.
func (q *Queue) Running() []Running {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.scheduler.Running()
}

// Adopt returns the ticket of an earlier daemon's turn. The ticket must Leave.
func (q *Queue) Adopt(running Running) *Ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.scheduler.SetReplicas(q.replicas())
	return &Ticket{queue: q, turn: q.scheduler.Adopt(running, time.Now())}
}

// Number is Running.Number, or 0 if the ticket's turn has not come.
func (t *Ticket) Number() int64 {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	if !t.runsLocked() {
		return 0
	}
	return t.turn.number
}

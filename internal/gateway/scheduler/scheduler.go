package scheduler

import (
	"slices"
	"sort"
	"time"
)

// Scheduler decides which of one model's waiting turns start, and on which replica.
// It has no clock and no lock: events go in with their time, and Next gives the decisions.
type Scheduler struct {
	maxWait  time.Duration
	replicas []*replica
	// inherited has what an earlier daemon knew of the engines that have not been seen to serve yet.
	inherited map[string]*replica
	waiting   []*Turn // waiting is ordered by arrival.
	running   int
	starts    int64
	shares    shares
	learner   learner
	express   expressLane
	places    places

	totals Totals
	// counted is the time up to which totals has been summed.
	counted time.Time
}

// New returns a scheduler that has no replicas yet.
func New(maxWait time.Duration) *Scheduler {
	return &Scheduler{maxWait: maxWait, shares: shares{}, learner: newLearner(assumedCosts(maxWait)), express: newExpressLane(), places: newPlaces(), inherited: map[string]*replica{}}
}

// Costs returns what the model's work is thought to cost.
func (s *Scheduler) Costs() Costs { return s.learner.costs }

// Interval is how often Next must be called while turns wait, if no event comes sooner.
func (s *Scheduler) Interval() time.Duration { return s.maxWait / 512 }

// SetReplicas says which engines serve now. Turns that run on one that has gone still have to finish.
func (s *Scheduler) SetReplicas(described []Replica) {
	if slices.EqualFunc(s.replicas, described, func(r *replica, d Replica) bool { return r.Replica == d }) {
		return
	}
	replicas := make([]*replica, len(described))
	for i, d := range described {
		r := s.replicaNamed(d.Name)
		if r == nil {
			r = s.inherit(d.Name)
			delete(s.inherited, d.Name)
		} else if !r.Started.Equal(d.Started) {
			r = newReplica()
		}
		r.describe(d)
		replicas[i] = r
	}
	s.replicas = replicas
}

func (s *Scheduler) replicaNamed(name string) *replica {
	for _, r := range s.replicas {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// Add has a request wait for its turn. One that was cancelled a short while ago gets its old place back.
func (s *Scheduler) Add(request Request, now time.Time) *Turn {
	s.countTime(now)
	t := &Turn{Request: request, Arrived: now}
	t.Weight = max(t.Weight, 1)
	t.Shared = min(t.Shared, t.Prompt)
	s.restorePlace(t, now)
	s.shares.join(t)
	if s.hasCredit(t, now) {
		s.express.lastWanted = now
	}
	i := sort.Search(len(s.waiting), func(i int) bool { return s.waiting[i].Arrived.After(t.Arrived) })
	s.waiting = slices.Insert(s.waiting, i, t)
	return t
}

// Cancel ends the wait of a turn that has not started.
func (s *Scheduler) Cancel(t *Turn, now time.Time) {
	s.countTime(now)
	s.stopWaiting(t)
	s.places.keep(t.ID, place{client: t.Client, arrived: t.Arrived, left: now})
}

func (s *Scheduler) stopWaiting(t *Turn) {
	s.waiting = slices.DeleteFunc(s.waiting, func(other *Turn) bool { return other == t })
	t.share.waiting--
	if len(s.waiting) == 0 {
		clear(s.shares)
	}
}

// Next starts a turn and returns it, or returns nil if none should start now. Call it until then, after every event.
func (s *Scheduler) Next(now time.Time) *Turn {
	s.countTime(now)
	t, r := s.choose(now)
	if t == nil {
		return nil
	}
	// A client is not charged for reading again what the scheduler let be evicted.
	t.charged = s.Costs().Work(t.Prompt, t.Shared, t.Output)
	t.share.charge(t.charged)
	t.found = r.lookup(t)
	t.tenure = t.charged
	if t.home == r && t.found.parent != nil {
		t.tenure += t.found.parent.tenure
	}
	r.start(t, s.Costs().Prefill(t.Prompt, t.found.cached), now)

	s.running++
	s.starts++
	t.number = s.starts
	t.share.lastStart = s.starts
	r.lastStart = s.starts
	if now.Sub(t.Arrived) > s.maxWait {
		s.totals.Late++
	}
	s.stopWaiting(t)
	return t
}

// FirstToken notes that a running turn's answer has begun.
func (s *Scheduler) FirstToken(t *Turn, now time.Time) {
	if !t.progress.decoding {
		t.replica.noteFirstToken(t, now)
	}
}

// Finish ends a running turn, and charges its client the work that it took.
// It returns the engine time, in seconds, that the turn is thought to have taken.
func (s *Scheduler) Finish(t *Turn, u Usage, now time.Time) float64 {
	s.countTime(now)
	r := t.replica
	r.stop(t, now)
	s.running--
	if t.express {
		s.finishExpress(t, now)
	}

	if !u.HasCached {
		u.Cached = min(t.found.cached, u.Prompt)
	}
	if u.Answered && u.Replica == r.Name {
		if u.HasCached {
			r.checkLookup(t, u.Cached)
		}
		s.learner.learn(t, u, r.clock)
		s.countTurn(t, u)
	}
	repeated := max(u.Cached, min(t.Shared, u.Prompt))
	t.share.charge(s.Costs().Work(u.Prompt, repeated, u.Output) + u.FailedWork - t.charged)

	if served := s.replicaNamed(u.Replica); served != nil && u.Prompt > 0 {
		served.keep(t, u.Prompt, now)
	} else {
		r.keep(t, t.found.cached, now) // The engine still has what the turn found there.
	}
	return s.Costs().Work(u.Prompt, u.Cached, u.Output)
}

// Depth returns how many turns run, and how many wait.
func (s *Scheduler) Depth() (running, waiting int) { return s.running, len(s.waiting) }

package scheduler

import "time"

const (
	// margin is the share of maxWait that is left for what cannot be foreseen.
	margin = 1.0 / 16
	// prefillMargin allows for a prompt that takes longer than its estimate.
	prefillMargin = 1.5
	// safeDepth is the share of a cache within which a context is sure to be kept, though the cache's size is learned.
	safeDepth = 0.97
)

// markUrgent marks the turns that must start now to be in time, whatever they evict.
func (s *Scheduler) markUrgent(now time.Time) {
	for _, t := range s.waiting {
		t.urgent = false
	}
	// A flood that cannot be served in time must not hide the others' deadlines.
	s.markDue(now, (*Turn).isOfFewTurns)
	s.markDue(now, (*Turn).isOfFlood)
}

// markDue finds the first turn of a kind that would be late if the engines did anything
// more than the turns before it. It marks that turn and those before it.
func (s *Scheduler) markDue(now time.Time, ofKind func(*Turn) bool) {
	ahead := s.backlog(now)
	for i, t := range s.waiting {
		if !ofKind(t) {
			continue
		}
		if s.slack(t, ahead, now) > 0 {
			ahead += s.Costs().Work(t.Prompt, t.found.cached, t.Output)
			continue
		}
		for _, due := range s.waiting[:i+1] {
			due.urgent = due.urgent || ofKind(due)
		}
		return
	}
}

// endangeredBy returns the oldest warm turn whose context an urgent turn would evict, if the urgent one can
// spare the time. Otherwise a long run of urgent turns would leave every turn that waits behind them cold.
func (s *Scheduler) endangeredBy(urgent *Turn, r *replica, now time.Time) *Turn {
	if urgent.home == r || s.slack(urgent, s.backlog(now), now) <= 0 {
		return nil
	}
	var deepest *Turn
	for _, t := range s.waiting {
		if t.home != r || t.found.parent == nil || t.isOfFlood() {
			continue
		}
		depthAfter := t.found.depth + t.found.size + r.size(urgent.contextTokens())
		isEndangered := float64(depthAfter) > safeDepth*float64(r.reach.tokens)
		if isEndangered && (deepest == nil || t.found.depth > deepest.found.depth) {
			deepest = t
		}
	}
	return deepest
}

// slack is how many seconds a turn can spare if the engines have so much work to do before it.
func (s *Scheduler) slack(t *Turn, ahead float64, now time.Time) float64 {
	untilFirstToken := ahead/float64(len(s.replicas)) + prefillMargin*s.Costs().Prefill(t.Prompt, t.found.cached)
	return (1-margin)*s.maxWait.Seconds() - t.waited(now) - untilFirstToken
}

// backlog is the time that the engines still need for the prompts that they have been sent.
func (s *Scheduler) backlog(now time.Time) float64 {
	var seconds float64
	for _, r := range s.replicas {
		seconds += r.backlog(now)
	}
	return seconds
}

package scheduler

import "time"

// Shorter prompts and answers are mostly overhead, and tell little of what a token costs.
const (
	leastFreshTokens  = 256
	leastOutputTokens = 16
)

// learner fits a model's costs to the times of its turns.
type learner struct {
	costs Costs
	// prefill gives the time of a fresh prompt token from the length of the context before it.
	prefill lineFit
	// decode gives the time of a pass from the length of all contexts in its batch.
	decode lineFit
}

func newLearner(assumed Costs) learner {
	return learner{
		costs:   assumed,
		prefill: lineFit{usualRatio: assumed.Attend / assumed.Prompt},
		decode:  lineFit{usualRatio: assumed.Read / assumed.Step},
	}
}

// decodeClock sums what a replica has done over time. Two readings tell what a turn shared the engine with.
type decodeClock struct {
	at time.Time
	// requests and tokens count the turns that are past their prompts, and their contexts.
	requests, tokens int64
	// requestSeconds and tokenSeconds are those two, summed over time.
	requestSeconds, tokenSeconds float64
	// prefillSeconds is the time that the engine is thought to have spent on prompts.
	prefillSeconds float64
}

func (c *decodeClock) advance(now time.Time) {
	if c.requests > 0 {
		elapsed := now.Sub(c.at).Seconds()
		c.requestSeconds += elapsed * float64(c.requests)
		c.tokenSeconds += elapsed * float64(c.tokens)
	}
	c.at = now
}

// progress is how far a running turn has got.
type progress struct {
	// prefill is how long its prompt is expected to take.
	prefill float64
	// firstInLine says that no other prompt was being read when it started.
	firstInLine bool
	// decoding says that its first token has come. firstToken is the replica's clock at that moment.
	decoding   bool
	firstToken decodeClock
}

// learn takes the times of a turn that was answered. end is its replica's clock.
func (l *learner) learn(t *Turn, u Usage, end decodeClock) {
	if !t.progress.decoding {
		return
	}
	begin := t.progress.firstToken
	fresh := float64(u.Prompt - u.Cached)
	if t.progress.firstInLine && fresh >= leastFreshTokens {
		took := begin.at.Sub(t.started).Seconds()
		// Long prompts count the most, since a short one's time is largely the wait for a pass.
		l.prefill.add(float64(u.Prompt+u.Cached)/2, took/fresh, fresh*fresh)
	}

	elapsed := end.at.Sub(begin.at).Seconds()
	decoding := elapsed - (end.prefillSeconds - begin.prefillSeconds)
	// If prompts took most of the time, what is left says more about their estimate than about the answer.
	if u.Output >= leastOutputTokens && decoding > elapsed/2 {
		passes := float64(u.Output - 1)
		l.decode.add((end.tokenSeconds-begin.tokenSeconds)/elapsed, decoding/passes, passes)
		batch := (end.requestSeconds - begin.requestSeconds) / elapsed
		l.costs.Batch += (batch - l.costs.Batch) / float64(min(l.decode.samples, fitMemory))
	}
	l.refit()
}

// refit replaces the costs by the fits that have enough samples.
func (l *learner) refit() {
	c := &l.costs
	if l.prefill.ready() {
		c.Prompt, c.Attend = l.prefill.line()
	}
	if l.decode.ready() {
		c.Step, c.Read = l.decode.line()
	}
	c.Learned = l.prefill.ready() && l.decode.ready()
}

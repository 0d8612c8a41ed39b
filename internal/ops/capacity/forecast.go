package capacity

import (
	"math"
	"sort"

	"launchpad/internal/gateway/scheduler"
)

// mostConversations bounds a forecast for one replica.
const mostConversations = 2000

// forecast is a queueing model of one replica. Each conversation pauses, sends a turn, and waits for
// the answer. The more there are, the sooner a paused one is evicted, and the more its next turn costs.
type forecast struct {
	// running is how many turns the engine can have at once, and cached how many contexts its caches hold.
	running int
	cached  float64
	pauses  *histogram

	// These are the seconds of engine time for an average turn: to read its new tokens, to read
	// the rest again after an eviction, and to write its answer. All running turns share stepTime.
	readTime, rereadTime, answerTime, stepTime float64
	// leastMisses is the share of turns that miss the cache even when it has room.
	leastMisses float64
}

// newForecast combines what the turns were like, what work costs, and what a replica holds.
func newForecast(seen *tally, costs scheduler.Costs, size replicaSize) forecast {
	s := &seen.Shape
	context := max((s.Prompt+s.Output)/s.Turns, 1)
	return forecast{
		running:     int(max(min(size.slots, size.gpuTokens/context, mostConversations), 1)),
		cached:      max(min(size.gpuContexts, size.gpuTokens/context), size.allTokens/context),
		pauses:      &s.Pauses,
		readTime:    (s.New*costs.Prompt + s.NewPairs*costs.Attend) / s.Turns,
		rereadTime:  ((s.Prompt-s.New)*costs.Prompt + (s.PromptPairs-s.NewPairs)*costs.Attend) / s.Turns,
		answerTime:  s.ContextRead * costs.Read / s.Turns,
		stepTime:    s.Output * costs.Step / s.Turns,
		leastMisses: float64(seen.ReadsWithRoom.Lost) / float64(max(seen.ReadsWithRoom.Reusable, 1)),
	}
}

// carried returns the most conversations for which nine turns in ten start on time.
func (f forecast) carried() int {
	return sort.Search(mostConversations, func(fewer int) bool { return f.lateShare(fewer+1) > LateShare })
}

// lateShare returns the share of turns that start late with so many conversations.
func (f forecast) lateShare(conversations int) float64 {
	// Misses slow the turns, and slow turns hold more of the cache, so the two are worked out in turn until they settle.
	const enoughPasses = 40
	misses := f.leastMisses
	var q queue
	for range enoughPasses {
		q = f.queue(conversations, misses)
		more := f.missShare(conversations, q)
		if more < misses+1e-4 {
			break
		}
		misses = more
	}
	behindTurns := f.lateBehindTurns(q, misses)
	return behindTurns + (1-behindTurns)*f.lateBehindPrompts(q, misses)
}

// queue is the steady state of some conversations.
type queue struct {
	// found[k] is the chance that a new turn finds k others at the engine or waiting for it.
	found []float64
	// turnRate is in turns a second, and present is the mean number that run or wait.
	turnRate, present float64
}

// endRate is how many turns end each second while so many run or wait.
func (f forecast) endRate(present int, misses float64) float64 {
	const leastTime = 1e-6
	running := float64(min(present, f.running))
	return running / max(f.stepTime+running*(f.readTime+misses*f.rereadTime+f.answerTime), leastTime)
}

// queue solves the birth-and-death chain of the number of turns that run or wait.
func (f forecast) queue(conversations int, misses float64) queue {
	pause := f.pauses.meanUpTo(AtWork.Seconds())
	sendRate := func(present int) float64 { return float64(conversations-present) / pause }
	// The weights are logarithms, since the products would overflow.
	weights := make([]float64, conversations+1)
	heaviest := 0.0
	for k := 1; k <= conversations; k++ {
		weights[k] = weights[k-1] + math.Log(sendRate(k-1)/f.endRate(k, misses))
		heaviest = max(heaviest, weights[k])
	}
	q := queue{found: make([]float64, len(weights))}
	total := 0.0
	for k, logWeight := range weights {
		weight := math.Exp(logWeight - heaviest)
		total += weight
		q.found[k] = weight * sendRate(k)
		q.turnRate += q.found[k]
		q.present += weight * float64(k)
	}
	for k := range q.found {
		q.found[k] /= q.turnRate
	}
	q.turnRate /= total
	q.present /= total
	return q
}

// missShare returns the share of turns whose context was evicted. A cache that evicts the least
// recently used keeps each idle context for about the same time: that at which they fill it.
func (f forecast) missShare(conversations int, q queue) float64 {
	if float64(conversations) <= f.cached {
		return 0
	}
	keptSeconds := sort.Search(int(AtWork.Seconds()), func(seconds int) bool {
		return q.present+q.turnRate*f.pauses.meanUpTo(float64(seconds)) >= f.cached
	})
	return f.pauses.shareOver(float64(keptSeconds))
}

// lateBehindTurns returns the share of turns that find the engine full, and see too few others end in time.
func (f forecast) lateBehindTurns(q queue, misses float64) float64 {
	// The number that end in time has a Poisson distribution.
	expected := f.endRate(f.running, misses) * max(StartWithin.Seconds()-f.readTime, 1e-3)
	late, tooFew := 0.0, 0.0
	for ends := 0; f.running+ends < len(q.found); ends++ {
		logFactorial, _ := math.Lgamma(float64(ends + 1))
		tooFew += math.Exp(float64(ends)*math.Log(expected) - expected - logFactorial)
		late += q.found[f.running+ends] * tooFew
	}
	return late
}

// lateBehindPrompts returns the share of turns that are late because of the time that it takes to
// read prompts, their own and those ahead of them. An engine reads prompts one after another.
func (f forecast) lateBehindPrompts(q queue, misses float64) float64 {
	rereading := q.turnRate * misses * f.rereadTime
	idle := max(1-rereading-q.turnRate*f.readTime, 0)
	overTime := func(each float64) float64 { return math.Exp(-idle * StartWithin.Seconds() / max(each, 1e-9)) }
	meetsReread := min(misses+(1-misses)*rereading, 1)
	return meetsReread*overTime(f.readTime+f.rereadTime) + (1-meetsReread)*overTime(f.readTime)
}

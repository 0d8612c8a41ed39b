package capacity

import (
	"maps"
	"time"

	"launchpad/internal/gateway/scheduler"
)

// watch is what is known of one model's last few minutes. Monitor.mu guards it.
type watch struct {
	// lastTurn has the time of the last turn of each developer at work.
	lastTurn      map[developer]time.Time
	lastBenchTurn time.Time
	// contexts has the last turn of each active conversation, by its ID.
	contexts map[uint64]answeredContext

	// load is as of the last sample, and pending is the turns since.
	load    scheduler.Snapshot
	pending tally
	// slices has the last AtWork's tallies, by the Unix time at which each begins.
	slices map[int64]*tally
	// total is everything since the daemon started.
	total tally

	// These are the last times at which a turn started late, one waited, and several ran or waited at once.
	lastLate, lastWait, lastShared time.Time
}

type developer struct{ client, name string }

type answeredContext struct {
	tokens int64
	ended  time.Time
}

// mostContexts bounds the conversations that are counted from their turns.
const mostContexts = 4096

// sliceLength is the grain of the last few minutes.
const sliceLength = 5 * time.Second

func newWatch() *watch {
	return &watch{lastTurn: map[developer]time.Time{}, contexts: map[uint64]answeredContext{}, slices: map[int64]*tally{}}
}

// developers counts those at work. One whose turn is long in coming has ended none lately, but the scheduler knows their client.
func (w *watch) developers(load *scheduler.Snapshot, now time.Time) int {
	if w.hasBench(load, now) {
		return len(w.lastTurn)
	}
	return max(len(w.lastTurn), load.Clients)
}

// workingSet counts the active conversations and their tokens. The scheduler knows of those whose turn is long
// in coming. But it follows no idle one that is short, or at an engine that does not tell its cache's size.
func (w *watch) workingSet(load *scheduler.Snapshot) (conversations int, tokens int64) {
	for _, context := range w.contexts {
		tokens += context.tokens
	}
	return max(len(w.contexts), load.Conversations), max(tokens, load.WorkingSet)
}

// hasBench reports whether a load may still count a benchmark's conversations.
func (w *watch) hasBench(load *scheduler.Snapshot, now time.Time) bool {
	return now.Sub(w.lastBenchTurn) <= load.MaxWait+SampleEvery
}

func (w *watch) addTurn(turn Turn, now time.Time) {
	w.lastTurn[developer{turn.Client, turn.Developer}] = now
	w.pending.merge(turn.tally(w.developers(&w.load, now), &w.load))
	if turn.Start > StartWithin {
		w.lastLate = now
	}
	if turn.Answered {
		delete(w.contexts, turn.Continues)
	}
	if turn.Answered && turn.ID != 0 && len(w.contexts) < mostContexts {
		w.contexts[turn.ID] = answeredContext{tokens: turn.Prompt, ended: now}
	}
}

// sample returns what the model did since the last sample, or nil if no developer is at work.
func (w *watch) sample(model Model, now time.Time) *tally {
	w.load = model.Load
	maps.DeleteFunc(w.lastTurn, func(_ developer, last time.Time) bool { return now.Sub(last) > AtWork })
	maps.DeleteFunc(w.contexts, func(_ uint64, c answeredContext) bool { return now.Sub(c.ended) > w.load.MaxWait })
	maps.DeleteFunc(w.slices, func(start int64, _ *tally) bool { return now.Sub(time.Unix(start, 0)).Abs() > AtWork })
	waiting := len(model.waiting())
	if model.Load.Running+waiting > 1 {
		w.lastShared = now
	}
	developers := w.developers(&w.load, now)
	if developers == 0 && waiting == 0 {
		return nil
	}

	counted := w.pending
	w.pending = tally{}
	counted.PeakDevelopers = developers
	counted.DeveloperTime = float64(developers) * SampleEvery.Seconds()
	if !w.hasBench(&w.load, now) {
		counted.PeakConversations, counted.PeakWorkingSet = w.workingSet(&w.load)
	}
	if waiting > 0 {
		w.lastWait = now
		counted.Saturated = SampleEvery.Seconds()
	}
	if w.overload(model, now) != "" {
		counted.Overloaded = SampleEvery.Seconds()
	}
	start := now.Truncate(sliceLength).Unix()
	if w.slices[start] == nil {
		w.slices[start] = &tally{}
	}
	w.slices[start].merge(&counted)
	w.total.merge(&counted)
	return &counted
}

// recent sums a length of time up to now, of at most AtWork.
func (w *watch) recent(length time.Duration, now time.Time) (sum tally) {
	for start, slice := range w.slices {
		if now.Sub(time.Unix(start, 0)) <= length {
			sum.merge(slice)
		}
	}
	return sum
}

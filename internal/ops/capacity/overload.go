package capacity

import (
	"fmt"
	"time"

	"launchpad/internal/base/words"
)

const (
	// calmAfter is how soon after the last sign of it an overload is over.
	calmAfter = time.Minute
	// fewestLate keeps one long prompt, and a turn behind it, from counting as an overload.
	fewestLate = 3
	// mostSaturated is the share of calmAfter for which turns may wait.
	mostSaturated = 0.75
)

// overload says how a model is overloaded, to complete a sentence. It is empty if it is not.
// Turns that are slow with the engine to themselves are no overload.
func (w *watch) overload(model Model, now time.Time) string {
	var stillWaiting int64
	for _, waiter := range model.waiting() {
		if now.Sub(waiter.Since) > StartWithin {
			stillWaiting++
		}
	}
	lateAndShared := now.Sub(w.lastLate) <= calmAfter && now.Sub(w.lastShared) <= calmAfter
	if stillWaiting > 0 || lateAndShared {
		recent := w.recent(AtWork, now)
		late := recent.Late + stillWaiting
		turns := recent.Starts.count() + stillWaiting
		if late >= fewestLate && TooManyLate(late, turns) {
			return fmt.Sprintf("%s of %s in the last 5 minutes took over 10 s to start", words.Count(late), words.Plural(turns, "turn"))
		}
	}
	if now.Sub(w.lastWait) <= calmAfter && w.recent(calmAfter, now).Saturated > mostSaturated*calmAfter.Seconds() {
		return "turns have had to wait for most of the last minute"
	}
	return ""
}

// Overload is a model that has more work than it can start in time.
type Overload struct {
	Model string
	// How completes the sentence "It is overloaded:".
	How string
	// Advice is nil while there is too little data.
	Advice *Advice
}

// Overloads lists the models that are overloaded.
func (m *Monitor) Overloads(now time.Time) (overloads []Overload) {
	for _, model := range m.models() {
		m.mu.Lock()
		how := m.watchLocked(model.Status.Name).overload(model, now)
		m.mu.Unlock()
		if how != "" {
			overloads = append(overloads, Overload{Model: model.Status.Name, How: how, Advice: m.evidence(model, now).headroom().Advice})
		}
	}
	return overloads
}

package quota

import "time"

// LimitEvent is a limit of an hour or longer that was set, used or run into.
type LimitEvent struct {
	LimitStatus
	// Refused says that it had too little left for an ordinary request. One that was merely too large does not count.
	Refused bool
}

// noteLocked records a counter, as it is now, for TakeEvents.
func (e *Enforcer) noteLocked(c *counter) {
	if c.paces() {
		return
	}
	_, noted := e.notes[c]
	e.notes[c] = *c
	if !noted {
		select {
		case e.noted <- struct{}{}:
		default:
		}
	}
}

// HasEvents receives when TakeEvents may have something. There can be one reader.
func (e *Enforcer) HasEvents() <-chan struct{} { return e.noted }

// TakeEvents returns what has happened since it was last called. The first call has every limit.
func (e *Enforcer) TakeEvents(now time.Time) []LimitEvent {
	e.mu.Lock()
	notes := e.notes
	e.notes = map[*counter]counter{}
	enforced := !e.unenforced
	e.mu.Unlock()
	events := make([]LimitEvent, 0, len(notes))
	for _, n := range notes {
		events = append(events, LimitEvent{n.explainedStatus(enforced, now), n.refusesOrdinary(now)})
	}
	return events
}

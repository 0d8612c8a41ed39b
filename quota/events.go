package quota

import "time"

// LimitEvent is a limit of an hour or longer that was set, used or run into.
type LimitEvent struct {
	LimitStatus
	// Refused says that it had too little left for a request. A hard cap is seldom used up to the last token.
	Refused bool
}

// note is a counter as it was when something happened to it.
type note struct {
	counter
	refused bool
}

// noteLocked records a counter for TakeEvents. A refusal stays on record until it is taken or its period ends.
func (e *Enforcer) noteLocked(c *counter, refused bool) {
	if c.paces() {
		return
	}
	previous, noted := e.notes[c]
	e.notes[c] = note{*c, refused || previous.refused && previous.end.Equal(c.end)}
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
	e.notes = map[*counter]note{}
	e.mu.Unlock()
	events := make([]LimitEvent, 0, len(notes))
	for _, n := range notes {
		events = append(events, LimitEvent{n.status(now), n.refused})
	}
	return events
}

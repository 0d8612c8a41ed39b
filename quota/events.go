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

func (k *Enforcer) noteLocked(c *counter, refused bool) {
	if c.paces() {
		return
	}
	earlier, noted := k.notes[c]
	k.notes[c] = note{*c, refused || earlier.refused && earlier.end.Equal(c.end)}
	if !noted {
		select {
		case k.noted <- struct{}{}:
		default:
		}
	}
}

// HasEvents receives when TakeEvents may have something. There can be one reader.
func (k *Enforcer) HasEvents() <-chan struct{} { return k.noted }

// TakeEvents returns what has happened since it was last called. The first call has every limit.
func (k *Enforcer) TakeEvents(now time.Time) []LimitEvent {
	k.mu.Lock()
	notes := k.notes
	k.notes = map[*counter]note{}
	k.mu.Unlock()
	news := make([]LimitEvent, 0, len(notes))
	for _, n := range notes {
		news = append(news, LimitEvent{n.standing(now), n.refused})
	}
	return news
}

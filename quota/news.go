package quota

import "time"

// News is a limit of an hour or longer that was set, used or run into.
type News struct {
	Standing
	// Refused says that it had too little left for a request. A hard cap is seldom used up to the last token.
	Refused bool
}

// note is a counter as it was when something happened to it.
type note struct {
	counter
	refused bool
}

func (k *Keeper) noteLocked(c *counter, refused bool) {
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

// HasNews receives when TakeNews may have something. There can be one reader.
func (k *Keeper) HasNews() <-chan struct{} { return k.noted }

// TakeNews returns what has happened since it was last called. The first call has every limit.
func (k *Keeper) TakeNews(now time.Time) []News {
	k.mu.Lock()
	notes := k.notes
	k.notes = map[*counter]note{}
	k.mu.Unlock()
	news := make([]News, 0, len(notes))
	for _, n := range notes {
		news = append(news, News{n.standing(now), n.refused})
	}
	return news
}

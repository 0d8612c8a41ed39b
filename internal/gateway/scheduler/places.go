package scheduler

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// The bounds on the places that are kept. They match the number of requests that
// can wait, so that one client cannot push out the places of the others.
const (
	placesKept       = maxQueueBytes / minRequestBytes
	clientPlacesKept = maxClientBytes / minRequestBytes
)

// A place is a wait that was broken off.
type place struct {
	client        string
	arrived, left time.Time
}

// places holds the waits that ended before their turn came, for the requests' retries.
type places struct {
	// byID is by the request's ID, and has first the place that was left first.
	byID *simplelru.LRU[uint64, place]
	// counts is by client.
	counts map[string]int
}

func newPlaces() places {
	counts := map[string]int{}
	uncount := func(_ uint64, gone place) {
		counts[gone.client]--
		if counts[gone.client] == 0 {
			delete(counts, gone.client)
		}
	}
	byID, _ := simplelru.NewLRU(placesKept, uncount) // It fails only on a size below 1.
	return places{byID: byID, counts: counts}
}

// keep records a request's place, unless its client has too many.
func (all places) keep(id uint64, p place) {
	all.byID.Remove(id)
	if all.counts[p.client] < clientPlacesKept {
		all.counts[p.client]++
		all.byID.Add(id, p)
	}
}

// expire forgets the places that were left before a time.
func (all places) expire(before time.Time) {
	for {
		_, oldest, found := all.byID.GetOldest()
		if !found || !oldest.left.Before(before) {
			return
		}
		all.byID.RemoveOldest()
	}
}

// restorePlace gives a turn the place that its request left within maxWait, if any. A client's places count as turns
// that wait. Otherwise it could leave a great many to grow old, and send them back a few at a time ahead of everyone.
func (s *Scheduler) restorePlace(t *Turn, now time.Time) {
	s.places.expire(now.Add(-s.maxWait))
	old, found := s.places.byID.Peek(t.ID)
	if !found {
		return
	}
	t.Arrived = old.arrived
	t.oneOfManyRetries = s.places.counts[t.Client]+s.shares.waiting(t.Client) > ordinaryTurns
	s.places.byID.Remove(t.ID)
}

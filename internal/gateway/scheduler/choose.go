package scheduler

import (
	"cmp"
	"slices"
	"time"
)

// smallPrompt is the fraction of a cache below which a prompt evicts too little to be worth a wait.
const smallPrompt = 1.0 / 128

// choose returns the turn to start now and its replica, or nil.
func (s *Scheduler) choose(now time.Time) (*Turn, *replica) {
	if len(s.waiting) == 0 || !slices.ContainsFunc(s.replicas, (*replica).hasSlot) {
		return nil, nil
	}
	if t, r := s.chooseExpress(now); t != nil {
		return t, r
	}
	if s.keepsSpareSlot(now) {
		return nil, nil
	}
	view := s.survey(now)
	s.markUrgent(now)
	flooder := s.markCrowdedOut(view)
	s.rotate(view, flooder, now)
	slices.SortFunc(view.rooms, compareRooms)
	for _, room := range view.rooms {
		// A turn that does not fit yet keeps those behind it waiting, or a long prompt would never find room.
		if t := s.firstFor(room, view, now); t != nil && room.canRun(t) {
			return t, room.replica
		}
	}
	return nil, nil
}

// compareRooms puts first the replica that is least full. Equals take turns.
func compareRooms(a, b *room) int {
	return cmp.Or(cmp.Compare(a.fullness(), b.fullness()), cmp.Compare(a.lastStart, b.lastStart))
}

// firstFor returns the first of the turns that a replica would take, or nil.
func (s *Scheduler) firstFor(room *room, view survey, now time.Time) *Turn {
	// Each of these is the first of its kind. A returning turn is warm, and the only one of its client that waits.
	var urgent, returning, cold, other *Turn
	for _, t := range s.waiting {
		atHome := t.home == room.replica
		small := float64(t.Prompt) < smallPrompt*float64(room.Cache) && view.isOrdinary(t)
		switch {
		case !atHome && s.staysHome(t, now):
		case t.urgent && !t.isOfFlood():
			// A warm turn goes first, because reading a cold one could evict it.
			if urgent == nil || atHome && urgent.home != room.replica {
				urgent = t
			}
		case t.urgent || small || room.Cache == 0:
			other = needier(other, t)
		case atHome && t.share.waiting == 1 && !t.isOfFlood():
			returning = longerWaiting(returning, t, now)
		case atHome:
			other = needier(other, t)
		default:
			cold = needier(cold, t)
		}
	}
	if urgent != nil {
		return cmp.Or(s.endangeredBy(urgent, room.replica, now), urgent)
	}
	if cold != nil && room.admits(cold) {
		other = needier(other, cold)
	}
	return needier(other, returning)
}

// staysHome reports whether a turn should wait for the replica that has its context, and not be read again on another.
func (s *Scheduler) staysHome(t *Turn, now time.Time) bool {
	switch {
	case t.home == nil:
		return false
	case t.home.canRun(t):
		return true
	}
	return t.home.Cache > 0 && t.waited(now) < s.Costs().Prefill(t.found.cached, 0)
}

// needier returns the turn whose client has had less, or the older turn of one client. Either may be nil.
func needier(a, b *Turn) *Turn {
	switch {
	case a == nil || b == nil:
		return cmp.Or(a, b)
	case a.share == b.share && b.Arrived.Before(a.Arrived):
		return b
	case b.share.goesBefore(a.share):
		return b
	}
	return a
}

// longerWaiting returns the turn that has waited longer for its weight. Warm
// turns go in this order, because the one that waited longest is the next to be evicted.
func longerWaiting(a, b *Turn, now time.Time) *Turn {
	if a == nil || b.waited(now)*b.share.weight > a.waited(now)*a.share.weight {
		return b
	}
	return a
}

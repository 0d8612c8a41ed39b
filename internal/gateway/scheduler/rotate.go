package scheduler

import (
	"cmp"
	"slices"
	"time"
)

const (
	// notice is how long before a cold turn is due, as a share of maxWait, room is made for it.
	notice = 1.0 / 16
	// rereadWeight is how many seconds of work a conversation is let off for each that it would take to read again.
	rereadWeight = 6
)

// A member is a conversation that has a place in a cache.
type member struct {
	size int64
	// had is the work that its client has had, less an allowance for a context that is dear to read again.
	had float64
	// next is its waiting turn, if any.
	next *Turn
}

// rotate makes room for the cold turns that will soon be due. It takes it from the conversations that have had the
// most, by holding back their next turns, so that theirs become the oldest contexts and the engine evicts them.
func (s *Scheduler) rotate(view survey, now time.Time) {
	short := s.roomNeededSoon(now)
	if short == 0 {
		return
	}
	var members []member
	add := func(client string, size int64, tenure float64, next *Turn) {
		had := s.shares.served(client) - rereadWeight*s.Costs().Prefill(size, 0)
		if view.holdings[client].contexts > ordinaryTurns {
			had += tenure // This tells one client's conversations apart.
		}
		members = append(members, member{size: size, had: had, next: next})
		short += size
	}
	for _, room := range view.rooms {
		if room.Cache == 0 {
			return
		}
		short -= room.admissible()
		for _, t := range room.running {
			add(t.Client, room.size(t.contextTokens()), t.tenure, nil)
		}
		for _, c := range room.admitted {
			add(c.turn.Client, c.size, c.tenure, c.next)
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(b.had, a.had) })
	for _, m := range members {
		if short <= 0 {
			return
		}
		short -= m.size
		if m.next != nil && !m.next.urgent {
			m.next.rotated = true
			m.next.home = nil
			m.next.found = lookup{}
		}
	}
}

// roomNeededSoon is the size of the cold turns that are urgent, or that will be due within the notice.
func (s *Scheduler) roomNeededSoon(now time.Time) int64 {
	var needed, sum int64
	ahead := s.backlog(now)
	for _, t := range s.waiting {
		if t.home != nil {
			continue
		}
		size := s.replicas[0].size(t.contextTokens())
		if t.urgent {
			needed += size
			continue
		}
		sum += size
		if s.slack(t, ahead, now) <= notice*s.maxWait.Seconds() {
			needed += sum
			sum = 0
		}
		ahead += s.Costs().Prefill(t.Prompt, 0)
	}
	return needed
}

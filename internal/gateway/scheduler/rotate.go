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
	// ofFlood says that its client has very many conversations.
	ofFlood bool
	// next is its waiting turn, if any.
	next *Turn
}

// rotate makes room for the cold turns that will soon be due. It takes it from the conversations that have had the
// most, by holding back their next turns, so that theirs become the oldest contexts and the engine evicts them.
// The flooder, if there is one, goes first. A flood's turns get their room only from floods.
func (s *Scheduler) rotate(view survey, flooder string, now time.Time) {
	forOrdinary := s.roomNeededSoon(now, (*Turn).isOfFewTurns)
	forFloods := s.roomNeededSoon(now, (*Turn).isOfFlood)
	if forOrdinary+forFloods == 0 || slices.ContainsFunc(s.replicas, func(r *replica) bool { return r.Cache == 0 }) {
		return
	}
	members := s.members(view, flooder)
	var free int64
	for _, r := range s.replicas {
		free += r.admissible()
	}
	for _, m := range members {
		free -= m.size
	}
	for _, m := range members {
		needed := forOrdinary
		if m.ofFlood {
			needed += forFloods
		}
		if needed == 0 || free >= needed {
			continue
		}
		free += m.size
		if m.next != nil && !m.next.urgent {
			m.next.rotated = true
			m.next.home = nil
			m.next.found = lookup{}
		}
	}
}

// members lists the conversations in the caches, in the order in which they give up their places.
func (s *Scheduler) members(view survey, flooder string) []member {
	var flooders, others []member
	add := func(client string, size int64, tenure float64, next *Turn) {
		m := member{size: size, next: next}
		m.had = s.shares.served(client) - rereadWeight*s.Costs().Prefill(size, 0)
		m.ofFlood = view.holdings[client].contexts > ordinaryTurns || s.shares.waiting(client) > ordinaryTurns
		if m.ofFlood {
			m.had += tenure // This tells one client's conversations apart.
		}
		if client == flooder {
			flooders = append(flooders, m)
		} else {
			others = append(others, m)
		}
	}
	for _, room := range view.rooms {
		for _, t := range room.running {
			add(t.Client, room.size(t.contextTokens()), t.tenure, nil)
		}
		for _, c := range room.admitted {
			add(c.turn.Client, c.size, c.tenure, c.next)
		}
	}
	mostFirst := func(a, b member) int { return cmp.Compare(b.had, a.had) }
	slices.SortFunc(flooders, mostFirst)
	slices.SortFunc(others, mostFirst)
	return append(flooders, others...)
}

// roomNeededSoon is the size of the cold turns of a kind that are urgent, or that will be due within the notice.
func (s *Scheduler) roomNeededSoon(now time.Time, ofKind func(*Turn) bool) int64 {
	// before is the size of the turns that are not due themselves, but that would have to go before a later one that is.
	var needed, before int64
	ahead := s.backlog(now)
	for _, t := range s.waiting {
		if t.home != nil || !ofKind(t) {
			continue
		}
		size := s.replicas[0].size(t.contextTokens())
		if t.urgent {
			needed += size
			continue
		}
		before += size
		if s.slack(t, ahead, now) <= notice*s.maxWait.Seconds() {
			needed += before
			before = 0
		}
		ahead += s.Costs().Prefill(t.Prompt, 0)
	}
	return needed
}

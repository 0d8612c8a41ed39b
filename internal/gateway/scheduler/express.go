package scheduler

import (
	"maps"
	"slices"
	"time"
)

const (
	// expressShare is how much of one slot's time a client's brief turns may have ahead of others.
	expressShare = 0.25
	// laneShare is how much of all the slots' time every client's brief turns may have ahead of others.
	laneShare = 0.5
	// slotsForSpare is the fewest slots of which one is kept free for brief turns.
	slotsForSpare = 4
	// spareTime is the share of maxWait for which it is kept after the last of them.
	spareTime = 1.0 / 4
)

// expressLane starts brief turns ahead of all others. Any client can call its work brief,
// so the lane is rationed by the time for which such turns really hold their slots.
type expressLane struct {
	// running holds the clients that have a turn in the lane. Each may have one.
	running map[string]bool
	// Time in the lane is a debt, which is paid off as time passes. These say when each client's will be, and all of theirs.
	clientPaid map[string]time.Time
	allPaid    time.Time
	// lastWanted is when a turn last came that might use the lane.
	lastWanted time.Time
}

func newExpressLane() expressLane {
	return expressLane{running: map[string]bool{}, clientPaid: map[string]time.Time{}}
}

// hasCredit reports whether a turn is brief, and the debts that it would add to will be paid off within maxWait.
func (s *Scheduler) hasCredit(t *Turn, now time.Time) bool {
	return t.Brief && s.express.clientPaid[t.Client].Sub(now) < s.maxWait && s.express.allPaid.Sub(now) < s.maxWait
}

// chooseExpress returns the oldest turn that may use the lane, and the replica that would begin it soonest, or nil.
func (s *Scheduler) chooseExpress(now time.Time) (*Turn, *replica) {
	i := slices.IndexFunc(s.waiting, func(t *Turn) bool { return s.hasCredit(t, now) && !s.express.running[t.Client] })
	if i < 0 {
		return nil, nil
	}
	t := s.waiting[i]
	var best *replica
	for _, r := range s.replicas {
		if r.canRun(t) && (best == nil || r.backlog(now) < best.backlog(now)) {
			best = r
		}
	}
	if best == nil {
		return nil, nil
	}
	t.express = true
	s.express.running[t.Client] = true
	return t, best
}

// keepsSpareSlot reports whether the only free slot is kept for brief turns.
func (s *Scheduler) keepsSpareSlot(now time.Time) bool {
	if now.Sub(s.express.lastWanted).Seconds() > spareTime*s.maxWait.Seconds() {
		return false
	}
	all, free := s.countSlots()
	return all >= slotsForSpare && free == 1
}

func (s *Scheduler) countSlots() (all, free int) {
	for _, r := range s.replicas {
		all += r.Slots
		free += max(0, r.Slots-len(r.running))
	}
	return all, free
}

// finishExpress adds the time that a turn had in the lane to the debts.
func (s *Scheduler) finishExpress(t *Turn, now time.Time) {
	lane := &s.express
	delete(lane.running, t.Client)
	maps.DeleteFunc(lane.clientPaid, func(_ string, paid time.Time) bool { return paid.Before(now) })

	held := now.Sub(t.started).Seconds()
	slots, _ := s.countSlots()
	lane.clientPaid[t.Client] = later(lane.clientPaid[t.Client], now).Add(duration(held / expressShare))
	// One long turn is its own client's debt. It must not close the lane to the others.
	shared := min(held, expressShare*expressShare*s.maxWait.Seconds())
	lane.allPaid = later(lane.allPaid, now).Add(duration(shared / (laneShare * float64(max(slots, 1)))))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

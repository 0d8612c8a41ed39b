package quota

import (
	"math"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/exact"
	"launchpad/meter"
)

// LimitStatus is where one limit stands. It has a Raise only while that lasts.
type LimitStatus struct {
	Owner
	Limit
	Used      decimal.Decimal `json:"used"`
	Held      decimal.Decimal `json:"held"` // set aside for requests in flight
	Remaining decimal.Decimal `json:"remaining"`
	ResetsAt  time.Time       `json:"resets_at,omitzero"`
}

func (c *counter) standing(now time.Time) LimitStatus {
	s := LimitStatus{c.owner, c.Limit, c.used.Decimal(), c.held.Decimal(), c.remaining(now).Decimal(), c.end}
	if !c.raisedAt(now) {
		s.Raise = nil
	}
	return s
}

func (c *counter) remaining(now time.Time) exact.Number {
	return exact.Max(c.amount(now).Sub(c.used).Sub(c.held), exact.Number{})
}

// Share is part as a fraction of whole, for drawing and sorting. Nothing is left of a whole of 0.
func Share(part, whole decimal.Decimal) float64 {
	if !whole.IsPositive() {
		return 1
	}
	return math.Round(exact.Of(part).Roughly()/exact.Of(whole).Roughly()*1e12) / 1e12
}

// Statuses returns where each of the owners' limits stands.
func (k *Enforcer) Statuses(now time.Time, owners ...Owner) ([]LimitStatus, error) {
	standings := make([]LimitStatus, 0, len(owners))
	for _, owner := range owners {
		if err := k.appendStandings(&standings, owner, now); err != nil {
			return nil, err
		}
	}
	return standings, nil
}

// appendStandings locks for one owner at a time, so that a long list holds no request up.
func (k *Enforcer) appendStandings(to *[]LimitStatus, owner Owner, now time.Time) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	now = k.tickLocked(now)
	for _, c := range k.counters[owner.key()] {
		if err := k.advanceLocked(c, now); err != nil {
			return err
		}
		*to = append(*to, c.standing(now))
	}
	return nil
}

// Binding returns the limits that a caller with these labels can run into, on the targets that it reaches.
func (k *Enforcer) Binding(labels *meter.Labels, reaches func(Target) bool, now time.Time) ([]LimitStatus, error) {
	owners := make([]Owner, len(Scopes))
	for i, scope := range Scopes {
		owners[i] = scope.owner(labels)
	}
	all, err := k.Statuses(now, owners...)
	binding := []LimitStatus{}
	for _, s := range all {
		if reaches(s.Target) {
			binding = append(binding, s)
		}
	}
	return binding, err
}

// Headroom is what a request's limits leave.
type Headroom struct {
	Unenforced bool
	// Tightest has the blocking limit with the least left, of each dimension that has a window.
	Tightest []LimitStatus
	// Passed is a warning limit that is used up, if there is one.
	Passed *LimitStatus
}

// Headroom reads the limits that apply to a request.
func (k *Enforcer) Headroom(labels *meter.Labels, now time.Time) (room Headroom) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if room.Unenforced = k.policy.Unenforced; room.Unenforced {
		return room
	}
	now = k.tickLocked(now)
	for _, c := range k.applyingLocked(labels) {
		if k.advanceLocked(c, now) != nil {
			continue // the request itself is refused for this
		}
		if c.Action == Block && c.Window != "" {
			room.consider(c.standing(now))
		} else if c.Action == Warn && c.passed(now) {
			room.Passed = new(c.standing(now))
		}
	}
	return room
}

func (c *counter) passed(now time.Time) bool {
	if c.Dimension == Concurrency {
		return c.held.Above(c.amount(now))
	}
	return !c.amount(now).Above(c.used)
}

func (room *Headroom) consider(s LimitStatus) {
	for i, t := range room.Tightest {
		if t.Dimension == s.Dimension {
			if order := s.Remaining.Cmp(t.Remaining); order < 0 || order == 0 && s.ResetsAt.After(t.ResetsAt) {
				room.Tightest[i] = s
			}
			return
		}
	}
	room.Tightest = append(room.Tightest, s)
}

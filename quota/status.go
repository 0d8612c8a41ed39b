package quota

import (
	"cmp"
	"math"
	"time"

	"github.com/shopspring/decimal"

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
	// RunsOutAt, State and Reason are set by Statuses and TakeEvents.
	RunsOutAt time.Time `json:"runs_out_at,omitzero" required:"false" doc:"When it would be spent at its pace in this period, if that is before it resets."`
	State     State     `json:"state,omitempty" enum:"ok,warning,reached" doc:"reached while the limit refuses requests."`
	Reason    string    `json:"reason,omitempty" doc:"Why it is in that state, or that it refused a request which was too large."`

	// refusedOversized is true if the Reason tells of a request that was too large.
	refusedOversized bool
}

func (c *counter) status(now time.Time) LimitStatus {
	s := LimitStatus{Owner: c.owner, Limit: c.Limit, Used: c.used, Held: c.held, Remaining: c.remaining(now), ResetsAt: c.end}
	s.Raise = c.Raise.At(now)
	return s
}

// Fullness is the share of the limit that is used. A concurrency limit counts the requests in flight.
func (s *LimitStatus) Fullness(now time.Time) float64 {
	if s.Dimension == Concurrency {
		return Share(s.Held, s.AmountAt(now))
	}
	return Share(s.Used, s.AmountAt(now))
}

// MostUrgentFirst orders limits by their states. Within a state, one that has refused a request comes first, and then the fullest.
func MostUrgentFirst(a, b *LimitStatus, now time.Time) int {
	if order := cmp.Compare(b.State.Urgency(), a.State.Urgency()); order != 0 {
		return order
	}
	switch {
	case a.refusedOversized && !b.refusedOversized:
		return -1
	case b.refusedOversized && !a.refusedOversized:
		return 1
	}
	return cmp.Compare(b.Fullness(now), a.Fullness(now))
}

func (c *counter) remaining(now time.Time) decimal.Decimal {
	return decimal.Max(c.amount(now).Sub(c.used).Sub(c.held), decimal.Zero)
}

// Share is part as a fraction of whole, for drawing and sorting. Nothing is left of a whole of 0.
func Share(part, whole decimal.Decimal) float64 {
	if !whole.IsPositive() {
		return 1
	}
	return math.Round(part.InexactFloat64()/whole.InexactFloat64()*1e12) / 1e12
}

// Statuses returns where each of the owners' limits stands. It takes the lock
// for one owner at a time, so that a long list holds no request up.
func (e *Enforcer) Statuses(now time.Time, owners ...Owner) ([]LimitStatus, error) {
	began := time.Now()
	statuses := make([]LimitStatus, 0, len(owners))
	for _, owner := range owners {
		err := e.withLock(addElapsed(now, began), func(now time.Time) error {
			counters := e.counters[owner.key()]
			for _, c := range counters {
				if err := e.advanceLocked(c, now); err != nil {
					return err
				}
			}
			for _, c := range counters {
				statuses = append(statuses, c.explainedStatus(!e.unenforced, now))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return statuses, nil
}

// Binding returns the limits that a caller with these labels can run into, on the targets that it reaches.
func (e *Enforcer) Binding(labels *meter.Labels, reaches func(Target) bool, now time.Time) ([]LimitStatus, error) {
	owners := make([]Owner, len(Scopes))
	for i, scope := range Scopes {
		owners[i] = scope.owner(labels)
	}
	all, err := e.Statuses(now, owners...)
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
func (e *Enforcer) Headroom(labels *meter.Labels, now time.Time) (room Headroom) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.unenforced {
		return Headroom{Unenforced: true}
	}
	now = e.tickLocked(now)
	for _, c := range e.applyingLocked(labels) {
		if e.advanceLocked(c, now) != nil {
			continue // its period has not been counted yet, and a header is not worth the wait
		}
		if c.Action == Block && c.Window != "" {
			room.consider(c.status(now))
		} else if c.Action == Warn && c.passed(now) {
			room.Passed = new(c.status(now))
		}
	}
	return room
}

// passed reports whether a warning limit is used up.
func (c *counter) passed(now time.Time) bool {
	if c.Dimension == Concurrency {
		return c.held.GreaterThan(c.amount(now))
	}
	return !c.amount(now).GreaterThan(c.used)
}

// consider keeps s if it is the tightest limit of its dimension so far.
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

package quota

// After a handover, the old daemon's requests still have their holds, and the new one counts them.

import (
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
)

// HoldState is a hold, for another daemon to count. Later versions read it as JSON.
type HoldState struct {
	At                  time.Time
	Output              int64
	Capped              bool
	Claim               Claim
	ExtendedTo          meter.Totals
	ConcurrencyReleased bool
}

func (h *Hold) stateLocked() HoldState {
	return HoldState{
		At: h.At, Output: h.Output, Capped: h.Capped, Claim: h.claim,
		ExtendedTo: h.extendedTo, ConcurrencyReleased: h.concurrencyReleased,
	}
}

// StateOf describes one hold.
func (e *Enforcer) StateOf(h *Hold) HoldState {
	e.mu.Lock()
	defer e.mu.Unlock()
	return h.stateLocked()
}

// Holds describes every hold that has not been settled.
func (e *Enforcer) Holds() map[*Hold]HoldState {
	e.mu.Lock()
	defer e.mu.Unlock()
	states := make(map[*Hold]HoldState, len(e.holds))
	for h := range e.holds {
		states[h] = h.stateLocked()
	}
	return states
}

// Adopt counts a hold that another daemon gave, whether or not the limits have room for it.
func (e *Enforcer) Adopt(state HoldState, now time.Time) (*Hold, error) {
	h := &Hold{
		At: state.At, Output: state.Output, Capped: state.Capped, claim: state.Claim,
		extendedTo: state.ExtendedTo, shares: map[*counter]decimal.Decimal{},
	}
	err := e.withLock(now, func(now time.Time) error {
		counters := e.applyingLocked(&h.claim.Labels)
		for _, c := range counters {
			if err := e.advanceLocked(c, now); err != nil {
				return err
			}
		}
		for _, c := range counters {
			if c.counts(h.At) {
				c.take(h)
			}
		}
		e.holds[h] = struct{}{}
		return nil
	})
	if state.ConcurrencyReleased {
		e.ReleaseConcurrency(h)
	}
	return h, err
}

// RelayedRefusal is a refusal that another daemon made, with what a client is told of it.
func RelayedRefusal(message string, retryAfter time.Duration, resetsAt time.Time) *Refusal {
	r := &Refusal{message: message, RetryAfter: retryAfter}
	r.ResetsAt = resetsAt
	return r
}

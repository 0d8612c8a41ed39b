package quota

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/words"
)

// State says in a word where a limit stands.
type State string

// The states.
const (
	StateOK State = "ok"
	// StateWarning is that of a limit that is nearly used up, or that is used up and refuses nothing.
	StateWarning State = "warning"
	// StateReached is that of a limit that refuses requests.
	StateReached State = "reached"
)

// NearlySpent is the share of a limit from which its state is a warning.
const NearlySpent = 0.8

// Urgency orders the states, from 0 for StateOK.
func (s State) Urgency() int {
	switch s {
	case StateReached:
		return 2
	case StateWarning:
		return 1
	}
	return 0
}

// taken is how much of the counter is gone. Only a limit that paces traffic refuses for what is held.
func (c *counter) taken() decimal.Decimal {
	if c.paces() {
		return c.used.Add(c.held)
	}
	return c.used
}

// unspent is what a request could take once those in flight have settled for nothing.
func (c *counter) unspent(now time.Time) decimal.Decimal {
	return decimal.Max(c.amount(now).Sub(c.taken()), decimal.Zero)
}

// spent reports whether the counter has nothing left, or too little for an ordinary
// request that it has refused. A hard cap is seldom used up to the last token.
func (c *counter) spent(now time.Time) bool {
	return c.unspent(now).IsZero() || c.refusesOrdinary(now)
}

// refusesOrdinary reports whether the counter has refused an ordinary request, and would again.
func (c *counter) refusesOrdinary(now time.Time) bool {
	return c.refusedOrdinary.GreaterThan(c.unspent(now))
}

// refusesOversized reports whether the counter has refused a request as too large, and would again.
func (c *counter) refusesOversized(now time.Time) bool {
	return c.refusedOversized.GreaterThan(c.unspent(now))
}

// explainedStatus is status with the limit's state and its reason.
func (c *counter) explainedStatus(enforced bool, now time.Time) LimitStatus {
	s := c.status(now)
	s.State, s.Reason = c.state(enforced, now)
	s.refusedOversized = enforced && !c.spent(now) && c.refusesOversized(now)
	s.RunsOutAt = c.runsOutAt(now)
	return s
}

func (c *counter) state(enforced bool, now time.Time) (state State, reason string) {
	unspent := c.unspent(now)
	show := c.Dimension.Format
	switch {
	case c.spent(now) && c.Action == Warn:
		return StateWarning, "it is used up, but only warns"
	case c.spent(now) && !enforced:
		return StateWarning, "it is spent, but enforcement is off"
	case unspent.IsZero():
		return StateReached, "nothing is left, so requests are refused"
	case c.spent(now):
		return StateReached, fmt.Sprintf("requests are refused, because one could take up to %s and only %s is left", show(c.refusedOrdinary), show(unspent))
	}
	state = StateOK
	if share := Share(c.taken(), c.amount(now)); share >= NearlySpent {
		state = StateWarning
		reason = words.Percent(share, 1) + " of it is used"
	}
	if enforced && c.refusesOversized(now) {
		reason = fmt.Sprintf("a request that could take up to %s was too large for what is left; smaller ones still fit", show(c.refusedOversized))
	}
	return state, reason
}

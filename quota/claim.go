package quota

import (
	"errors"
	"fmt"
	"time"

	"launchpad/internal/base/exact"
	"launchpad/meter"
	"launchpad/pricing"
)

// MinLoweredCap is the least that an output cap is lowered to. A shorter
// answer would mostly be cut off, and agents then send more requests.
const MinLoweredCap = 4096

// Claim is the most that a request can use.
type Claim struct {
	Labels meter.Labels
	Rates  pricing.Rates
	// Prompt is an upper bound on the prompt's tokens, and Estimate their likely number.
	Prompt, Estimate int64
	// Final says that no tighter bound on the prompt can be had.
	Final   bool
	Output  int64 // the cap on each choice
	Choices int64
	// Unbounded names a part of the request whose cost has no upper bound.
	Unbounded string
	// Unpriced says that the model has no rates, which is not the same as free.
	Unpriced bool
}

// Least is the claim of the smallest request that there could be, for when a request's size cannot be known yet.
func (c Claim) Least() Claim {
	c.Prompt, c.Estimate, c.Output, c.Choices = 1, 1, min(c.Output, 1), 1
	return c
}

// The two ways in which a claim is neither held nor refused.
var (
	ErrCountPrompt = errors.New("the bound on the prompt does not fit a limit; count it and try again")
	ErrContended   = errors.New("other requests' holds are in the way")
)

// demand is what a claim takes from one limit: a fixed part, and a part for each token of the output cap.
type demand struct{ fixed, perToken exact.Number }

func (d demand) at(outputCap int64) exact.Number {
	return d.fixed.Add(d.perToken.Mul(exact.Int(outputCap)))
}

// affords is the greatest output cap that fits in room, which must hold d.fixed.
func (d demand) affords(room exact.Number) int64 {
	tokens, _ := room.Sub(d.fixed).Decimal().QuoRem(d.perToken.Decimal(), 0)
	return tokens.IntPart()
}

// demandOn works out the claim's worst case. A minute limit holds the likely
// prompt alone, and carries the output as a debt.
func (c *Claim) demandOn(l *Limit) demand {
	prompt, choices := c.Prompt, c.Choices
	if l.paces() {
		prompt, choices = c.Estimate, 0
	}
	switch l.Dimension {
	case Tokens:
		return demand{exact.Int(prompt), exact.Int(choices)}
	case Cost:
		input := c.Rates.Input
		if l.Basis != ListPrice {
			input = c.Rates.DearestInput(c.Labels[meter.Provider] != "")
		}
		return demand{pricing.Charge(prompt, input), pricing.Charge(choices, c.Rates.Output)}
	}
	return demand{fixed: exact.Int(1)}
}

// Refusal is a limit turning a request away.
type Refusal struct {
	LimitStatus
	// RetryAfter is set when the refusal passes shortly. Otherwise it stands until
	// ResetsAt, or for good when that is zero.
	RetryAfter time.Duration
	message    string
}

func (r *Refusal) Error() string { return r.message }

// refuse explains why the counter has no room for need.
func (c *counter) refuse(need exact.Number, now time.Time) *Refusal {
	r := &Refusal{LimitStatus: c.standing(now)}
	limit, show := c.Describe(now), func(n exact.Number) string { return c.Dimension.Format(n.Decimal()) }
	switch amount := c.amount(now); {
	case c.paces() && need.Above(amount):
		r.ResetsAt = time.Time{}
		r.message = fmt.Sprintf("Launchpad quota: this request needs %s and can never fit: %s has a %s.", show(need), c.owner, limit)
	case c.paces():
		r.RetryAfter = max(time.Second, c.end.Sub(now))
		r.message = fmt.Sprintf("Launchpad quota: %s has reached its %s. Try again in %s.", c.owner, limit, r.RetryAfter.Round(time.Second))
	default:
		r.message = fmt.Sprintf("Launchpad quota: %s has reached its %s (%s used). The limit resets at %s.", c.owner, limit, show(c.used), c.end.Format("2006-01-02 15:04 MST"))
		if need.Above(amount) && amount.Above(c.used) {
			r.message += fmt.Sprintf(" This request could take up to %s, more than the whole limit: shorten it, or lower max_tokens.", show(need))
		} else if amount.Above(c.used) {
			r.message += fmt.Sprintf(" This request could take up to %s.", show(need))
		}
	}
	return r
}

// refuseUnknowable refuses for good what cannot be held for.
func (c *counter) refuseUnknowable(why string, now time.Time) *Refusal {
	r := &Refusal{LimitStatus: c.standing(now)}
	r.ResetsAt = time.Time{}
	r.message = fmt.Sprintf("Launchpad quota: %s, so it cannot be used while %s has a %s.", why, c.owner, c.Describe(now))
	return r
}

func (c *counter) refuseContended(now time.Time) *Refusal {
	return &Refusal{LimitStatus: c.standing(now), RetryAfter: 5 * time.Second, message: fmt.Sprintf(
		"Launchpad quota: %s has a %s, and what is left of it is held by requests in flight. Try again shortly.", c.owner, c.Describe(now))}
}

// outlasts reports whether r keeps a client out for longer than other does.
func (r *Refusal) outlasts(other *Refusal) bool {
	switch {
	case other == nil:
		return true
	case (r.RetryAfter == 0) != (other.RetryAfter == 0):
		return r.RetryAfter == 0
	case r.RetryAfter > 0:
		return r.RetryAfter > other.RetryAfter
	}
	return !other.ResetsAt.IsZero() && (r.ResetsAt.IsZero() || r.ResetsAt.After(other.ResetsAt))
}

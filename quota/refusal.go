package quota

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"
)

// Refusal is a limit turning a request away.
type Refusal struct {
	LimitStatus
	// RetryAfter is set when the refusal passes shortly. Otherwise it stands until
	// ResetsAt, or for good when that is zero.
	RetryAfter time.Duration
	message    string
	// need is what the limit had no room for. It is 0 if the request was refused for another reason.
	need decimal.Decimal
}

func (r *Refusal) Error() string { return r.message }

// refuse explains why the counter has no room for need.
func (c *counter) refuse(need decimal.Decimal, now time.Time) *Refusal {
	r := &Refusal{LimitStatus: c.status(now), need: need}
	limit := c.Describe(now)
	show := func(n decimal.Decimal) string { return c.Dimension.Format(n) }
	resets := c.end.Format("2006-01-02 15:04 MST")
	switch amount := c.amount(now); {
	case c.paces() && need.GreaterThan(amount):
		r.ResetsAt = time.Time{}
		r.message = fmt.Sprintf("Launchpad quota: this request needs %s and can never fit: %s has a %s.", show(need), c.owner, limit)
	case c.paces():
		r.RetryAfter = max(time.Second, c.end.Sub(now))
		r.message = fmt.Sprintf("Launchpad quota: %s has reached its %s. Try again in %s.", c.owner, limit, r.RetryAfter.Round(time.Second))
	case c.spentBy(need, now):
		r.message = fmt.Sprintf("Launchpad quota: %s has reached its %s (%s used). The limit resets at %s.", c.owner, limit, show(c.used), resets)
		if amount.GreaterThan(c.used) {
			r.message += fmt.Sprintf(" This request could take up to %s.", show(need))
		}
	default:
		size := show(need)
		if need.GreaterThan(amount) {
			size += ", more than the whole limit"
		}
		r.message = fmt.Sprintf("Launchpad quota: this request is too large for what is left: %s has %s left of its %s, and the request could take up to %s. "+
			"Shorten it, or lower max_tokens. The limit resets at %s.", c.owner, show(c.unspent(now)), limit, size, resets)
	}
	return r
}

// refuseUnknowable refuses for good what cannot be held for.
func (c *counter) refuseUnknowable(why string, now time.Time) *Refusal {
	r := &Refusal{LimitStatus: c.status(now)}
	r.ResetsAt = time.Time{}
	r.message = fmt.Sprintf("Launchpad quota: %s, so it cannot be used while %s has a %s.", why, c.owner, c.Describe(now))
	return r
}

// refuseGreedy refuses for good a request whose many choices would hold most of a shared limit.
func (c *counter) refuseGreedy(need decimal.Decimal, now time.Time) *Refusal {
	r := &Refusal{LimitStatus: c.status(now)}
	r.ResetsAt = time.Time{}
	r.message = fmt.Sprintf("Launchpad quota: this request could take up to %s, over half of what is left of a limit that others share: %s has a %s. "+
		"Send it with a lower n or max_tokens.", c.Dimension.Format(need), c.owner, c.Describe(now))
	return r
}

// refuseContended refuses a request that has waited too long for other holds to settle.
func (c *counter) refuseContended(now time.Time) *Refusal {
	return &Refusal{LimitStatus: c.status(now), RetryAfter: 5 * time.Second, message: fmt.Sprintf(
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

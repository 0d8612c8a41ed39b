package quota

import (
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
)

// counter is one limit's state in its current period. Enforcer.mu guards it.
type counter struct {
	Limit
	owner Owner
	// start and end bound the period. Both are zero for a concurrency limit.
	start, end time.Time
	// newest is the latest start so far. Nothing has been admitted to a later period.
	newest     time.Time
	used, held decimal.Decimal

	// largestAdmitted is the most that one request has needed to be admitted. It outlasts the period.
	largestAdmitted decimal.Decimal
	// refusedOrdinary and refusedOversized are the needs of requests that this period has refused, or 0. See spentBy.
	refusedOrdinary, refusedOversized decimal.Decimal

	// heldBy splits held by client. It is kept only for a shared limit.
	heldBy map[string]decimal.Decimal
	// waiting has the clients with a request that waits for this counter's holds.
	waiting map[string]bool
	// turnedAway has when a shared concurrency limit last refused each client that it has not admitted since.
	turnedAway map[string]time.Time
}

func (c *counter) amount(now time.Time) decimal.Decimal { return c.AmountAt(now) }

func (c *counter) applies(labels *meter.Labels) bool {
	return c.owner.Scope.owner(labels) == c.owner.key() && c.Target.covers(labels)
}

// counts reports whether a request admitted at t belongs to the current period.
func (c *counter) counts(t time.Time) bool { return c.Window == "" || within(t, c.start, c.end) }

// take sets a hold's worst case aside.
func (c *counter) take(h *Hold) {
	demand := h.claim.demandOn(&c.Limit)
	if need := demand.at(h.claim.leastOutput()); need.GreaterThan(c.largestAdmitted) {
		c.largestAdmitted = need
	}
	share := demand.at(h.Output)
	if !c.paces() {
		share = decimal.Max(share, c.measure(&h.extendedTo))
	}
	h.shares[c] = share
	c.held = c.held.Add(share)
	if !c.owner.Scope.shared() {
		return
	}
	if c.heldBy == nil {
		c.heldBy = map[string]decimal.Decimal{}
	}
	client := h.claim.client()
	c.heldBy[client] = c.heldBy[client].Add(share)
	delete(c.turnedAway, client)
}

// giveBack undoes take. It does nothing if the hold has no share of the counter.
func (c *counter) giveBack(h *Hold) {
	share := h.shares[c]
	delete(h.shares, c)
	c.held = c.held.Sub(share)
	client := h.claim.client()
	if rest := c.heldBy[client].Sub(share); rest.IsPositive() {
		c.heldBy[client] = rest
	} else {
		delete(c.heldBy, client)
	}
}

// reset gives the counter a new count of what is used, with nothing held.
func (c *counter) reset(used decimal.Decimal) {
	c.used = used
	c.held = decimal.Zero
	clear(c.heldBy)
}

// enterPeriod sets the counter's period. A new one has refused nothing yet.
func (c *counter) enterPeriod(start, end time.Time) {
	if !start.Equal(c.start) {
		c.refusedOrdinary = decimal.Zero
		c.refusedOversized = decimal.Zero
	}
	c.start, c.end = start, end
	c.newest = later(c.newest, start)
}

// meanNeed is about what each of some settled requests needed to be admitted, which left no cache reads out.
func (c *counter) meanNeed(used meter.Totals) decimal.Decimal {
	used.Cost = used.List
	return c.measure(&used).Div(decimal.NewFromInt(max(used.Requests, 1)))
}

// advanceLocked moves the counter to the period of now. There is no reset job.
// If the clock was set back, the error may be a *missingTally.
func (e *Enforcer) advanceLocked(c *counter, now time.Time) error {
	if c.counts(now) {
		return nil
	}
	start, end := c.Window.Period(now, e.zone)
	if !start.After(c.newest) {
		return e.loadLocked(c, now)
	}
	var debt decimal.Decimal
	if c.Window == meter.Minute {
		repaid := c.amount(now).Mul(decimal.NewFromInt(int64(start.Sub(c.start) / time.Minute)))
		debt = decimal.Max(debt, c.used.Sub(repaid))
	}
	c.enterPeriod(start, end)
	c.reset(debt)
	return nil
}

// loadLocked sets a counter from its tally and from the requests in flight. With a *missingTally it changes nothing.
func (e *Enforcer) loadLocked(c *counter, now time.Time) error {
	var used decimal.Decimal
	if c.Window != "" {
		t, err := e.tallyLocked(c.owner.Scope, c.Window, now)
		if err != nil {
			return err
		}
		for _, m := range t.usage[c.owner.key()] {
			if c.Target.covers(&meter.Labels{meter.Model: m.model, meter.Provider: m.provider}) {
				used = used.Add(c.measure(&m.used))
				c.largestAdmitted = decimal.Max(c.largestAdmitted, c.meanNeed(m.used))
			}
		}
		c.enterPeriod(c.Window.Period(now, e.zone))
	}
	c.reset(used)
	for h := range e.holds {
		if c.counts(h.At) && c.applies(&h.claim.Labels) {
			c.take(h)
		}
	}
	return nil
}

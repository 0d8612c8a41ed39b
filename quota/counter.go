package quota

import (
	"time"

	"launchpad/internal/base/exact"
	"launchpad/meter"
)

// counter is one limit's state in its current period. Enforcer.mu guards it.
type counter struct {
	Limit
	owner      Owner
	start, end time.Time // both zero for concurrency
	newest     time.Time // the latest start so far; nothing has been admitted to a later period
	used, held exact.Number
	waiters    int // requests that wait for this counter's holds
}

func (c *counter) amount(now time.Time) exact.Number { return exact.Of(c.AmountAt(now)) }

func (c *counter) applies(labels *meter.Labels) bool {
	return c.owner.Scope.owner(labels) == c.owner.key() && c.Target.covers(labels)
}

// counts reports whether a request admitted at t belongs to the current period.
func (c *counter) counts(t time.Time) bool {
	return c.Window == "" || !t.Before(c.start) && t.Before(c.end)
}

// advanceLocked moves the counter to the period of now. There is no reset job.
func (k *Enforcer) advanceLocked(c *counter, now time.Time) error {
	if c.counts(now) {
		return nil
	}
	start, end := c.Window.Period(now, k.zone)
	if !start.After(c.newest) { // the clock was set back
		return k.loadLocked(c, now)
	}
	var debt exact.Number
	if c.Window == meter.Minute {
		repaid := c.amount(now).Mul(exact.Int(int64(start.Sub(c.start) / time.Minute)))
		debt = exact.Max(debt, c.used.Sub(repaid))
	}
	c.start, c.end, c.newest, c.used, c.held = start, end, start, debt, exact.Number{}
	return nil
}

// loadLocked sets a counter from the ledger and from the requests in flight.
func (k *Enforcer) loadLocked(c *counter, now time.Time) error {
	var used exact.Number
	if c.Window != "" {
		t, err := k.tallyLocked(tallyKind{c.owner.Scope, c.Window}, now)
		if err != nil {
			return err
		}
		for _, p := range t.parts[c.owner.key()] {
			if c.Target.covers(&meter.Labels{meter.Model: p.model, meter.Provider: p.provider}) {
				used = used.Add(c.measure(&p.used))
			}
		}
		c.start, c.end, c.newest = t.start, t.end, later(c.newest, t.start)
	}
	c.used, c.held = used, exact.Number{}
	for h := range k.holds {
		if c.counts(h.At) && c.applies(&h.claim.Labels) {
			h.take(c)
		}
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

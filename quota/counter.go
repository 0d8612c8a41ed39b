package quota

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
)

// counter is one limit's state in its current period. Keeper.mu guards it.
type counter struct {
	Limit
	owner      Owner
	start, end time.Time // both zero for concurrency
	newest     time.Time // the latest start so far; nothing has been admitted to a later period
	used, held decimal.Decimal
	waiters    int // requests that wait for this counter's holds
}

func (c *counter) applies(labels *meter.Labels) bool {
	return c.owner.Scope.owner(labels) == c.owner && c.Target.covers(labels)
}

// counts reports whether a request admitted at t belongs to the current period.
func (c *counter) counts(t time.Time) bool {
	return c.Window == "" || !t.Before(c.start) && t.Before(c.end)
}

// advanceLocked moves the counter to the period of now. There is no reset job.
func (k *Keeper) advanceLocked(c *counter, now time.Time) error {
	if c.counts(now) {
		return nil
	}
	start, end := c.Window.Period(now, k.zone)
	if !start.After(c.newest) { // the clock was set back
		return k.loadLocked([]*counter{c}, now)
	}
	debt := decimal.Zero
	if c.Window == meter.Minute {
		repaid := c.AmountAt(now).Mul(decimal.NewFromInt(int64(start.Sub(c.start) / time.Minute)))
		debt = decimal.Max(debt, c.used.Sub(repaid))
	}
	c.start, c.end, c.newest, c.used, c.held = start, end, start, debt, decimal.Zero
	return nil
}

// loadLocked sets counters from the ledger and from the requests in flight.
// It reads the ledger once for each scope and window, however many counters share them.
func (k *Keeper) loadLocked(counters []*counter, now time.Time) error {
	type kind struct {
		scope  Scope
		window meter.Window
	}
	kinds := map[kind]map[Owner][]*counter{}
	for _, c := range counters {
		if c.Window == "" {
			continue
		}
		of := kind{c.owner.Scope, c.Window}
		if kinds[of] == nil {
			kinds[of] = map[Owner][]*counter{}
		}
		kinds[of][c.owner] = append(kinds[of][c.owner], c)
	}
	used := map[*counter]decimal.Decimal{}
	for of, owners := range kinds {
		var filter meter.Filter
		filter.From, filter.To = of.window.Period(now, k.zone)
		by := []meter.Dimension{meter.Model, meter.Provider}
		if label, named := scopeLabels[of.scope]; named {
			by = append(by, label)
			if len(owners) == 1 { // lets the ledger skip everyone else's sums
				for owner := range owners {
					filter.Where = map[meter.Dimension]string{label: owner.Name}
				}
			}
		}
		err := k.ledger.Scan(filter, by, func(labels *meter.Labels, t *meter.Totals) {
			for _, c := range owners[of.scope.owner(labels)] {
				if c.Target.covers(labels) {
					used[c] = used[c].Add(c.measure(t))
				}
			}
		})
		if err != nil {
			return fmt.Errorf("count usage: %w", err)
		}
	}
	for _, c := range counters {
		if c.Window != "" {
			c.start, c.end = c.Window.Period(now, k.zone)
			c.newest = later(c.newest, c.start)
		}
		c.used, c.held = used[c], decimal.Zero
		for h := range k.holds {
			if c.applies(&h.claim.Labels) && c.counts(h.At) {
				h.take(c)
			}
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

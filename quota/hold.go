package quota

import (
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
)

// Hold is a request's worst case, set aside against all its limits until it is settled.
type Hold struct {
	At     time.Time // the admission time
	Output int64     // the output cap, which may be lower than the claim's
	// Capped says that a hard cap depends on the request keeping to Output.
	Capped bool

	claim  Claim
	shares map[*counter]decimal.Decimal
	// extendedTo is the usage that Extend raised the hold to, and zero otherwise.
	extendedTo meter.Totals
	// concurrencyReleased is true after ReleaseConcurrency.
	concurrencyReleased bool
	// rowID is set once the request's row is being committed.
	rowID meter.ID
}

// Check refuses, before it queues, a claim that Hold would refuse. It holds nothing.
func (e *Enforcer) Check(claim Claim, now time.Time) error {
	err := e.withLock(now, func(now time.Time) error {
		_, err := e.judgeLocked(&claim, now)
		return err
	})
	e.saveRefusals(err)
	return err
}

// Hold sets the claim aside, against all its limits at once. Its error is a
// *Refusal, ErrCountPrompt or ErrContended, unless the ledger cannot be read.
func (e *Enforcer) Hold(claim Claim, now time.Time) (hold *Hold, err error) {
	err = e.withLock(now, func(now time.Time) (err error) {
		hold, _, err = e.holdLocked(&claim, now)
		return err
	})
	e.saveRefusals(err)
	return hold, err
}

// holdLocked also returns the counter that is contended, with ErrContended.
func (e *Enforcer) holdLocked(claim *Claim, now time.Time) (*Hold, *counter, error) {
	v, err := e.judgeLocked(claim, now)
	switch {
	case isMissingTally(err):
		return nil, nil, err
	case !claim.Final && (err != nil || v.contended != nil || v.output < claim.Output):
		return nil, nil, ErrCountPrompt
	case err != nil:
		return nil, nil, err
	case v.contended != nil:
		return nil, v.contended, ErrContended
	}
	h := &Hold{At: now, Output: v.output, Capped: v.capped, claim: *claim, shares: make(map[*counter]decimal.Decimal, len(v.counters))}
	for _, c := range v.counters {
		c.forgetRefusals(now)
		c.take(h)
	}
	e.holds[h] = struct{}{}
	return h, nil, nil
}

// ReleaseConcurrency frees the request's place under its concurrency limits, ahead of Settle. The
// request that gets its engine slot would otherwise be refused while this one's row is written.
func (e *Enforcer) ReleaseConcurrency(h *Hold) {
	e.mu.Lock()
	defer e.mu.Unlock()
	h.concurrencyReleased = true
	for c := range h.shares {
		if c.Dimension == Concurrency {
			c.giveBack(h)
		}
	}
}

// Settle commits the request's row, and replaces its hold by what it used. The
// row's id must carry h.At. The hold is gone even if the commit fails.
func (e *Enforcer) Settle(h *Hold, row *meter.Row, now time.Time) error {
	e.announceRow(h, row.ID)
	err := e.ledger.Commit(row)
	e.replace(h, row, now)
	return err
}

// Release gives up a hold that nothing was used of, and that leaves no row.
func (e *Enforcer) Release(h *Hold, now time.Time) {
	e.replace(h, &meter.Row{Outcome: meter.Refused}, now)
}

// replace puts what a row used in the place of its hold.
func (e *Enforcer) replace(h *Hold, row *meter.Row, now time.Time) {
	used := row.Totals()
	e.mu.Lock()
	defer e.mu.Unlock()
	now = e.tickLocked(now)
	delete(e.holds, h)
	e.updateTalliesLocked(h, &used, now)
	for _, c := range e.applyingLocked(&h.claim.Labels) {
		if c.counts(h.At) {
			c.giveBack(h)
			c.used = c.used.Add(c.measure(&used))
			e.noteLocked(c)
		} else if c.Window == meter.Minute {
			c.used = c.used.Add(c.measure(outputOf(row)))
		}
	}
	e.wakeLocked(now)
}

// outputOf is the debt that a row leaves to a later minute than its own.
func outputOf(row *meter.Row) *meter.Totals {
	var t meter.Totals
	t.Output = row.Tokens.Output
	t.Cost = row.Rates.Cost(t.Tokens)
	t.List = t.Cost
	return &t
}

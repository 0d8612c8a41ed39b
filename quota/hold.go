package quota

import (
	"fmt"
	"time"

	"launchpad/internal/base/exact"
	"launchpad/meter"
)

// Hold is a request's worst case, set aside against all its limits until it is settled.
type Hold struct {
	At     time.Time // the admission time
	Output int64     // the output cap, which may be lower than the claim's
	// Capped says that a hard cap depends on the request keeping to Output.
	Capped bool

	claim  Claim
	shares map[*counter]exact.Number
}

func (h *Hold) take(c *counter) {
	share := h.claim.demandOn(&c.Limit).at(h.Output)
	h.shares[c] = share
	c.held = c.held.Add(share)
}

// Check refuses, before it queues, a claim that Hold would refuse. It holds nothing.
func (k *Enforcer) Check(claim Claim, now time.Time) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, err := k.judgeLocked(&claim, k.tickLocked(now))
	return err
}

// Hold sets the claim aside, against all its limits at once. Its error is a
// *Refusal, ErrCountPrompt or ErrContended.
func (k *Enforcer) Hold(claim Claim, now time.Time) (*Hold, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	hold, _, err := k.holdLocked(&claim, k.tickLocked(now))
	return hold, err
}

// holdLocked also returns the counter that is contended, with ErrContended.
func (k *Enforcer) holdLocked(claim *Claim, now time.Time) (*Hold, *counter, error) {
	v, err := k.judgeLocked(claim, now)
	switch {
	case !claim.Final && (err != nil || v.contended != nil || v.output < claim.Output):
		return nil, nil, ErrCountPrompt
	case err != nil:
		return nil, nil, err
	case v.contended != nil:
		return nil, v.contended, ErrContended
	}
	h := &Hold{At: now, Output: v.output, Capped: v.capped, claim: *claim, shares: make(map[*counter]exact.Number, len(v.counters))}
	for _, c := range v.counters {
		h.take(c)
	}
	k.holds[h] = struct{}{}
	return h, nil, nil
}

// verdict is what the limits make of a claim that none of them refuses.
type verdict struct {
	counters  []*counter // all that apply
	output    int64      // the greatest cap that they all afford
	capped    bool
	contended *counter // one that would have room but for others' holds
}

func (k *Enforcer) judgeLocked(claim *Claim, now time.Time) (verdict, error) {
	v := verdict{output: claim.Output, counters: k.applyingLocked(&claim.Labels)}
	var worst *Refusal
	for _, c := range v.counters {
		if err := k.advanceLocked(c, now); err != nil {
			return v, err
		}
		if c.Action != Block || k.policy.Unenforced {
			continue
		}
		r := v.judge(c, claim, now)
		if r == nil {
			continue
		}
		if r.outlasts(worst) {
			worst = r
		}
		if claim.Final && !r.ResetsAt.IsZero() {
			k.noteLocked(c, true)
		}
	}
	if worst != nil {
		return v, worst
	}
	return v, nil
}

func (v *verdict) judge(c *counter, claim *Claim, now time.Time) *Refusal {
	if c.Dimension == Cost && claim.Unbounded != "" {
		return c.refuseUnknowable(claim.Unbounded+" has no upper bound on its cost", now)
	}
	if c.Dimension == Cost && claim.Unpriced {
		return c.refuseUnknowable(fmt.Sprintf("model %q has no price", claim.Labels[meter.Model]), now)
	}
	d := claim.demandOn(&c.Limit)
	least := d.at(min(claim.Output, MinLoweredCap))
	if least.IsZero() && (!c.paces() || claim.Rates.Output.IsZero()) {
		return nil // a free model stays usable
	}
	unspent := c.amount(now).Sub(c.used)
	room := unspent.Sub(c.held)
	switch {
	case least.Above(unspent), c.paces() && least.Above(room):
		return c.refuse(least, now)
	case least.Above(room), c.waiters > 0:
		v.contended = c
	case d.at(v.output).Above(room):
		v.output = d.affords(room)
	}
	v.capped = v.capped || !d.perToken.IsZero()
	return nil
}

func (k *Enforcer) applyingLocked(labels *meter.Labels) (counters []*counter) {
	for _, scope := range Scopes {
		owner := scope.owner(labels)
		if owner.Name == "" && scope != Appliance {
			continue
		}
		for _, c := range k.counters[owner] {
			if c.Target.covers(labels) {
				counters = append(counters, c)
			}
		}
	}
	return counters
}

// Finish frees the request's place under its concurrency limits, ahead of Settle. The
// request that gets its engine slot would otherwise be refused while this one's row is written.
func (k *Enforcer) Finish(h *Hold) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for c, share := range h.shares {
		if c.Dimension == Concurrency {
			c.held = c.held.Sub(share)
			delete(h.shares, c)
		}
	}
}

// Settle commits the request's row, and replaces its hold by what it used. The
// row's id must carry h.At. The hold is gone even if the commit fails.
func (k *Enforcer) Settle(h *Hold, row *meter.Row, now time.Time) error {
	k.settling.RLock()
	defer k.settling.RUnlock()
	err := k.ledger.Commit(row)
	k.replace(h, row, now)
	return err
}

// Release gives up a hold that nothing was used of, and that leaves no row.
func (k *Enforcer) Release(h *Hold, now time.Time) {
	k.replace(h, &meter.Row{Outcome: meter.Refused}, now)
}

func (k *Enforcer) replace(h *Hold, row *meter.Row, now time.Time) {
	used := row.Totals()
	k.mu.Lock()
	defer k.mu.Unlock()
	now = k.tickLocked(now)
	delete(k.holds, h)
	k.updateTalliesLocked(h, &used, now)
	for _, c := range k.applyingLocked(&h.claim.Labels) {
		if c.counts(h.At) {
			c.held = c.held.Sub(h.shares[c])
			c.used = c.used.Add(c.measure(&used))
			k.noteLocked(c, false)
		} else if c.Window == meter.Minute {
			c.used = c.used.Add(c.measure(outputOf(row)))
		}
	}
	k.wakeLocked(now)
}

// outputOf is the debt that a row leaves to a later minute than its own.
func outputOf(row *meter.Row) *meter.Totals {
	var t meter.Totals
	t.Output = row.Tokens.Output
	t.Cost = row.Rates.Cost(t.Tokens)
	t.List = t.Cost
	return &t
}

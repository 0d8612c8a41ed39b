package quota

import (
	"fmt"
	"time"

	"launchpad/meter"
)

// verdict is what the limits make of a claim that none of them refuses.
type verdict struct {
	counters []*counter // all that apply
	output   int64      // the greatest cap that they all afford
	// capped is true if a hard cap depends on the request keeping to output.
	capped bool
	// contended is a counter that would have room but for the holds of other requests.
	contended *counter
}

// judgeLocked weighs a claim against all its limits. Its error is the *Refusal that lasts longest, or a *missingTally.
func (e *Enforcer) judgeLocked(claim *Claim, now time.Time) (verdict, error) {
	v := verdict{output: claim.Output, counters: e.applyingLocked(&claim.Labels)}
	var worst *Refusal
	for _, c := range v.counters {
		if err := e.advanceLocked(c, now); err != nil {
			return v, err
		}
		if c.Action != Block || e.unenforced {
			continue
		}
		refusal := v.judge(c, claim, now)
		if refusal == nil {
			continue
		}
		if refusal.outlasts(worst) {
			worst = refusal
		}
		// A claim whose prompt may yet be counted lower is not refused for good.
		isLastWord := claim.Final || claim.Prompt <= 1
		if isLastWord && refusal.need.IsPositive() {
			e.recordRefusalLocked(c, refusal.need, now)
		}
	}
	if worst != nil {
		return v, worst
	}
	return v, nil
}

// applyingLocked returns the counters of every limit that applies to a request with these labels.
func (e *Enforcer) applyingLocked(labels *meter.Labels) (counters []*counter) {
	for _, scope := range Scopes {
		owner := scope.owner(labels)
		if owner.Name == "" && scope != Appliance {
			continue
		}
		for _, c := range e.counters[owner] {
			if c.Target.covers(labels) {
				counters = append(counters, c)
			}
		}
	}
	return counters
}

// judge weighs a claim against one blocking limit.
func (v *verdict) judge(c *counter, claim *Claim, now time.Time) *Refusal {
	if c.Dimension == Cost && claim.Unbounded != "" {
		return c.refuseUnknowable(claim.Unbounded+" has no upper bound on its cost", now)
	}
	if c.Dimension == Cost && claim.Unpriced {
		return c.refuseUnknowable(fmt.Sprintf("model %q has no price", claim.Labels[meter.Model]), now)
	}
	d := claim.demandOn(&c.Limit)
	if d.at(claim.leastOutput()).IsZero() && (!c.paces() || claim.Rates.Output.IsZero()) {
		return nil // a free model stays usable
	}
	if c.paces() {
		return judgePace(c, claim, d, now)
	}
	return v.judgeHardCap(c, claim, d, now)
}

// judgePace weighs a claim against a minute or concurrency limit, for which no request waits.
func judgePace(c *counter, claim *Claim, d demand, now time.Time) *Refusal {
	room := c.amount(now).Sub(c.used).Sub(c.held)
	if c.sharesPlaces() {
		room = room.Sub(c.keptFrom(claim.client(), now))
	}
	if !d.fixed.GreaterThan(room) {
		return nil
	}
	if c.sharesPlaces() {
		c.turnAway(claim.client(), now)
	}
	return c.refuse(d.fixed, now)
}

// judgeHardCap refuses a claim, finds it contended, or lowers its output cap to what the limit affords.
func (v *verdict) judgeHardCap(c *counter, claim *Claim, d demand, now time.Time) *Refusal {
	client := claim.client()
	least := d.at(claim.leastOutput())
	unspent := c.amount(now).Sub(c.used)
	room := unspent.Sub(c.held)
	// A client that holds nothing may always hold one short answer, so that a limit can be spent to its end.
	oneShortAnswer := claim.leastOutput()*claim.Choices <= MinLoweredCap || d.perToken.IsZero()

	switch {
	case least.GreaterThan(unspent):
		return c.refuse(least, now)
	case c.rationed() && !oneShortAnswer && least.Mul(two).GreaterThan(unspent):
		return c.refuseGreedy(least, now)
	case least.GreaterThan(room), c.waiting[client]:
		v.contended = c
	case !c.rationed():
		if d.at(v.output).GreaterThan(room) {
			v.output = d.affords(room)
		}
	case c.withinRation(client, d.at(v.output), room):
	case c.withinRation(client, least, room):
		v.output = c.rationedCap(client, d, room)
	case oneShortAnswer && c.heldBy[client].IsZero():
		v.output = claim.leastOutput()
	default:
		v.contended = c
	}
	v.capped = v.capped || !d.perToken.IsZero()
	return nil
}

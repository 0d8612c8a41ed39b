package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/ops/traces"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/quota"
)

// takeHold sets the request's worst case aside against its limits. If it has to
// wait for other requests' holds, it does so without an engine slot, and then queues again.
func (g *Gateway) takeHold(ctx context.Context, r *request, a *attempt) error {
	q := a.quote
	q.price = g.book.Price(q.model) // The price may have changed while the request waited.
	hold, err := g.enforcer.Hold(g.worstCase(q), time.Now())
	if errors.Is(err, quota.ErrCountPrompt) {
		g.countPrompt(ctx, r, q)
		hold, err = g.enforcer.Hold(g.worstCase(q), time.Now())
	}
	contended := errors.Is(err, quota.ErrContended)
	if contended {
		g.yieldTurn(a)
		hold, err = g.awaitHold(ctx, r, a, g.worstCase(q))
	}
	if err != nil {
		return err
	}

	a.keepWithin(hold)
	if contended {
		return awaitTurn(ctx, r, a)
	}
	return nil
}

// worstCase is the quote's claim, with the searches that a provider may run by itself.
func (g *Gateway) worstCase(q *quote) quota.Claim {
	claim := q.claim()
	if q.fit.Searches > 0 {
		claim.Prompt = q.promptBound()
		claim.Rates = q.price.Dearest(claim.Prompt, q.fit.Class)
		claim.Fee = g.searchPrice(q).Mul(decimal.NewFromInt(q.fit.Searches))
	}
	return claim
}

// keepWithin gives the attempt its hold, and the output cap that the hold covers.
func (a *attempt) keepWithin(hold *quota.Hold) {
	q := a.quote
	a.setHold(hold)
	if hold.Output < q.outputCap() {
		a.row.LoweredCap = hold.Output
	}
	if q.maxTokens > 0 || hold.Capped {
		q.maxTokens = hold.Output
	}
}

// awaitHold waits for the holds that are in a claim's way.
func (g *Gateway) awaitHold(ctx context.Context, r *request, a *attempt, claim quota.Claim) (*quota.Hold, error) {
	defer r.trace.Wait(traces.ForLimit, a.quote.model)()
	ctx, cancel := context.WithDeadline(ctx, waitDeadline(r, a, route.Spent, time.Now()))
	defer cancel()
	return g.enforcer.Await(ctx, claim, time.Now)
}

// setHold gives the attempt's row its id too, because a row counts in the periods in which it was held.
func (a *attempt) setHold(hold *quota.Hold) {
	a.hold = hold
	a.row.ID = meter.NewID(hold.At)
}

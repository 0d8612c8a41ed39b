package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/quota"
)

// followPlan tries the plan's models in turn, for as long as one is in trouble
// that the plan names and the client has been sent nothing.
func (c *call) followPlan(ctx context.Context) error {
	var passing error // the first error that a retry might get past
	for i := 0; ; i++ {
		c.leg = c.newLeg(c.plan.Targets[i])
		rest := c.plan.Targets[i+1:]
		c.leg.impatient = slices.ContainsFunc(rest, c.couldTake)
		err := c.leg.serve(ctx)
		if err == nil {
			return nil
		}
		if passing == nil && explain(err).Retryable() {
			passing = err
		}
		if !c.leg.fallsBack(ctx, err) {
			if _, spent := errors.AsType[*quota.Refusal](err); spent && passing != nil {
				return passing // which does not send the client away until a limit resets
			}
			return err
		}
		c.leg.supersede(err)
	}
}

// fallsBack reports whether the request goes on to the next model, and if so makes the answer ready for that.
func (l *leg) fallsBack(ctx context.Context, err error) bool {
	return l.target.Denied != nil ||
		l.impatient && ctx.Err() == nil && l.req != nil && l.plan.Fallback.On(l.trouble(err)) && l.out.reset()
}

// couldTake reports whether the caller may use a model, and has something left to spend on it.
func (c *call) couldTake(target route.Target) bool { return c.newLeg(target).prepare() == nil }

// trouble says what kind of reason to fall back an error is, or "" if it is the request's own fault.
func (l *leg) trouble(err error) route.FallbackReason {
	_, spent := errors.AsType[*quota.Refusal](err)
	switch failure := explain(err); {
	case spent:
		return route.Spent
	case l.queueing:
		return route.Busy
	case failure.Status >= http.StatusInternalServerError,
		l.target.External != nil && l.hold != nil && (failure.Status != http.StatusBadRequest || failure.Code == dialect.CodeModelNotFound):
		return route.Down
	}
	return ""
}

// patience is when to stop waiting for this model: before the status line is
// due, or sooner if the plan has somewhere else to go in that trouble.
func (l *leg) patience(trouble route.FallbackReason, since time.Time) time.Time {
	limit := l.arrived.Add(headerWait)
	if sooner := since.Add(l.plan.Fallback.Wait()); l.impatient && l.plan.Fallback.On(trouble) && sooner.Before(limit) {
		return sooner
	}
	return limit
}

// providerWaits is how many of the plan's waits a provider has for its status line. Some think before they send it.
const providerWaits = 6

// whileUnanswered gives up on a provider's call that has no status line in time, if there is somewhere else to go.
func (l *leg) whileUnanswered(ctx context.Context) (_ context.Context, answered func() bool) {
	if !l.impatient || !l.plan.Fallback.On(route.Down) {
		return ctx, func() bool { return true }
	}
	ctx, giveUp := context.WithCancel(ctx) // the request's end frees it
	return ctx, time.AfterFunc(min(providerWaits*l.plan.Fallback.Wait(), headerWait-heartbeat), giveUp).Stop
}

// supersede ends a leg that is not the request's last. It leaves a row only if it was billed.
func (l *leg) supersede(err error) {
	l.row.Superseded = true
	l.conclude(err)
	switch {
	case l.billed:
		last := &l.attempts[len(l.attempts)-1]
		last.Row, last.Cost, last.List = l.row.ID, l.row.Cost, l.row.List
		_ = l.Enforcer.Settle(l.hold, new(l.row), time.Now()) // the ledger keeps the row, and fails the last one too
	case l.hold != nil:
		if l.target.External != nil {
			l.Ledger.Abandon(l.row.ID)
		}
		l.Enforcer.Release(l.hold, time.Now())
	}
	if n := len(l.attempts); n == 0 || l.attempts[n-1].Model != l.target.Name {
		l.attempts = append(l.attempts, meter.Attempt{
			Model: l.target.Name, Provider: l.target.Provider(), Outcome: meter.Refused, HTTPStatus: l.row.HTTPStatus, Reason: l.row.Reason,
		})
	}
}

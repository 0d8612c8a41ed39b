package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/route"
)

// reluctantFallback moves a request, and so its conversation, only when it must: not for a queue, nor for a usual load.
var reluctantFallback = route.Fallback{When: []route.FallbackReason{route.Down, route.Spent}, WaitSeconds: 120}

// followPlan attempts the plan's models in turn, for as long as each fails for
// a reason that the plan names and the client has been sent nothing.
func (g *Gateway) followPlan(ctx context.Context, r *request, out *answer.Answer) error {
	var firstRetryable error
	couldTake := func(target route.Target) bool { return g.couldTake(r, target) }
	for left := r.plan.Targets; ; {
		target, rest := left[0], left[1:]
		a := g.newAttempt(r, target)
		isKeptHome := r.guarding.sentHome && target.Hosted != nil
		if slices.ContainsFunc(rest, couldTake) {
			a.fallback = r.plan.Fallback
			if isKeptHome {
				a.fallback = reluctantFallback
			}
		}
		err := g.attempt(ctx, r, a, out)
		if err == nil {
			return nil
		}
		if errors.Is(err, errStaysHome) {
			g.supersede(r, a, err)
			left = g.homeFirst(r, left)
			continue
		}
		if firstRetryable == nil && Explain(err).Retryable() {
			firstRetryable = err
		}

		deniedWithMoreToTry := a.denied && len(rest) > 0
		planFallsBack := a.fallback.On(fallbackReason(a, err))
		homeCannotServe := isKeptHome && !a.queueFailed && len(rest) > 0
		if (deniedWithMoreToTry || planFallsBack || homeCannotServe) && ctx.Err() == nil && r.canResend() && out.Reset() {
			g.supersede(r, a, err)
			left = rest
			continue
		}
		// If an earlier model was only busy, the client gets that error and tries again. The fallback's refusal would be final.
		if firstRetryable != nil && (a.denied || isLimitRefusal(err)) {
			return firstRetryable
		}
		return err
	}
}

// couldTake reports whether the caller may use a model, and has something left to spend on it.
func (g *Gateway) couldTake(r *request, target route.Target) bool {
	return target.Denied == nil && g.checkRequest(r, g.newQuote(r, target)) == nil
}

// fallbackReason classes an attempt's error. It is "" for a fault of the request's own.
func fallbackReason(a *attempt, err error) route.FallbackReason {
	failure := Explain(err)
	aboutRequest := failure.Status == http.StatusBadRequest && failure.Code != dialect.CodeModelNotFound
	switch {
	case isLimitRefusal(err):
		return route.Spent
	case a.queueFailed:
		return route.Busy
	case failure.Status >= http.StatusInternalServerError:
		return route.Down
	case a.tries > 0 && a.quote.upstream.Terms().Remote && !aboutRequest:
		return route.Down
	}
	return ""
}

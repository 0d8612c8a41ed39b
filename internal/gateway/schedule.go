package gateway

import (
	"context"
	"time"

	"launchpad/engine"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/ops/traces"
	"launchpad/internal/route"
	"launchpad/meter"
)

// schedule waits for the model to load and for the request's turn.
func (g *Gateway) schedule(ctx context.Context, r *request, a *attempt) error {
	if err := g.joinQueue(ctx, r, a); err != nil {
		return err
	}
	if a.ticket.Join(turnRequest(r, a.quote)) {
		endWait := r.trace.Wait(traces.ForTurn, a.quote.model)
		endWait() // Every trace has this span, however short.
		return nil
	}
	// A request that would be refused when its turn came does not wait for that.
	if g.enforcer.Check(a.quote.claim(), time.Now()) != nil {
		g.countPrompt(ctx, r, a.quote)
		if err := g.enforcer.Check(a.quote.claim(), time.Now()); err != nil {
			return err
		}
	}
	return awaitTurn(ctx, r, a)
}

// joinQueue takes a place in the model's queue, waits for the model to load, and fits the request to it.
func (g *Gateway) joinQueue(ctx context.Context, r *request, a *attempt) error {
	q := a.quote
	ticket, err := q.upstream.Enqueue(r.in.Caller, len(r.in.Body))
	if err != nil {
		a.queueFailed = true
		return err
	}
	a.ticket = ticket

	loading, cancel := context.WithDeadline(ctx, loadDeadline(r, a))
	defer cancel()
	q.info, err = awaitEngine(loading, r, q)
	if err != nil {
		return err
	}
	if err := r.in.Endpoint.CheckModel(r.parsed, q.info.Profile); err != nil {
		return err
	}
	// The Playground's preview counts a hosted model's prompt. Its request does the same, so that the two estimates match.
	if r.in.Traffic == meter.Demo && !q.upstream.Terms().Remote {
		g.countPrompt(ctx, r, q)
	}
	return g.fitWindow(ctx, r, q)
}

func awaitEngine(ctx context.Context, r *request, q *quote) (upstream.Info, error) {
	if r.trace != nil && !q.upstream.Serving() {
		defer r.trace.Wait(traces.ForEngine, q.model)()
	}
	return q.upstream.Ready(ctx)
}

// waitDeadline is when an attempt stops a wait that began at since: before the
// status line is due, or sooner if the plan has another model to go to for that reason.
func waitDeadline(r *request, a *attempt, reason route.FallbackReason, since time.Time) time.Time {
	sooner := since.Add(a.fallback.Wait())
	if a.fallback.On(reason) && sooner.Before(r.statusDeadline()) {
		return sooner
	}
	return r.statusDeadline()
}

// loadDeadline is when to stop waiting for the engine. With another model to go to,
// a request waits neither for a restart nor for a load that is already slow.
func loadDeadline(r *request, a *attempt) time.Time {
	if !a.fallback.On(route.Down) {
		return r.statusDeadline()
	}
	switch status := a.quote.upstream.Status(); status.State {
	case engine.StateReady:
		return waitDeadline(r, a, route.Down, time.Now())
	case engine.StateRestarting:
		return time.Now()
	default:
		return waitDeadline(r, a, route.Down, status.Since)
	}
}

// awaitTurn waits in the queue for the request's turn.
func awaitTurn(ctx context.Context, r *request, a *attempt) error {
	defer r.trace.Wait(traces.ForTurn, a.quote.model)()
	ctx, cancel := context.WithDeadline(ctx, waitDeadline(r, a, route.Busy, time.Now()))
	defer cancel()
	if err := a.ticket.Wait(ctx, turnRequest(r, a.quote)); err != nil {
		a.queueFailed = true
		busy := upstream.Unavailable(err, "model %q is busy, and this request's turn did not come in time; it keeps its place if it is sent again", a.quote.model)
		busy.RetryAfter = time.Second // Its turn cannot come while it is away.
		return busy
	}
	return nil
}

package gateway

import (
	"context"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/ops/traces"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/quota"
)

// attempt is a request's turn at one model, which is authorized, held and priced for itself.
type attempt struct {
	quote *quote
	row   meter.Row
	// fallback says when to leave this model for the next. It names no reason if there is no next.
	fallback route.Fallback

	denied      bool            // denied says that the caller may not use the model.
	ticket      upstream.Ticket // ticket is nil until the request has joined the queue.
	queueFailed bool            // queueFailed says that the queue was full, or the turn did not come.
	hold        *quota.Hold

	tries      int      // tries counts the calls that were made to the model.
	extraTries int      // extraTries counts those that use up no retry: it refused their form, or their answer was empty.
	replica    string   // replica is the engine that had the last of them.
	progress   progress // progress is how far the last of them got.
	billed     bool     // billed says that the client pays for it.
	end        dialect.End
	// unbilledWork is the engine time, in seconds, of the tries that failed for free.
	unbilledWork float64
	// span is the last try's, if the request is traced.
	span *traces.Attempt
}

// newAttempt starts the request's next attempt. Its outcome is Refused until a try is sent.
func (g *Gateway) newAttempt(r *request, target route.Target) *attempt {
	q := g.newQuote(r, target)
	row := meter.Row{Labels: q.labels, Dialect: r.in.Endpoint.Codec().Name(), Outcome: meter.Refused}
	r.current = &attempt{quote: q, row: row}
	return r.current
}

// attempt takes a request to one model, and relays the answer up to but not including its close.
func (g *Gateway) attempt(ctx context.Context, r *request, a *attempt, out *answer.Answer) error {
	if err := g.ledger.Err(); err != nil {
		return ledgerError(err)
	}
	if _, err := g.authorizeAttempt(r, a); err != nil {
		return err
	}
	if err := g.checkRequest(r, a.quote); err != nil {
		return err
	}
	if err := g.fit(ctx, r, a.quote, loadDeadline(r, a)); err != nil {
		return err
	}
	if err := g.screenAttempt(ctx, r, a); err != nil {
		return err
	}
	if err := g.schedule(ctx, r, a); err != nil {
		return err
	}
	if err := g.takeHold(ctx, r, a); err != nil {
		return err
	}
	if err := g.stay(r); err != nil {
		return err
	}
	a.row.Queued = time.Since(r.arrived)
	a.row.Estimate = a.quote.listPrice(a.quote.expectedTokens())
	g.beginAnswer(r, a, out)
	return g.sendRounds(ctx, r, a, out)
}

// authorize checks the caller's key and rights as they are now, since either may have been revoked during a wait.
func (g *Gateway) authorize(r *request, model string) (route.Target, error) {
	if err := g.authorizeWithOwner(authorization{Secret: r.in.Secret, Model: model}); err != nil {
		return route.Target{}, err
	}
	caller, err := g.currentCaller(r)
	if err != nil {
		return route.Target{}, err
	}
	return g.router.Authorize(caller, model)
}

// currentCaller checks the caller's key again, and returns its rights as they are now.
func (g *Gateway) currentCaller(r *request) (*access.Caller, error) {
	if r.in.Secret == "" {
		return r.in.Caller, nil
	}
	return g.Authenticate(r.in.Secret)
}

func (g *Gateway) authorizeAttempt(r *request, a *attempt) (route.Target, error) {
	target, err := g.authorize(r, a.quote.model)
	a.denied = err != nil
	return target, err
}

// checkRequest measures the request for a model, and refuses a caller who could not pay for even a token.
func (g *Gateway) checkRequest(r *request, q *quote) error {
	if err := g.measure(r, q); err != nil {
		return err
	}
	return g.enforcer.Check(q.claim().Least(), time.Now())
}

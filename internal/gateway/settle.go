package gateway

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/route"
	"launchpad/meter"
)

// settle prices a request that ended with err, commits its row, gives up all that it held, and closes its answer.
// The answer ends as a success only once the row is on disk.
func (g *Gateway) settle(ctx context.Context, r *request, out *answer.Answer, err error) {
	a := r.current
	if a == nil {
		a = g.newAttempt(r, route.Target{})
	}
	if err != nil && ctx.Err() != nil && a.row.Outcome != meter.Failed {
		err = interruption(ctx)
	}
	g.endAttempt(r, a, err)
	r.releaseBody()

	row := g.finalRow(r, a, err == nil)
	if commitErr := g.commit(a, row); commitErr != nil && err == nil {
		err = ledgerError(commitErr)
	}
	r.trace.End(row)
	if r.cacheRun != nil {
		r.cacheRun.Count(a.end.Usage)
		isReplayable := a.progress.published && !a.progress.continued && !a.end.Empty
		g.cache.End(r.cacheRun, err, err == nil && isReplayable && worthKeeping(r, a))
	}

	out.SetID(row.ID)
	out.BeforeOpen(g.limitHeaders(r, a.quote))
	if err != nil {
		out.Fail(Explain(err))
	} else {
		out.Close(a.end)
	}
}

// endAttempt prices what is to be paid for, frees the model's slot, and records why the attempt failed, if it did.
func (g *Gateway) endAttempt(r *request, a *attempt, err error) {
	if a.progress.delivered && !a.billed { // Only a panic leaves an attempt so.
		a.row.Outcome = meter.Failed
		a.billed = true
	}
	if a.progress.started {
		a.row.FirstToken = a.progress.firstOutput.Sub(r.arrived)
	}
	if a.tries > 0 && a.quote.upstream.Terms().Invoiced {
		a.row.RawUsage = a.progress.rawUsage
	}
	if !a.billed {
		a.row.Estimate = nil
	} else if !a.progress.continued {
		g.charge(a)
	}
	if a.hold != nil {
		g.enforcer.ReleaseConcurrency(a.hold)
	}
	if a.ticket != nil && !a.progress.continued {
		g.leaveQueue(a)
	}
	if err == nil {
		return
	}
	failure := Explain(err)
	a.row.HTTPStatus = failure.Status
	a.row.Reason = a.reason(failure)
	if a.row.Outcome == meter.Failed || failure.Status == errInternal.Status {
		g.log.Warn("a request failed", "client", r.in.Caller.Client, "model", a.quote.model,
			"status", failure.Status, "reason", a.row.Reason, "cause", failure.Cause)
	}
}

// charge prices an attempt that has ended and is billed.
func (g *Gateway) charge(a *attempt) {
	g.price(&a.row, a)
	a.end.Usage = shownUsage(&a.row, a.progress.usage)
	a.compareTurns()
	a.span.Charge(&a.row)
	g.rememberTurn(a)
}

// reason is what the ledger keeps of an error. What a parser or a model's server
// says of a bad request can quote the prompt, so those words are left out.
func (a *attempt) reason(failure *dialect.Error) string {
	switch {
	case failure.Status != http.StatusBadRequest || failure.Code == dialect.CodeContextLength || failure.Code == dialect.CodeHoldsSecret:
		return failure.Message
	case a.tries > 0:
		return "the " + cmp.Or(a.quote.labels[meter.Provider], "engine") + " server refused the request as not valid"
	}
	return "the request is not valid"
}

// finalRow makes the request's row from its last attempt's. It is a copy, so that the ledger does not keep the request alive.
func (g *Gateway) finalRow(r *request, a *attempt, answered bool) *meter.Row {
	row := a.row
	row.Took = time.Since(r.arrived)
	row.Repeat = answered && g.noteRepeat(r, a)
	r.completeRow(&row)
	if !a.billed {
		row.Removed = 0
		return &row
	}
	r.optimization.addCounts(&row)
	g.rememberRoute(r, a.quote.model)
	g.compare(&row, r, a.quote)
	return &row
}

// completeRow adds to an attempt's row what belongs to the whole request.
func (r *request) completeRow(row *meter.Row) {
	row.Requested = cleanTag(r.model)
	r.identify(row)
	row.Attempts = r.tries
	row.Overhead = r.overhead
	row.Secrets = r.guarding.secrets
	row.Repairs.Add(r.repairs...)
	if r.optimization != nil {
		row.Optimization = new(r.optimization.stage.Record)
		row.Removed = r.optimization.stage.LeastRemoved
	}
	if r.routing != nil {
		row.Routing = new(r.routing.record)
	}
}

// commit writes a row, and replaces the attempt's hold by what the row used.
func (g *Gateway) commit(a *attempt, row *meter.Row) error {
	if a.hold != nil {
		return g.enforcer.Settle(a.hold, row, time.Now())
	}
	row.ID = meter.NewID(time.Now())
	return g.ledger.Commit(row)
}

// supersede ends an attempt that is not the request's last. It leaves a row only if it was billed.
func (g *Gateway) supersede(r *request, a *attempt, err error) {
	a.row.Superseded = true
	g.endAttempt(r, a, err)
	switch {
	case a.billed:
		entry := &r.tries[len(r.tries)-1]
		entry.Row = a.row.ID
		entry.Cost = a.row.Cost
		entry.List = a.row.List
		g.compare(&a.row, r, a.quote)
		_ = g.commit(a, new(a.row)) // After an error the ledger keeps the row, and fails the request's last one too.
	case a.hold != nil:
		g.ledger.Abandon(a.row.ID)
		g.enforcer.Release(a.hold, time.Now())
	}
	if a.tries == 0 {
		r.tries = append(r.tries, meter.Attempt{
			Model: a.quote.model, Provider: a.quote.labels[meter.Provider],
			Outcome: meter.Refused, HTTPStatus: a.row.HTTPStatus, Reason: a.row.Reason,
		})
	}
	r.current = nil
}

// RecordRefusal gives a request whose body could not be taken its row, and returns the row's id.
func (g *Gateway) RecordRefusal(in Incoming, failure *dialect.Error) meter.ID {
	g.uploadWarnings.Do(func() {
		g.log.Warn("a request's body was not taken", "client", in.Caller.Client, "status", failure.Status, "reason", failure.Message)
	})
	r := g.newRequest(in)
	row := &meter.Row{
		ID: meter.NewID(r.arrived), Labels: r.labels, Dialect: in.Endpoint.Codec().Name(),
		Outcome: meter.Refused, HTTPStatus: failure.Status, Reason: failure.Message,
	}
	r.trace = g.tracer.Begin(in.Header, row.Dialect, r.arrived)
	r.identify(row)
	r.trace.End(row)
	_ = g.ledger.Commit(row) // A refusal has no cost to lose.
	return row.ID
}

package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"launchpad/engine/enginehttp"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/budget"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/route"
	"launchpad/meter"
)

const (
	// shortAnswer is the longest answer that a model may send in one piece. A longer one is streamed
	// even if the client does not stream, so that a hang-up is charged for its output and a hung engine is noticed.
	shortAnswer = 1024
	// statusWaits times the plan's wait is how long a provider has for its status line. Some think before they send it.
	statusWaits = 6
)

// send calls the model and relays its answer. A call that fails before the client has had any output may be made again.
func (g *Gateway) send(ctx context.Context, r *request, a *attempt, out output) error {
	q := a.quote
	a.replica = a.ticket.Replica()
	a.row.Repairs.Add(q.fit.Repairs...)
	deadline := loadDeadline(r, a)
	for {
		result := g.try(ctx, r, a, out, deadline)
		if result.Err == nil {
			return nil
		}
		if result.Cancelled {
			return interruption(ctx)
		}
		if !a.mayStartOver() {
			r.releaseBody()
		}
		mayRepeat := result.Sent && a.tries-a.extraTries < q.upstream.Terms().Tries && r.canResend() && ctx.Err() == nil
		if !mayRepeat {
			return q.withLengths(result.Err)
		}
		worthRepeating := q.prepareRetry(result.Err)
		if !worthRepeating {
			return q.withLengths(result.Err)
		}
		out.Discard(r.parsed)
		if !a.fallback.On(route.Down) {
			// Heartbeats now keep the client connected, so the next try gets a new deadline.
			deadline = time.Now().Add(answer.HeaderWait)
		}
	}
}

// mayStartOver reports whether the output of the latest try can be taken back.
// That of a later round cannot, since it follows the earlier rounds' in one answer.
func (a *attempt) mayStartOver() bool {
	return !a.progress.shown || !a.progress.delivered && !a.row.Part
}

// prepareRetry reports whether a failed call is worth making again. After a context overflow, it lowers the output cap first.
func (q *quote) prepareRetry(failure *dialect.Error) bool {
	if failure.Code == dialect.CodeContextLength {
		return q.shrinkCap(failure)
	}
	return failure.RetryAfter > 0 && !errors.Is(failure, budget.ErrExhausted)
}

// try makes one call, and records how it went.
func (g *Gateway) try(ctx context.Context, r *request, a *attempt, out output, loadBy time.Time) upstream.Result {
	q := a.quote
	call := g.newCall(r, q)
	call.Replica = a.replica
	call.Recording = r.recording
	call.Continues = q.previous.Replica != ""
	call.LoadDeadline = loadBy
	call.Authorize = func() (route.Target, error) { return g.authorizeAttempt(r, a) }
	call.Mask = func(body []byte) ([]byte, error) { return g.maskForSending(ctx, r, q, body) }
	call.Record = func() error { return g.recordInFlight(r, a) }
	if a.fallback.On(route.Down) {
		call.StatusTimeout = min(statusWaits*a.fallback.Wait(), answer.HeaderWait-answer.Heartbeat)
	}
	// An answer that a hard cap depends on is streamed too, because only a stream can be cut at its cap.
	capped := a.hold != nil && a.hold.Capped
	streams := r.parsed.Stream || capped || q.maxTokens == 0 || q.maxTokens > shortAnswer
	if matchesStops(r.parsed, q.info.Profile) {
		call.Request = withoutStops(call.Request)
		streams = true
	}
	call.Sending.Stream = call.Sending.Streams(r.parsed, streams)

	began := time.Now()
	sink := g.newRelay(r, a, out, call.Server, call.Sending)
	a.span = r.trace.Attempt(&q.labels)
	result := q.upstream.Send(enginehttp.WithHeader(ctx, a.span.Header()), call, sink)
	if !result.Sent {
		a.span.Finish(meter.Attempt{Outcome: meter.Refused})
		return result
	}
	a.tries++
	a.replica = result.Replica
	a.setOutcome(result)
	if !a.billed && a.progress.started {
		tokens, _ := usedTokens(q, &a.progress, false)
		a.noteFailedTry(q.bounds(a.progress.generated).clamp(tokens))
	}

	entry := meter.Attempt{Model: q.model, Provider: q.labels[meter.Provider], Replica: a.replica, Outcome: a.row.Outcome, Took: time.Since(began)}
	if result.Cancelled {
		result.Err = interruption(ctx)
	}
	if !a.billed && a.progress.started {
		result.Err = withoutServerMessage(result.Err)
	}
	if result.Err != nil {
		entry.HTTPStatus = result.Err.Status
		entry.Reason = a.reason(result.Err)
	}
	a.span.Finish(entry)
	r.tries = append(r.tries, entry)
	return result
}

// withoutServerMessage leaves out a server's own words on a bad request, which can quote an answer that is not paid for.
func withoutServerMessage(failure *dialect.Error) *dialect.Error {
	if failure.Status != http.StatusBadRequest || failure.Code != "" {
		return failure
	}
	return &dialect.Error{Status: failure.Status, Message: "the engine refused the request after it had begun to answer", Cause: failure.Cause}
}

// newCall is the request as the quote's model is sent it, for an answer or for a count.
func (g *Gateway) newCall(r *request, q *quote) *upstream.Call {
	sending := dialect.Sending{Profile: q.info.Profile, MaxTokens: q.maxTokens, Thinking: r.plan.Thinking}
	sending.Template = sending.Template.With(r.fitting.form.template)
	if q.omitCap {
		sending.MaxTokens = 0
	}
	return &upstream.Call{
		Caller: r.in.Caller, Header: r.in.Header, Request: r.parsed, Fingerprint: r.fingerprint,
		Server: q.server, Sending: sending,
	}
}

// setOutcome sets the attempt's outcome from its latest try, and decides whether the client pays.
func (a *attempt) setOutcome(result upstream.Result) {
	p := &a.progress
	begun := p.started || p.usage.HasPrompt || p.dropped
	switch {
	case result.Err == nil:
		a.row.Outcome = meter.Answered
		a.billed = true
	case result.Cancelled:
		a.row.Outcome = meter.Cancelled
		a.billed = true
	case result.Err.Status < http.StatusInternalServerError && !begun:
		a.row.Outcome = meter.Refused
		a.billed = false
	default:
		a.row.Outcome = meter.Failed
		// An engine's failure is free if the client got nothing of the answer. A provider charges for whatever it has begun.
		a.billed = p.delivered || begun && a.quote.upstream.Terms().Invoiced
	}
}

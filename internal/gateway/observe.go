package gateway

import (
	"cmp"
	"time"

	"launchpad/internal/ops/capacity"
	"launchpad/internal/ops/traces"
	"launchpad/meter"
)

// OnTurn has observe called when a client's or a benchmark's turn ends. It must be called before any request is served.
func (g *Gateway) OnTurn(observe func(capacity.Turn, time.Time)) { g.upstreams.OnTurn(observe) }

// TraceWith has each request exported as spans. It must be called before any request is served.
func (g *Gateway) TraceWith(tracer *traces.Tracer) { g.tracer = tracer }

// TraceErr says why spans are not exported, though they were asked for.
func (g *Gateway) TraceErr() error { return g.tracer.Err() }

// reportTurn describes an attempt that is about to leave its queue. It leaves out one whose end says nothing of
// the model's load: a provider's, the Playground's, a question of our own, and one that was refused or failed at once.
// It leaves out autocomplete too, whose many quick answers would hide how long agents wait.
func (a *attempt) reportTurn() {
	q := a.quote
	arrived := a.ticket.Arrived()
	counts := q.labels[meter.Traffic] == meter.Production || q.labels[meter.Client] == meter.BenchClient
	waitedOrRan := a.queueFailed || a.progress.started || a.billed
	if arrived.IsZero() || !counts || !waitedOrRan || q.isBrief() {
		return
	}
	now := time.Now()
	tokens := a.row.Tokens
	turn := capacity.Turn{
		Model: q.model, Client: q.labels[meter.Client], Developer: cmp.Or(q.labels[meter.User], q.labels[meter.Key]),
		Pause: -1, Start: max(a.startTime(now).Sub(arrived), 0), Took: now.Sub(arrived), Answered: a.row.Outcome == meter.Answered,
		Prompt: tokens.Prompt(), Reusable: min(q.previous.Prompt, tokens.Prompt()), Cached: tokens.CacheRead, Output: tokens.Output,
	}
	if a.row.CacheUnreported || a.row.TokensEstimated {
		turn.Cached = -1
	}
	if q.mayContinue {
		turn.ID = q.fingerprint
	}
	if 2*q.previous.Prompt >= q.previous.WholePrompt || q.previous.Change.Compacted {
		turn.Continues = q.previous.ID
	}
	if q.mayContinue && !q.previous.Ended.IsZero() {
		turn.Pause = max(arrived.Sub(q.previous.Ended), 0)
	}
	q.upstream.Report(turn)
}

// startTime is when an attempt's wait ended. An answer that is not streamed may come in one
// piece, with no first token to time, so its wait ends when it is sent to the engine.
func (a *attempt) startTime(now time.Time) time.Time {
	switch {
	case a.progress.delivered:
		return a.progress.firstOutput
	case a.row.Outcome == meter.Answered:
		return a.row.ID.Time()
	}
	return now
}

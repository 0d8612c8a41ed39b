package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/route"
	"launchpad/meter"
)

// ErrBenchBusy says that a benchmark's turn found the queue full, or waited in it for too long.
var ErrBenchBusy = errors.New("the turn did not come")

// BenchTurn is one request of a benchmark.
type BenchTurn struct {
	// Model must be hosted. No alias, fallback or response cache stands in for it.
	Model   string
	Session string
	// Body is a chat request that streams. It becomes the gateway's.
	Body []byte
	// Started is called once, when the answer's first token has come.
	Started func()
}

// Bench sends a turn through the model's queue, and has the engine answer up to the turn's output cap.
// It returns the turn's row, which is committed as demo traffic. No limit holds or counts it.
func (g *Gateway) Bench(ctx context.Context, turn BenchTurn) (*meter.Row, error) {
	g.serving.RLock()
	defer g.serving.RUnlock()
	target, _ := g.router.Target(turn.Model)
	if target.Hosted == nil {
		return nil, fmt.Errorf("there is no hosted model %q", turn.Model)
	}
	if err := g.ledger.Err(); err != nil {
		return nil, ledgerError(err)
	}
	caller := &access.Caller{Client: meter.BenchClient, Weight: 1, Salt: g.hashKey.Hash("bench salt")[:8]}
	header := http.Header{"X-Session-Id": {turn.Session}}
	r := g.newRequest(Incoming{Endpoint: endpoint.Chat, Caller: caller, Header: header, Body: turn.Body})
	defer r.releaseBody()
	// Only the row is marked. A demo request has its prompt tokenized first, which an agent's does not wait for.
	r.labels[meter.Traffic] = meter.Demo
	if err := g.parse(r); err != nil {
		return nil, err
	}

	r.plan = route.Plan{Targets: []route.Target{target}, Named: target.Name}
	a := g.newAttempt(r, target)
	a.row.ID = meter.NewID(r.arrived)
	a.quote.upstream = fullAnswers{a.quote.upstream}
	err := g.sendUnheld(ctx, r, a, &benchOutput{transcript: newTranscript(r.parsed), attempt: a, started: turn.Started})
	if err != nil && ctx.Err() != nil {
		err = interruption(ctx)
	}
	g.endAttempt(r, a, err)

	row := g.finalRow(r, a, err == nil)
	if commitErr := g.ledger.Commit(new(*row)); commitErr != nil {
		return nil, ledgerError(commitErr)
	}
	if a.queueFailed {
		return row, ErrBenchBusy
	}
	return row, err
}

// fullAnswers is an engine that is told not to stop before the output cap. vLLM, SGLang and llama.cpp all take the field.
type fullAnswers struct{ upstream.Upstream }

func (f fullAnswers) Ready(ctx context.Context) (upstream.Info, error) {
	info, err := f.Upstream.Ready(ctx)
	if info.Profile.StreamFields != "" {
		info.Profile.StreamFields += ","
	}
	info.Profile.StreamFields += `"ignore_eos":true`
	return info, err
}

// benchOutput throws an answer away, and tells when it starts.
type benchOutput struct {
	*transcript
	attempt *attempt
	// started is nil once it has been called.
	started func()
}

func (o *benchOutput) Flush(bool) {
	if o.started != nil && o.attempt.progress.started {
		o.started()
		o.started = nil
	}
}

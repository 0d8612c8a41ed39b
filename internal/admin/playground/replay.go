package playground

import (
	"context"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/capture"
	"launchpad/meter"
)

// Replay is another model's answer to a captured turn.
type Replay struct {
	ID       string            `json:"id" doc:"The ID of its receipt."`
	Status   int               `json:"http_status"`
	Answer   capture.Body      `json:"answer" doc:"As the turn's client would have been sent it."`
	Passages []capture.Passage `json:"passages" doc:"What the answer says."`
}

// PrepareReplay checks that a captured turn can be sent to a model, and returns what sends it. The request is
// as it was received, tools and images included. It goes to a provider only if its owner's requests may.
func (p *Playground) PrepareReplay(by string, turn capture.Turn, owner *access.Caller, model string) (func(context.Context) Replay, error) {
	route := turn.Endpoint()
	switch {
	case route == nil:
		return nil, problem.Invalid("", "only a conversation can be tried again, and this turn is for %s", turn.Dialect)
	case turn.Request.Cut:
		return nil, problem.Invalid("", "only the start of this turn's request was kept, so it cannot be tried again")
	case !gjson.Valid(turn.Request.Text):
		return nil, problem.Invalid("", "this turn's request is not JSON, so no model can be sent it")
	}
	caller := p.caller(by, model)
	if target, _ := p.router.Target(model); target.External != nil {
		if !owner.MayReach(target.Provider()) {
			return nil, problem.Invalid("model", "the requests of %s may not go to %s, and so neither may its captured turns", turn.Client, target.Provider())
		}
		caller.Team = owner.Team // The team's rules on what leaves the box apply.
	}
	body, err := sjson.SetBytes([]byte(turn.Request.Text), "model", model)
	if err != nil {
		return nil, problem.Invalid("", "this turn's request is not a JSON object, so no model can be sent it")
	}
	header := http.Header{}
	for name, value := range turn.Headers {
		header.Set(name, value)
	}
	header.Set("Cache-Control", "no-cache") // Each run is to be the model's own.

	return func(ctx context.Context) Replay {
		recording := capture.Record(nil, nil, p.gateway.Reserve(caller))
		defer recording.Release()
		nobody := noClient{http.Header{}}
		in := gateway.Incoming{Endpoint: route, Caller: caller, Header: header, Body: body, Traffic: meter.Demo, CapturedFrom: turn.Client}
		p.gateway.Serve(ctx, recording.Answering(nobody), in)
		again := recording.Turn(capture.Summary{Dialect: turn.Dialect})
		return Replay{ID: nobody.header.Get("Request-Id"), Status: again.Status, Answer: again.Answer, Passages: again.Reply()}
	}, nil
}

// noClient takes an answer that only a recording keeps.
type noClient struct{ header http.Header }

func (n noClient) Header() http.Header          { return n.header }
func (noClient) WriteHeader(int)                {}
func (noClient) Write(data []byte) (int, error) { return len(data), nil }
func (noClient) Flush()                         {}

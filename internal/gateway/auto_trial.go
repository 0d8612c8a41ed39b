package gateway

import (
	"bytes"
	"context"
	"slices"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/route"
	"launchpad/meter"
)

const maxTrialTokens = 2_000_000

// Trial describes the first request of a conversation.
type Trial struct {
	Client      string   `json:"client"`
	Application string   `json:"application,omitempty"`
	Prompt      string   `json:"prompt" required:"false" doc:"The user's message. It is not stored."`
	Context     int64    `json:"context_tokens,omitempty" doc:"The tokens that come with it: instructions, files and history."`
	Has         []string `json:"has,omitempty" doc:"Any of tools, images and thinking."`
}

// Verdict is what automatic routing makes of a Trial.
type Verdict struct {
	meter.Routing
	Overhead decimal.Decimal `json:"overhead" doc:"What the classifier cost. It is recorded as demo traffic."`
}

// Try decides as automatic routing would if it were on. It calls no model but the classifier, and counts against no limit.
func (g *Gateway) Try(ctx context.Context, t Trial) (Verdict, error) {
	caller, err := g.directory.StandIn(t.Client)
	if err != nil {
		return Verdict{}, problem.Invalid("client", "%v", err)
	}
	parsed, err := t.request()
	if err != nil {
		return Verdict{}, err
	}
	in := Incoming{Endpoint: endpoint.Chat, Caller: caller, Traffic: meter.Demo}
	r := g.newRequest(in)
	r.setParsed(parsed)
	r.labels[meter.Application] = cleanTag(t.Application)

	var verdict Verdict
	ask := func(ctx context.Context, question Question) (Reply, error) {
		reply, err := g.Ask(ctx, in, question)
		verdict.Overhead = reply.Cost
		return reply, err
	}
	// If no model could take the request, the candidates say why.
	verdict.Routing, _, _ = g.chooseModels(ctx, r, new(g.router.Auto()), "", ask)
	if verdict.Signals == nil {
		verdict.Signals = []meter.Signal{}
	}
	return verdict, nil
}

// request is a conversation of the trial's size and features.
func (t Trial) request() (*dialect.Request, error) {
	switch {
	case t.Context < 0 || t.Context > maxTrialTokens:
		return nil, problem.Invalid("context_tokens", "must be from 0 to %d", maxTrialTokens)
	case slices.ContainsFunc(t.Has, func(feature string) bool { return !slices.Contains(route.Features, feature) }):
		return nil, problem.Invalid("has", "must be among tools, images and thinking")
	}
	req := &dialect.Request{Model: route.AutoName, Choices: 1, Messages: []dialect.Message{
		{Role: dialect.System, Parts: []dialect.Part{{Text: bytes.Repeat([]byte("word"), int(t.Context))}}},
		{Role: dialect.User, Parts: []dialect.Part{{Text: span.Escape(t.Prompt)}}},
	}}
	if slices.Contains(t.Has, route.Tools) {
		req.Tools = []*dialect.Tool{{}}
	}
	if slices.Contains(t.Has, route.Images) {
		req.Images = 1
	}
	if slices.Contains(t.Has, route.Thinking) {
		req.Thinking = "on"
	}
	return req, nil
}

package gateway

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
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
func (g *Gateway) Try(ctx context.Context, t Trial) (v Verdict, err error) {
	c := &call{Gateway: g, Incoming: Incoming{Codec: chat.Codec{}, Header: http.Header{}, Traffic: meter.Demo}, choices: 1}
	if c.Caller, err = g.Directory.StandIn(t.Client); err != nil {
		return v, problem.Invalid("client", "%v", err)
	}
	if c.req, err = t.request(); err != nil {
		return v, err
	}
	c.labels = g.tags.labels(c.Caller, c.Header, time.Now())
	c.labels[meter.Application] = cleanTag(t.Application)
	c.auto = &decision{classify: func(ctx context.Context, q Question) (Reply, error) {
		reply, err := g.Ask(ctx, c.Incoming, q)
		v.Overhead = reply.Cost
		return reply, err
	}}
	c.auto.Signals = []meter.Signal{}
	_, _ = c.decide(ctx, new(g.Router.Auto()), "") // the candidates say why none could take it
	v.Routing = c.auto.Routing
	return v, nil
}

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

// Package playground lets an administrator chat with any model. Its requests go
// through the gateway like any others, as demo traffic. It keeps no text.
package playground

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/endpoint"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/internal/route"
	"launchpad/meter"
)

// Client is the client label of the Playground's rows.
const Client = "(playground)"

// MaxBytes bounds a request as JSON.
const MaxBytes = 8 << 20

// Playground runs the prompts of administrators whom package admin has authorized. Each method takes
// the administrator's name in its argument by.
type Playground struct {
	gateway *gateway.Gateway
	router  *route.Router
	hashKey optimize.Key
}

// New returns a Playground. hashKey signs its proposals, and salts each administrator's prompts.
func New(gateway *gateway.Gateway, router *route.Router, hashKey optimize.Key) *Playground {
	return &Playground{gateway: gateway, router: router, hashKey: hashKey}
}

// Stream sends a run's answer as OpenAI chat does. It may be called once.
type Stream func(context.Context, http.ResponseWriter)

// Conversation is a chat that ends in the user's next prompt.
type Conversation struct {
	Model       string   `json:"model,omitempty" doc:"The default model if left out. A request goes to a provider only if this names its model."`
	System      string   `json:"system,omitempty"`
	History     []Turn   `json:"history,omitempty"`
	Prompt      string   `json:"prompt"`
	MaxTokens   int64    `json:"max_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Optimize    *bool    `json:"optimize,omitempty" doc:"On if left out."`
}

// Turn is an earlier prompt and its answer.
type Turn struct {
	Prompt string `json:"prompt"`
	Answer string `json:"answer"`
}

// Run is a conversation to send.
type Run struct {
	Conversation
	Choice *Choice `json:"proposal,omitempty" doc:"Without one, only the structural rules run."`
}

// Preview says where a conversation would go, and what it is expected to cost.
func (p *Playground) Preview(ctx context.Context, by string, c Conversation) (gateway.Preview, error) {
	in, err := p.incoming(by, c)
	if err != nil {
		return gateway.Preview{}, err
	}
	return p.preview(ctx, in)
}

func (p *Playground) preview(ctx context.Context, in gateway.Incoming) (gateway.Preview, error) {
	preview, err := p.gateway.Preview(ctx, in)
	if refusal, ok := errors.AsType[*dialect.Error](err); ok {
		err = problem.Invalid("", "%s", refusal.Message)
	}
	return preview, err
}

// Prepare checks a run, and returns what streams its answer.
func (p *Playground) Prepare(by string, run Run) (Stream, error) {
	in, err := p.incoming(by, run.Conversation)
	if err == nil && run.Choice != nil {
		in.Proposal, err = p.redeem(in, run)
	}
	return func(ctx context.Context, w http.ResponseWriter) { p.gateway.Serve(ctx, w, in) }, err
}

// Models lists the names that can be chatted with, the default first.
func (p *Playground) Models() (names []string) {
	for _, offer := range p.router.Offers(&access.Caller{Client: Client}) {
		names = append(names, offer.Name)
	}
	return append(names, p.gateway.ProviderModels()...)
}

func (c Conversation) optimizes() bool { return c.Optimize == nil || *c.Optimize }

func (p *Playground) incoming(by string, c Conversation) (in gateway.Incoming, err error) {
	switch {
	case strings.TrimSpace(c.Prompt) == "":
		return in, problem.Invalid("prompt", "is required")
	case c.MaxTokens < 0:
		return in, problem.Invalid("max_tokens", "must be 1 or more")
	}
	if c.Model == "" {
		c.Model = p.router.Default()
	}
	caller := p.caller(by, c.Model)
	caller.Optimize = c.optimizes()
	return gateway.Incoming{Endpoint: endpoint.Chat, Caller: caller, Header: http.Header{}, Body: c.body(), Traffic: meter.Demo}, nil
}

// caller may reach a provider only if model is one of that provider's.
func (p *Playground) caller(by, model string) *access.Caller {
	caller := &access.Caller{Client: Client, User: by, Weight: 1, Salt: p.hashKey.Hash("playground salt", by)[:8]}
	if target, _ := p.router.Target(model); target.External != nil {
		return caller.Reaching(target.Provider())
	}
	return caller
}

func (c Conversation) body() []byte {
	var messages []map[string]string
	say := func(role, text string) {
		messages = append(messages, map[string]string{"role": role, "content": text})
	}
	if strings.TrimSpace(c.System) != "" {
		say("system", c.System)
	}
	for _, turn := range c.History {
		say("user", turn.Prompt)
		say("assistant", turn.Answer)
	}
	say("user", c.Prompt)
	fields := map[string]any{"model": c.Model, "messages": messages, "stream": true, "stream_options": map[string]bool{"include_usage": true}}
	if c.MaxTokens > 0 {
		fields["max_tokens"] = c.MaxTokens
	}
	if c.Temperature != nil {
		fields["temperature"] = *c.Temperature
	}
	// Strings and numbers cannot fail to marshal.
	body, _ := json.Marshal(fields)
	return body
}

package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/route"
	"launchpad/meter"
)

// Preview is what would become of a request if it were sent now.
type Preview struct {
	Model     string   `json:"model" doc:"The model that would be tried first."`
	Provider  string   `json:"provider,omitempty" doc:"Where the request would go, if it leaves the box."`
	Fallbacks []string `json:"fallbacks,omitempty"`
	Because   string   `json:"because,omitempty" doc:"What set the tier, if automatic routing chose the model."`
	Tentative bool     `json:"tentative,omitempty" doc:"The classifier is asked only when the request is sent, and may choose another model."`

	Tokens   int64            `json:"prompt_tokens" doc:"Of the whole prompt as it would be sent."`
	Counted  bool             `json:"counted" doc:"Whether the engine's tokenizer counted them. If not, they are estimated."`
	Removed  int64            `json:"removed_tokens" doc:"By optimization."`
	Rules    []string         `json:"rules,omitempty" doc:"The structural rules that would change it."`
	Output   int64            `json:"expected_output_tokens"`
	Estimate *decimal.Decimal `json:"estimate" doc:"At list price. Null if the model has no price."`
	Refusal  string           `json:"refusal,omitempty" doc:"Why that model would refuse it."`
}

// Preview sends, bills and loads nothing, and shows a provider nothing. It leaves in.Body as it is. Its error is a *dialect.Error.
func (g *Gateway) Preview(ctx context.Context, in Incoming) (Preview, error) {
	ctx, cancel := context.WithTimeout(ctx, measureLimit)
	defer cancel()
	r := g.newRequest(in)
	defer r.in.Memory.Release()
	classifierWanted := false
	err := g.prepare(ctx, r, func(ctx context.Context, question Question) (Reply, error) {
		classifierWanted = true
		return askNobody(ctx, question)
	})
	if err != nil {
		return Preview{}, Explain(err)
	}

	q := g.newQuote(r, r.plan.First())
	refusal := g.checkRequest(r, q)
	if refusal == nil {
		refusal = g.fit(ctx, r, q, time.Time{})
	}
	q.maxTokens = r.parsed.MaxTokens
	measured := refusal == nil || isLimitRefusal(refusal)
	if measured && !q.upstream.Terms().Remote && g.countIfServing(ctx, r, q) {
		refusal = errors.Join(refusal, g.fitWindow(ctx, r, q))
	}

	expected := q.expectedTokens()
	p := Preview{
		Model: q.model, Provider: q.labels[meter.Provider],
		Tokens: expected.Prompt(), Counted: q.size.Counted, Output: expected.Output, Estimate: q.listPrice(expected),
	}
	if refusal != nil {
		p.Refusal = Explain(refusal).Message
	}
	if r.routing != nil && !r.routing.record.Shadow {
		p.Because = r.routing.record.Because
		p.Tentative = classifierWanted && g.router.Auto().Modes.Classifier == route.On
	}
	for _, target := range r.plan.Targets {
		if target.Denied == nil && target.Name != p.Model {
			p.Fallbacks = append(p.Fallbacks, target.Name)
		}
	}
	if r.optimization.shortened() {
		p.Rules = r.optimization.stage.Record.Rules
		p.Removed = g.removedTokens(ctx, r, q)
	}
	return p, nil
}

// removedTokens is what optimization took out of a previewed prompt: by the tokenizer if that counted it, or else the least.
func (g *Gateway) removedTokens(ctx context.Context, r *request, q *quote) int64 {
	if q.size.Counted {
		if original := g.countBody(ctx, r.in, q.model, r.optimization.original); original > 0 {
			return original - q.size.Likely
		}
	}
	return r.optimization.stage.LeastRemoved
}

package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/route"
	"launchpad/pricing"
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

// Preview sends, bills and loads nothing, and shows a provider nothing. Its error is a *dialect.Error.
func (g *Gateway) Preview(ctx context.Context, in Incoming) (p Preview, err error) {
	c := &call{Gateway: g, Incoming: in, arrived: time.Now()}
	if err := c.parse(); err != nil {
		return p, err
	}
	if c.plan, err = g.Router.Resolve(in.Caller, c.requested); err != nil {
		return p, err
	}
	if err := c.optimize(); err != nil {
		return p, err
	}
	if c.plan.Auto {
		if err := c.routeAuto(ctx, p.spareClassifier); err != nil {
			return p, explain(err)
		} else if !c.auto.Shadow {
			p.Because = c.auto.Because
		}
	}
	l := c.newLeg(c.plan.First())
	refusal := l.prepare()
	if l.maxTokens = c.req.MaxTokens; l.target.Hosted != nil && l.target.Hosted.Serving() {
		ctx, cancel := context.WithTimeout(ctx, measureLimit)
		defer cancel()
		if l.countUnsent(ctx) == nil {
			refusal = errors.Join(refusal, l.fitWindow(ctx))
		}
	}
	expected := l.expected()
	p.Model, p.Provider, p.Tentative = l.target.Name, l.target.Provider(), p.Tentative && p.Because != "" && g.Router.Auto().Modes.Classifier == route.On
	p.Tokens, p.Counted, p.Output, p.Estimate = expected.Prompt(), l.size.counted, expected.Output, l.listPrice(expected)
	if refusal != nil {
		p.Refusal = explain(refusal).Message
	}
	for _, target := range c.plan.Targets {
		if target.Denied == nil && target.Name != p.Model {
			p.Fallbacks = append(p.Fallbacks, target.Name)
		}
	}
	if o := c.optimized; o.shortened() {
		if p.Rules, p.Removed = o.record.Rules, o.leastRemoved; p.Counted {
			if original := g.countBody(ctx, in, l.target, o.original); original > 0 {
				p.Removed = original - p.Tokens
			}
		}
	}
	return p, nil
}

func (p *Preview) spareClassifier(context.Context, Question) (Reply, error) {
	p.Tentative = true
	return Reply{}, errors.New("a preview costs nothing")
}

// listPrice is nil if the model has no price.
func (l *leg) listPrice(tokens pricing.Tokens) *decimal.Decimal {
	if !l.price.Priced() {
		return nil
	}
	return new(l.price.At(tokens.Prompt(), l.fit.Class).List(tokens))
}

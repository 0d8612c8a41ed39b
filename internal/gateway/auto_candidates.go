package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/gateway/upstream"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// candidates judges each rated model for the request, and says what to tell the client if none can take it.
func (g *Gateway) candidates(r *request) (all []route.Candidate, refusal error) {
	// All are priced on the same tokens, or a model would look dear for having seen the conversation.
	tokens := pricing.Tokens{
		Fresh:  prompt.Measure(r.parsed, prompt.Turn{}).Likely,
		Output: min(likelyOutput, cmp.Or(r.parsed.MaxTokens, likelyOutput)) * r.choices,
	}
	var reasons []string
	for _, rated := range g.router.RatedFor(r.in.Caller) {
		q := g.newQuote(r, rated.Target)
		candidate := route.Candidate{Rated: rated, Estimate: q.listPrice(tokens)}
		err := g.screen(r, q, &candidate)
		// A model that will be back, or a budget that will, says more than one that can never fit.
		if err != nil && (refusal == nil || Explain(err).Retryable()) {
			refusal = err
		}
		all = append(all, candidate)
		if rated.Denied == nil {
			reasons = append(reasons, candidate.Name+": "+candidate.Why)
		}
	}
	if refusal == nil {
		message := `no model that "auto" may choose can take this request (` + strings.Join(reasons, "; ") + ")"
		refusal = &dialect.Error{Status: http.StatusBadRequest, Message: message}
	}
	return all, refusal
}

// screen excludes a candidate if the request cannot go there. It returns an error if the obstacle will pass.
func (g *Gateway) screen(r *request, q *quote, c *route.Candidate) error {
	status := q.upstream.Status()
	c.Window = status.Window
	switch {
	case c.Denied != nil:
		exclude(c, "access", c.Denied.Error())
	case c.Estimate == nil:
		exclude(c, "unpriced", "it has no price")
	case c.NoTools && len(r.parsed.Tools) > 0:
		exclude(c, "tools", "it takes no tools")
	case r.parsed.Images > 0 && (c.NoImages || !status.Vision):
		exclude(c, "images", "it takes no images")
	case g.measure(r, q) != nil:
		// The error's own words could quote the request.
		exclude(c, "dialect", "its API cannot take this request")
	case status.State == engine.StateFailed, status.State == engine.StateStopped, status.State == engine.StatePulling:
		exclude(c, "down", "its engine is "+string(status.State))
		return upstream.NotServing(c.Name, nil)
	default:
		return g.screenSize(r, q, c)
	}
	return nil
}

// screenSize excludes a candidate whose limits or window the request does not fit.
func (g *Gateway) screenSize(r *request, q *quote, c *route.Candidate) error {
	promptTokens := q.size.HighAfter(q.previous)
	q.maxTokens = r.parsed.MaxTokens
	claim := q.claim()
	claim.Prompt = min(promptTokens, q.size.Likely)
	claim.Final = r.in.Traffic == meter.Production // A trial's refusal must not show in the limit's state.
	// A limit that only paces traffic is the client's to wait for.
	refusal, refused := errors.AsType[*quota.Refusal](g.enforcer.Check(claim, time.Now()))
	if refused && refusal.RetryAfter == 0 {
		exclude(c, "limit", refusal.Error())
		return refusal
	}
	needed := promptTokens + min(q.outputCap(), scantOutput)
	if c.Window > 0 && needed > c.Window {
		exclude(c, route.OutOfWindow, fmt.Sprintf("the request needs up to %d tokens, and its window is %d", needed, c.Window))
	}
	return nil
}

func exclude(c *route.Candidate, rule, why string) {
	c.Excluded = rule
	c.Why = why
}

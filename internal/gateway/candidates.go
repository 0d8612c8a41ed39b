package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/route"
	"launchpad/pricing"
	"launchpad/quota"
)

// candidates judges each rated model for the request, and says what to tell the client if none can take it.
func (c *call) candidates() (all []route.Candidate, refusal error) {
	// All are priced on the same tokens, or a model would look dear for having seen the conversation.
	tokens := pricing.Tokens{Fresh: sizeOf(c.req, route.Turn{}).likely, Output: min(likelyOutput, cmp.Or(c.req.MaxTokens, likelyOutput)) * c.choices}
	var reasons []string
	for _, rated := range c.Router.RatedFor(c.Caller) {
		l, m := c.newLeg(rated.Target), route.Candidate{Rated: rated}
		if l.price.Priced() {
			m.Estimate = new(l.price.At(tokens.Fresh, "").List(tokens))
		}
		// A model that will be back, or a budget that will, says more than one that can never fit.
		if err := l.screen(&m); err != nil && (refusal == nil || explain(err).Retryable()) {
			refusal = err
		}
		if all = append(all, m); rated.Denied == nil {
			reasons = append(reasons, m.Name+": "+m.Why)
		}
	}
	return all, cmp.Or(refusal, error(&dialect.Error{Status: http.StatusBadRequest,
		Message: `no model that "auto" may choose can take this request (` + strings.Join(reasons, "; ") + ")"}))
}

// screen excludes the candidate if the request cannot go there. Its error is set if that will pass.
func (l *leg) screen(m *route.Candidate) error {
	exclude := func(rule, why string) { m.Excluded, m.Why = rule, why }
	state, vision := engine.StateReady, !m.NoImages
	if m.Window = l.price.ContextTokens; m.Hosted != nil {
		status := m.Hosted.Status()
		state, m.Window, vision = status.State, status.ContextTokens, vision && m.Hosted.Vision()
	}
	switch {
	case m.Denied != nil:
		exclude("access", m.Denied.Error())
	case m.Estimate == nil:
		exclude("unpriced", "it has no price")
	case m.NoTools && len(l.req.Tools) > 0:
		exclude("tools", "it takes no tools")
	case !vision && l.req.Images > 0:
		exclude("images", "it takes no images")
	case l.sizeUp() != nil: // whose words could quote the request
		exclude("dialect", "its API cannot take this request")
	case slices.Contains([]engine.State{engine.StateFailed, engine.StateStopped, engine.StatePulling}, state):
		exclude("down", "its engine is "+string(state))
		return notServing(m.Name, nil)
	default:
		return l.screenSize(m)
	}
	return nil
}

func (l *leg) screenSize(m *route.Candidate) error {
	prompt := l.size.high
	if l.previous.Bytes > 0 && l.size.images == 0 { // a short turn is mostly template, so its ratio would move a conversation for nothing
		prompt = min(prompt, l.previous.Prompt+max(0, l.size.bytes-l.previous.Bytes)/3+pieceAllowance)
	}
	l.maxTokens = l.req.MaxTokens
	claim := l.claim()
	claim.Prompt, claim.Final = min(prompt, l.size.likely), false
	// A limit that only paces traffic is the client's to wait for.
	if spent, ok := errors.AsType[*quota.Refusal](l.Enforcer.Check(claim, time.Now())); ok && spent.RetryAfter == 0 {
		m.Excluded, m.Why = "limit", spent.Error()
		return spent
	}
	if need := prompt + min(l.outputCap(), scantOutput); m.Window > 0 && need > m.Window {
		m.Excluded, m.Why = route.OutOfWindow, fmt.Sprintf("the request needs up to %d tokens, and its window is %d", need, m.Window)
	}
	return nil
}

// eligible names the models over which the floor is taken.
func (c *call) eligible(yield func(model string) bool) {
	for _, target := range c.plan.Targets {
		if target.Denied == nil && !yield(target.Name) {
			return
		}
	}
	if c.auto == nil {
		return
	}
	for _, m := range c.auto.Candidates {
		if m.Eligible && !yield(m.Model) {
			return
		}
	}
}

// reference is the model that the request's savings are measured against.
func (c *call) reference(used pricing.Tokens) string {
	if model := cmp.Or(c.plan.Named, c.Book.Baselines().Reference); model != "" {
		return model
	}
	return cmp.Or(c.Router.Strongest(c.Book, used), c.plan.First().Name)
}

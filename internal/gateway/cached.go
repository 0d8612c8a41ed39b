package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/cache"
	"launchpad/internal/gateway/upstream"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// cacheHeader tells a client whether its answer was a hit, joined or a miss. From the client, it bypasses the cache.
const cacheHeader = "X-Launchpad-Cache"

var errNotShared = errors.New("the request must run by itself")

func (g *Gateway) cacheable(r *request) bool {
	return g.cache.Enabled() && !bypassesCache(r.in.Header) && g.ledger.Err() == nil && g.couldTake(r, r.plan.First())
}

func bypassesCache(header http.Header) bool {
	control := strings.ToLower(header.Get("Cache-Control"))
	return header.Get(cacheHeader) != "" || strings.Contains(control, "no-cache") || strings.Contains(control, "no-store")
}

// cacheKey covers who asks, what they ask, and the settings of the model that would answer.
func (g *Gateway) cacheKey(r *request) cache.Key {
	target := r.plan.First()
	return cache.KeyOf(r.parsed.Body,
		r.in.Caller.Client, r.in.Caller.Salt, r.in.Endpoint.Codec().Name(),
		target.Name, g.upstreams.For(target).Revision(), r.plan.Thinking,
		strconv.FormatBool(r.optimization.shortened()), strings.Join(r.in.Header.Values("Anthropic-Beta"), ","))
}

// answerThroughCache answers from an identical request's run, or else makes the run.
// A run goes on for as long as anyone wants its answer, and the request that made it pays.
func (g *Gateway) answerThroughCache(ctx context.Context, r *request, out *answer.Answer) error {
	running, stopRun := context.WithCancel(g.lifetime)
	defer stopRun()
	run, role := g.cache.Enter(g.cacheKey(r), stopRun)
	leave := sync.OnceFunc(func() {
		if role != cache.Hit {
			g.cache.Leave(run)
		}
	})
	defer context.AfterFunc(ctx, leave)()

	if role == cache.Lead {
		r.cacheRun = run
		out.SetHeader(cacheHeader, "miss")
		return g.followPlan(running, r, out)
	}
	err := g.replay(ctx, r, out, run, role)
	leave()
	if errors.Is(err, errNotShared) {
		return g.followPlan(ctx, r, out)
	}
	return err
}

// replay answers from a run. It calls no model and costs nothing, but counts against request and token limits.
func (g *Gateway) replay(ctx context.Context, r *request, out *answer.Answer, run *cache.Run, role cache.Role) error {
	waiting, cancel := context.WithDeadline(ctx, r.statusDeadline())
	defer cancel()
	source, err := run.Source(waiting)
	if err != nil && waiting.Err() != nil {
		return upstream.Unavailable(err, "the identical request that this one waits for has no answer yet")
	}
	if err != nil {
		return errNotShared
	}
	target, err := g.authorize(r, source.Model)
	if err != nil {
		return errNotShared
	}

	a := g.newAttempt(r, target)
	if g.measure(r, a.quote) != nil {
		return errNotShared
	}
	a.quote.maxTokens = source.Sending.MaxTokens
	a.row.Cache = meter.CacheJoined
	if role == cache.Hit {
		a.row.Cache = meter.CacheHit
	}
	err = g.holdForReplay(ctx, r, a, run)
	if err != nil && role == cache.Join {
		return errNotShared // A run of its own can have a tighter hold.
	}
	if err != nil {
		return err
	}

	if err := g.stay(r); err != nil {
		return err
	}
	out.SetHeader(cacheHeader, string(a.row.Cache))
	g.beginAnswer(r, a, out)
	err = g.newRelay(r, a, out, source.Server, source.Sending).Receive(run.Reader(ctx), source.Streamed)
	if errors.Is(err, upstream.ErrCut) {
		err = nil
	}
	failure := upstream.Explain(source.Model, err)
	a.setOutcome(upstream.Result{Err: failure, Cancelled: failure != nil && ctx.Err() != nil})
	if role == cache.Hit {
		a.progress.usage = run.Usage()
	}
	if failure != nil {
		return failure
	}
	return nil
}

// holdForReplay holds a replay's tokens at no cost. They are all held as prompt, since a cap cannot be lowered after the fact.
func (g *Gateway) holdForReplay(ctx context.Context, r *request, a *attempt, run *cache.Run) error {
	claim := a.quote.claim()
	claim.Rates = pricing.Rates{}
	claim.Unpriced = false
	claim.Final = true
	claim.Prompt += claim.Output * claim.Choices
	claim.Output = 0
	if a.row.Cache == meter.CacheHit {
		usage := run.Usage()
		claim.Prompt = usage.Prompt + usage.Output
		claim.Estimate = usage.Prompt
	}
	hold, err := g.enforcer.Hold(claim, time.Now())
	if errors.Is(err, quota.ErrContended) {
		hold, err = g.awaitHold(ctx, r, a, claim)
	}
	if err != nil {
		return err
	}
	a.setHold(hold)
	return nil
}

// worthKeeping reports whether an answer is a complete one of the first-choice model.
func worthKeeping(r *request, a *attempt) bool {
	if !a.progress.started || a.row.Clamped || a.quote.model != r.plan.First().Name {
		return false
	}
	return !endedEarly(a.end.Stop) && !slices.ContainsFunc(a.end.Others, endedEarly)
}

// endedEarly reports whether a choice stopped before the model had finished it or called its tools.
func endedEarly(stop dialect.Stop) bool {
	return stop.Reason != dialect.Finished && stop.Reason != dialect.CalledTools
}

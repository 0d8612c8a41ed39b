package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"launchpad/internal/gateway/cache"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// cacheHeader tells a client whether its answer was a hit, joined or a miss. From the client, it bypasses the cache.
const cacheHeader = "X-Launchpad-Cache"

var errNotShared = errors.New("the request must run by itself")

func (c *call) cacheable() bool {
	return c.Cache.Enabled() && !c.bypassesCache() && c.couldTake(c.plan.First())
}

func (c *call) bypassesCache() bool {
	control := strings.ToLower(c.Header.Get("Cache-Control"))
	return c.Header.Get(cacheHeader) != "" || strings.Contains(control, "no-cache") || strings.Contains(control, "no-store")
}

// cacheKey covers who asks, what they ask, and the settings of the model that would answer.
func (c *call) cacheKey() cache.Key {
	target := c.plan.First()
	var settings any
	if target.Hosted != nil {
		settings = target.Hosted.Spec()
	} else {
		settings, _ = c.Providers.Provider(target.Provider()) // one that is gone fails later
	}
	revision, _ := json.Marshal(settings) // both are plain data
	return cache.KeyOf(c.Body, c.Caller.Client, c.Caller.Salt, c.Codec.Name(), target.Name, string(revision), c.plan.Thinking,
		strconv.FormatBool(c.optimized.shortened()), strings.Join(c.Header.Values("Anthropic-Beta"), ","))
}

// throughCache answers from an identical request's run, or else makes the run.
// That goes on for as long as anyone wants its answer, and the request that made it pays.
func (c *call) throughCache(ctx context.Context) error {
	var leave func()
	entered := make(chan struct{})
	work, stop := c.outlive(ctx, func(func()) { <-entered; leave() })
	defer stop()
	run, role := c.Cache.Enter(c.cacheKey(), stop)
	leave = sync.OnceFunc(func() {
		if role != cache.Hit {
			c.Cache.Leave(run)
		}
	})
	close(entered)

	if role == cache.Lead {
		c.shared = run
		c.out.header.Set(cacheHeader, "miss")
		return c.followPlan(work)
	}
	err := c.replay(ctx, run, role)
	if leave(); errors.Is(err, errNotShared) {
		return c.followPlan(ctx)
	}
	return err
}

// replay runs no engine and costs nothing, but counts against request and token limits.
func (c *call) replay(ctx context.Context, run *cache.Run, role cache.Role) error {
	waiting, cancel := context.WithDeadline(ctx, c.arrived.Add(headerWait))
	defer cancel()
	source, err := run.Source(waiting)
	target, exists := c.Router.Target(source.Model)
	if err != nil && waiting.Err() != nil {
		return unavailable(err, "the identical request that this one waits for has no answer yet")
	} else if err != nil || !exists {
		return errNotShared
	}

	l := c.newLeg(target)
	l.server, l.size, l.maxTokens, l.row.Cache = source.Server, sizeOf(c.req, l.previous), source.Sending.MaxTokens, meter.CacheJoined
	claim := l.claim()
	claim.Rates, claim.Unpriced, claim.Final = pricing.Rates{}, false, true
	claim.Prompt, claim.Output = claim.Prompt+claim.Output*claim.Choices, 0 // a cap cannot be lowered after the fact
	if usage := run.Usage(); role == cache.Hit {
		l.row.Cache, claim.Prompt, claim.Estimate = meter.CacheHit, usage.Prompt+usage.Output, usage.Prompt
	}
	if l.hold, err = c.Enforcer.Hold(claim, time.Now()); errors.Is(err, quota.ErrContended) {
		err = l.awaitHold(ctx, claim)
	}
	if err != nil && role == cache.Join {
		return errNotShared // its own run can have a tighter hold
	}
	if c.leg = l; err != nil {
		return err
	}

	l.row.ID, l.row.Outcome, l.billed = meter.NewID(l.hold.At), meter.Cancelled, true
	c.out.header.Set(cacheHeader, string(l.row.Cache))
	l.begin()
	r := l.newRelay(source.Server, source.Sending)
	err = l.judge(ctx, r, r.run(io.NopCloser(run.Reader(ctx)), source.Streamed))
	if l.billed = err == nil || l.row.Outcome == meter.Cancelled; role == cache.Hit {
		l.reported = run.Usage()
	}
	return err
}

// share ends the run that the request made. Only a complete answer of the first-choice model is kept.
func (c *call) share(err error) {
	c.shared.Count(c.leg.end.Usage)
	c.Cache.End(c.shared, err, err == nil && c.keepable())
}

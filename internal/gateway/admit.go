package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"launchpad/internal/dialect"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

const (
	// ampleOutput is room enough for an answer that it is not worth counting the prompt to find a little more.
	ampleOutput = 16_384
	// fallbackCap is held for when neither the client nor the window caps the output.
	fallbackCap = 32_768
	// likelyOutput is what the queue expects of an answer until it has ended.
	likelyOutput = 256
)

// admit waits for the model to load, for the request's turn and for its hold,
// for no longer than the status line can wait.
func (c *call) admit(ctx context.Context) (err error) {
	ctx, cancel := context.WithDeadline(ctx, c.arrived.Add(headerWait))
	defer cancel()
	model := c.target.Model
	if c.ticket, err = c.queue(model.Name()).Enter(c.Caller.Client, c.Caller.Weight, len(c.Body)); err != nil {
		return unavailable(err, "too many requests are waiting for model %q", model.Name())
	}
	if c.info, err = model.Ready(ctx); err != nil {
		return notServing(model, err)
	}
	if err := c.fitWindow(ctx); err != nil {
		return err
	}
	if err := c.awaitTurn(ctx); err != nil {
		return err
	}
	if err := c.takeHold(ctx); err != nil {
		return err
	}
	c.row.Queued = time.Since(c.arrived)
	return nil
}

// Waiting is how many requests wait for their turn at a model.
func (g *Gateway) Waiting(model string) int {
	_, waiting := g.queue(model).Depth()
	return waiting
}

func (g *Gateway) queue(name string) *quota.Queue {
	q, ok := g.queues.Load(name)
	if !ok {
		q, _ = g.queues.LoadOrStore(name, quota.NewQueue(func() int { return g.Router.Slots(name) }))
	}
	return q.(*quota.Queue)
}

// fitWindow clamps the output cap to what the prompt leaves of the window, or
// refuses a prompt that leaves nothing. Counting costs the engine a second
// reading of the prompt, so it is done only when the estimate leaves little room.
func (c *call) fitWindow(ctx context.Context) error {
	if c.req.Embeds { // each input has the window to itself, and there is no output
		return nil
	}
	window := c.info.ContextTokens
	if c.maxTokens = cmp.Or(c.req.MaxTokens, window); window == 0 {
		return nil
	}
	if window-c.size.high < min(c.maxTokens, ampleOutput) {
		c.countPrompt(ctx)
	}
	prompt, room := c.size.least, window-c.size.high
	if c.info.Truncates {
		prompt = c.size.high // this engine would cut the prompt and not say so
	}
	if prompt >= window {
		return dialect.TooLong(prompt, window)
	}
	// An estimate is no reason to cut an answer short: if this is too much, the engine says so.
	room = max(room, min(quota.MinLoweredCap, window-prompt))
	c.maxTokens = min(c.maxTokens, room)
	return nil
}

func (c *call) countPrompt(ctx context.Context) {
	c.size.count(ctx, c.Log, c.target.Model, c.req, c.sending())
}

func (c *call) awaitTurn(ctx context.Context) error {
	expected := c.split(c.size.likely)
	expected.Output = likelyOutput
	if err := c.ticket.Wait(ctx, quota.Work(expected)); err != nil {
		return unavailable(err, "model %q is busy, and this request's turn did not come in time", c.target.Model.Name())
	}
	return nil
}

// split divides a prompt whose cache reads are not known: the conversation's previous prompt was cached.
func (c *call) split(prompt int64) pricing.Tokens {
	cached := min(c.previous.Prompt, prompt)
	return pricing.Tokens{Fresh: prompt - cached, CacheRead: cached}
}

// takeHold sets the request's worst case aside. If it has to wait for other
// holds, it does so without an engine slot, and then queues again.
func (c *call) takeHold(ctx context.Context) (err error) {
	c.row.Rates = c.Book.Price(c.row.Labels[meter.Model]).Rates // they may have changed while it waited
	wanted := c.outputCap()
	c.hold, err = c.Keeper.Hold(c.claim(wanted), time.Now())
	if errors.Is(err, quota.ErrCountPrompt) {
		c.countPrompt(ctx)
		c.hold, err = c.Keeper.Hold(c.claim(wanted), time.Now())
	}
	if errors.Is(err, quota.ErrContended) {
		c.ticket.Yield()
		if c.hold, err = c.Keeper.Await(ctx, c.claim(wanted), time.Now); err == nil {
			err = c.awaitTurn(ctx)
		}
	}
	if err != nil {
		return err
	}
	if c.maxTokens > 0 || c.hold.Capped {
		c.maxTokens = c.hold.Output
	}
	if c.hold.Output < wanted {
		c.row.LoweredCap = c.hold.Output
		c.out.header.Set("X-Launchpad-Max-Tokens-Lowered", fmt.Sprint(c.hold.Output))
	}
	return nil
}

// outputCap is the output to hold for.
func (c *call) outputCap() int64 {
	if c.req.Embeds {
		return 0
	}
	return cmp.Or(c.maxTokens, fallbackCap)
}

func (c *call) claim(outputCap int64) quota.Claim {
	return quota.Claim{
		Labels: c.row.Labels, Rates: c.row.Rates,
		Prompt: c.size.bound, Estimate: c.size.likely, Final: c.size.final,
		Output: outputCap, Choices: c.req.Choices, Unbounded: c.req.Unbounded,
	}
}

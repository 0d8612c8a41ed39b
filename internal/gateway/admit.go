package gateway

import (
	"cmp"
	"context"
	"errors"
	"time"

	"launchpad/engine"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

const (
	// fallbackCap is held for when neither the client nor the model caps the output.
	fallbackCap = 32_768
	// likelyOutput is what is expected of a conversation's first answer.
	likelyOutput = 256
)

// admit waits for the model to load, for the request's turn and for its hold.
func (l *leg) admit(ctx context.Context) error {
	if l.target.External != nil {
		l.info.Profile = l.target.External.Profile()
		l.maxTokens = min(l.req.MaxTokens, cmp.Or(l.price.MaxOutput, l.req.MaxTokens))
		if l.fit.PDF {
			l.boundPDF(ctx)
		}
	} else if err := l.enterQueue(ctx); err != nil {
		return err
	}
	if err := l.takeHold(ctx); err != nil {
		return err
	}
	l.row.Queued = time.Since(l.arrived)
	return l.stillAllowed()
}

// joinQueue takes a place in the model's queue, waits for it to load, and fits the request to its window.
func (l *leg) joinQueue(ctx context.Context) (err error) {
	if l.ticket, err = l.queue(l.target.Name).Enter(l.Caller.Client, l.Caller.Weight, len(l.Body)); err != nil {
		l.queueing = true
		return unavailable(err, "too many requests are waiting for model %q", l.target.Name)
	}
	loading := l.whileLoading(ctx)
	defer loading.stop()
	if l.info, err = l.target.Hosted.Ready(loading); err != nil {
		return notServing(l.target.Name, err)
	}
	if l.Traffic == meter.Demo { // so that the estimate is the one that its Preview showed
		l.countPrompt(ctx)
	}
	return l.fitWindow(ctx)
}

func (l *leg) enterQueue(ctx context.Context) error {
	if err := l.joinQueue(ctx); err != nil || l.ticket.Pass() {
		return err
	}
	// A request that its turn would see refused does not wait for that.
	if err := l.Enforcer.Check(l.claim(), time.Now()); err != nil {
		l.countPrompt(ctx)
		if err := l.Enforcer.Check(l.claim(), time.Now()); err != nil {
			return err
		}
	}
	return l.awaitTurn(ctx)
}

// whileLoading bounds a wait for the engine. With somewhere else to go, a
// request waits neither for a restart nor for a load that is already slow.
func (l *leg) whileLoading(ctx context.Context) *lazyDeadline {
	since := time.Now()
	if l.impatient {
		switch status := l.target.Hosted.Status(); status.State {
		case engine.StateReady:
		case engine.StateRestarting:
			since = time.Time{}
		default:
			since = status.Since
		}
	}
	return until(ctx, l.patience(route.Down, since))
}

// Waiting is how many requests wait for their turn at a model.
func (g *Gateway) Waiting(model string) int {
	_, waiting := g.queue(model).Depth()
	return waiting
}

// Refill hands out a model's free slots. It must be called when Router.Slots grows.
func (g *Gateway) Refill(model string) { g.queue(model).Refill() }

func (g *Gateway) queue(name string) *quota.Queue {
	q, ok := g.queues.Load(name)
	if !ok {
		q, _ = g.queues.LoadOrStore(name, quota.NewQueue(func() int { return g.Router.Slots(name) }))
	}
	return q.(*quota.Queue)
}

func (l *leg) awaitTurn(ctx context.Context) error {
	ctx, cancel := context.WithDeadline(ctx, l.patience(route.Busy, time.Now()))
	defer cancel()
	if err := l.ticket.Wait(ctx, quota.Work(l.expected())); err != nil {
		l.queueing = true
		return unavailable(err, "model %q is busy, and this request's turn did not come in time", l.target.Name)
	}
	return nil
}

// expected is the usage that the request is likely to have.
func (l *leg) expected() pricing.Tokens {
	tokens := l.split(l.size.likely)
	tokens.Output = min(cmp.Or(l.previous.Output, likelyOutput), l.outputCap()) * l.choices
	return tokens
}

// split divides a prompt whose cache reads are not known: the conversation's previous prompt was cached.
func (l *leg) split(prompt int64) pricing.Tokens {
	cached := min(l.previous.Prompt, prompt)
	return pricing.Tokens{Fresh: prompt - cached, CacheRead: cached}
}

// takeHold sets the request's worst case aside. If it has to wait for other
// holds, it does so without an engine slot, and then queues again.
func (l *leg) takeHold(ctx context.Context) (err error) {
	l.price = l.Book.Price(l.target.Name) // it may have changed while the request waited
	l.hold, err = l.Enforcer.Hold(l.claim(), time.Now())
	if errors.Is(err, quota.ErrCountPrompt) {
		l.countPrompt(ctx)
		l.hold, err = l.Enforcer.Hold(l.claim(), time.Now())
	}
	if errors.Is(err, quota.ErrContended) {
		err = l.awaitHold(ctx, l.claim())
	}
	if l.hold == nil {
		return err
	}
	l.row.ID = meter.NewID(l.hold.At)
	if l.hold.Output < l.outputCap() {
		l.row.LoweredCap = l.hold.Output
	}
	if l.maxTokens > 0 || l.hold.Capped {
		l.maxTokens = l.hold.Output
	}
	return err
}

func (l *leg) awaitHold(ctx context.Context, claim quota.Claim) (err error) {
	if l.ticket != nil {
		l.ticket.Yield()
	}
	waiting, cancel := context.WithDeadline(ctx, l.patience(route.Spent, time.Now()))
	defer cancel()
	if l.hold, err = l.Enforcer.Await(waiting, claim, time.Now); err != nil || l.ticket == nil {
		return err
	}
	return l.awaitTurn(ctx)
}

// outputCap is the output to hold for.
func (l *leg) outputCap() int64 {
	if l.req.Embeds {
		return 0
	}
	return cmp.Or(l.maxTokens, min(fallbackCap, cmp.Or(l.price.MaxOutput, fallbackCap)))
}

func (l *leg) claim() quota.Claim {
	return quota.Claim{
		Labels: l.row.Labels, Rates: l.price.Dearest(l.size.bound, l.fit.Class), Unpriced: !l.price.Priced(),
		Prompt: l.size.bound, Estimate: l.size.likely, Final: l.size.final,
		Output: l.outputCap(), Choices: l.choices, Unbounded: l.fit.Unbounded,
	}
}

// stillAllowed refuses a request whose key was revoked, or whose client was suspended or deleted, while it waited.
func (l *leg) stillAllowed() (err error) {
	if l.Secret != "" {
		_, err = l.identify(l.Secret)
	}
	return err
}

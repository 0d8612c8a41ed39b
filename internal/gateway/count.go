package gateway

import (
	"context"
	"errors"
	"time"

	"launchpad/internal/gateway/upstream"
	"launchpad/internal/route"
	"launchpad/meter"
)

// countTimeout bounds a count, with its wait for the tokenizer.
const countTimeout = 30 * time.Second

// CountTokens counts a prompt as its model would get it, or else estimates high. It bills
// nothing, holds nothing and loads no model. A caller whom a limit refuses gets the estimate.
func (g *Gateway) CountTokens(ctx context.Context, in Incoming) (int64, error) {
	r := g.newRequest(in)
	defer r.releaseBody()
	if err := g.prepare(ctx, r, askNobody); err != nil && !isLimitRefusal(err) {
		return 0, err
	}
	q := g.newQuote(r, r.plan.First())
	err := g.checkRequest(r, q)
	if err != nil && !isLimitRefusal(err) {
		return 0, err
	}
	if err == nil && g.fit(ctx, r, q, time.Time{}) == nil {
		g.countIfServing(ctx, r, q)
	}
	return q.size.High, nil
}

// countIfServing is countPrompt for a request that will not be sent, and so must not wake a model. It reports whether the model serves.
func (g *Gateway) countIfServing(ctx context.Context, r *request, q *quote) bool {
	if !q.upstream.Serving() {
		return false
	}
	info, err := q.upstream.Ready(ctx)
	if err != nil {
		return false
	}
	q.info = info
	g.countPrompt(ctx, r, q)
	return true
}

// countPrompt asks the model's tokenizer, once, to replace the quote's estimate.
func (g *Gateway) countPrompt(ctx context.Context, r *request, q *quote) {
	if q.size.Final {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	call := g.newCall(r, q)
	call.Authorize = func() (route.Target, error) { return g.authorize(r, q.model) }
	call.Mask = func(body []byte) ([]byte, error) { return g.maskForCounting(ctx, r, q, body) }
	call.Record = func() error { return g.recordCount(r, q) }
	count, err := q.upstream.Count(ctx, call, q.size)
	if err == nil {
		q.size.SetCount(count.Tokens, count.Margin)
		return
	}
	q.size.SetUncountable()
	if !errors.Is(err, upstream.ErrNotCounted) && ctx.Err() == nil {
		g.log.Warn("a prompt could not be counted", "model", q.model) // The cause may quote the prompt.
	}
}

// recordCount leaves a row for a prompt that is about to leave the box to be counted. The row costs nothing and is no request.
func (g *Gateway) recordCount(r *request, q *quote) error {
	row := &meter.Row{
		ID: meter.NewID(time.Now()), Labels: q.labels, Dialect: r.in.Endpoint.Codec().Name(), Requested: cleanTag(r.model),
		Own: true, Outcome: meter.Answered, Reason: "token count",
	}
	return g.ledger.Commit(row)
}

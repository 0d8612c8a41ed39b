package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// settle prices the request, commits its row and gives up all that it held.
// It returns what the client is to be told: nil only once the row is on disk.
func (c *call) settle(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		if err = context.Cause(ctx); !errors.Is(err, ErrShutdown) {
			err = errHungUp
		}
	}
	c.conclude(err)
	if c.ticket != nil {
		c.ticket.Leave(quota.Work(c.row.Tokens))
	}

	now := time.Now()
	row := c.row // a copy, so that the ledger does not keep the call alive
	row.Took = now.Sub(c.arrived)
	if row.ID == (meter.ID{}) {
		row.ID = meter.NewID(now)
		c.out.identify(row.ID)
	}
	var commitErr error
	if c.hold != nil {
		commitErr = c.Keeper.Settle(c.hold, &row, now)
	} else {
		commitErr = c.Ledger.Commit(&row)
	}
	if err == nil && commitErr != nil {
		return ledgerError(commitErr)
	}
	return err
}

// conclude records how the request ended, and prices what is to be paid for.
func (c *call) conclude(err error) {
	if err == nil {
		c.row.Outcome = meter.Answered
		c.price()
		return
	}
	failure := explain(err)
	c.row.HTTPStatus, c.row.Reason = failure.Status, c.reason(failure)
	switch {
	case c.sent:
		c.row.Outcome = meter.Cancelled
		c.price()
	case len(c.row.Attempts) > 0 && failure.Status >= http.StatusInternalServerError:
		c.row.Outcome = meter.Failed
	default:
		c.row.Outcome = meter.Refused
	}
	if c.row.Outcome == meter.Failed || failure.Status == errInternal.Status {
		c.Log.Warn("a request failed", "client", c.Caller.Client, "model", c.row.Labels[meter.Model], "reason", c.row.Reason, "status", failure.Status)
	}
}

// reason is what the ledger keeps of an error. What a parser or an engine says
// can quote the prompt, so only messages made of our own words are kept.
func (c *call) reason(failure *dialect.Error) string {
	switch {
	case failure.Status == http.StatusTooManyRequests, failure.Status == statusHungUp, failure.Code == dialect.CodeContextLength:
		return failure.Message
	case len(c.row.Attempts) > 0 && failure.Status >= http.StatusInternalServerError:
		return "the engine failed"
	case len(c.row.Attempts) > 0:
		return "the engine refused the request"
	case failure.Status == http.StatusBadRequest:
		return "the request is not valid"
	}
	return failure.Message
}

// price takes the engine's counts as the truth, and estimates only what never came.
func (c *call) price() {
	u, answered := c.reported, c.row.Outcome == meter.Answered
	tokens, status := pricing.Tokens{Fresh: u.Prompt - u.Cached, CacheRead: u.Cached, Output: u.Output}, meter.Computed
	if !answered || !u.HasPrompt || !u.HasOutput {
		tokens, status = c.estimate(tokens), meter.Estimated
	}
	c.row.Price(tokens, status)
	c.row.CacheUnreported = status == meter.Computed && !u.HasCached
	c.end.Usage = dialect.Usage{
		Prompt: tokens.Prompt(), Cached: tokens.CacheRead, Output: tokens.Output, Reasoning: min(u.Reasoning, tokens.Output),
		HasPrompt: true, HasCached: !c.row.CacheUnreported, HasOutput: true,
	}

	turn := c.previous
	if turn.Replica = c.replica; u.HasPrompt {
		turn = route.Turn{Replica: c.replica, Prompt: u.Prompt, Bytes: c.size.bytes}
	}
	c.conversations.Add(c.conversation, turn)
}

// estimate fills in the counts that were not reported, never above the hold.
func (c *call) estimate(reported pricing.Tokens) pricing.Tokens {
	tokens := reported
	switch {
	case !c.reported.HasPrompt:
		tokens = c.split(min(c.size.likely, c.size.bound))
	case !c.reported.HasCached:
		tokens = c.split(c.reported.Prompt)
	}
	if tokens.Output = reported.Output; !c.reported.HasOutput {
		tokens.Output = min(c.produced, c.hold.Output*c.choices)
	}
	return tokens
}

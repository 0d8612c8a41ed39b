package gateway

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
	"launchpad/meter"
	"launchpad/pricing"
)

const maxErrorBytes = 64 << 10

// exchange sends the request and relays the answer.
func (l *leg) exchange(ctx context.Context) error {
	expected := l.expected()
	l.row.Estimate = l.listPrice(expected)
	l.begin()
	if l.target.External != nil {
		return l.callProvider(ctx, expected)
	}
	if l.replica = l.previous.Replica; l.replica == "" { // once for each conversation
		if relaxed := l.req.Relaxed(l.info.Profile.Grammar); len(relaxed) > 0 {
			l.Log.Info("left out schema keywords that the engine cannot compile", "model", l.target.Name, "keywords", relaxed)
		}
	}
	loading := l.whileLoading(ctx)
	defer loading.stop()
	tried := len(l.attempts)
	if err := l.callEngine(ctx, loading); err == nil || len(l.attempts) == tried || !l.retries(ctx, explain(err)) {
		return err
	}
	l.out.discard(l.req)
	if !l.impatient { // an answer that has begun can wait for a restart, whatever the time
		loading = until(ctx, time.Now().Add(headerWait))
		defer loading.stop()
	}
	return l.callEngine(ctx, loading)
}

// retries reports whether an attempt that failed is made once more, and mends it if it can.
func (l *leg) retries(ctx context.Context, failure *dialect.Error) bool {
	switch {
	case l.req == nil || ctx.Err() != nil:
		return false
	case failure.Code != dialect.CodeContextLength:
		return failure.RetryAfter > 0
	}
	return l.shedCap(failure)
}

func (l *leg) callEngine(ctx, loading context.Context) (err error) {
	lease, err := l.target.Hosted.Lease(loading, l.replica)
	if err != nil {
		return notServing(l.target.Name, err)
	}
	defer func() { lease.Release(l.row.Outcome == meter.Failed) }()
	defer l.unstow(ctx)
	l.replica = lease.Replica()
	return l.attempt(ctx, func(body []byte, streamed bool) (*http.Response, error) {
		return lease.Post(ctx, engine.Request{Path: "/v1" + l.server.Path(), Body: body, Streamed: streamed, Written: func() {
			pool.Put(body)
			l.stow()
			l.room.passedOn()
		}})
	})
}

// callProvider first records the call, so that it is paid for even if the daemon dies.
func (l *leg) callProvider(ctx context.Context, expected pricing.Tokens) error {
	l.room.passedOn()
	flying := l.lastRow()
	flying.Outcome = meter.Cancelled
	flying.Bill(l.price, expected, meter.Estimated)
	l.compare(flying)
	if err := l.Ledger.Begin(flying); err != nil {
		return ledgerError(err)
	}
	if l.ProviderDrain > 0 {
		var stop func()
		ctx, stop = l.outlive(ctx, func(stop func()) { time.AfterFunc(l.ProviderDrain, stop) })
		defer stop()
	}
	return l.attempt(ctx, func(body []byte, _ bool) (*http.Response, error) {
		calling, answered := l.whileUnanswered(ctx)
		defer answered()
		return l.target.External.Post(calling, l.server.Path(), body, l.Header)
	})
}

// upstreamBody returns a buffer from the pool.
func (l *leg) upstreamBody(sending dialect.Sending) []byte {
	return l.server.AppendRequest(pool.Get(len(l.Body) + len(l.Body)/16 + 512)[:0], l.req, sending)
}

// attempt makes one call, and records how it went and whether it is to be paid for.
func (l *leg) attempt(ctx context.Context, post func(body []byte, streamed bool) (*http.Response, error)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	began, sending := time.Now(), l.sending()
	r := l.newRelay(l.server, sending)
	l.row.Outcome, l.billed = meter.Cancelled, true // unless it is seen to end otherwise
	resp, err := post(l.upstreamBody(sending), sending.Stream)
	accepted := err == nil && resp.StatusCode == http.StatusOK
	if accepted {
		err = r.run(resp.Body, strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream"))
	} else if err == nil {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status is enough to go on
		_ = resp.Body.Close()
		err = provider.Heed(l.server.ReadError(resp.StatusCode, text), resp.Header, time.Now())
	}

	attempt := meter.Attempt{Model: l.target.Name, Provider: l.target.Provider(), Replica: l.replica, Took: time.Since(began)}
	if err = l.judge(ctx, r, err); err != nil {
		// A provider charges for what it has begun; a hosted engine's failure costs nothing.
		l.billed = l.row.Outcome == meter.Cancelled || accepted && l.target.External != nil && (l.reported.HasPrompt || r.reader.Started())
		attempt.HTTPStatus, attempt.Reason = explain(err).Status, l.reason(explain(err))
	}
	attempt.Outcome = l.row.Outcome
	l.attempts = append(l.attempts, attempt)
	return err
}

// judge sets the outcome of a relay that ended with err, and returns the error for the client.
func (l *leg) judge(ctx context.Context, r *relay, err error) error {
	l.reported, l.produced = r.reader.Usage(), r.reader.Generated()
	if l.target.External != nil && l.row.Cache == "" {
		l.row.RawUsage = r.reader.RawUsage()
	}
	switch {
	case err == nil:
		l.row.Outcome = meter.Answered
		return nil
	case ctx.Err() != nil:
		l.row.Outcome = meter.Cancelled
		return interruption(ctx)
	}
	failure := upstreamError(l.target.Name, err)
	if l.row.Outcome = meter.Refused; failure.Status >= http.StatusInternalServerError || r.reader.Started() || l.reported.HasPrompt {
		l.row.Outcome = meter.Failed
	}
	return failure
}

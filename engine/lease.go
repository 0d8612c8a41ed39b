package engine

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

var errLostBeforeSending = errors.New("the engine went down before the request was sent")

// Lease is one request's claim on one running engine, which is not stopped on
// purpose until its leases are released or the drain times out.
type Lease struct {
	replica  *replica
	instance *instance
	info     Info
	// alone is true if the engine had no other request, so that this one shows its pace.
	alone bool
	body  watchedBody

	// waiting is true while the engine owes us bytes, and false while our client is slow to take them.
	waiting atomic.Bool
	// reads counts the reads of the answer that held output.
	reads atomic.Uint64
	// reachedEngine is true once a connection was made for the request.
	reachedEngine atomic.Bool
	// metShortage is true if the request failed for want of our own descriptors, memory or ports.
	metShortage atomic.Bool

	mu      sync.Mutex
	current sentRequest
	abort   context.CancelCauseFunc
}

// A sentRequest is what the watchers know of a request: the work that may keep the engine silent.
type sentRequest struct {
	sent  time.Time
	bytes int
	// unreadBytes equals bytes until the engine is past the prompt, and is then 0.
	unreadBytes int
	// unseenTokens is the output that the engine may make before it sends any.
	unseenTokens int64
	// heldBackTokens is the output that a parser may keep until a tool call is whole.
	heldBackTokens int64
}

// Request is a call to an engine.
type Request struct {
	// Path is such as /v1/chat/completions.
	Path string
	// Body is JSON.
	Body []byte
	// Streamed says that Body asks for a stream.
	Streamed bool
	// MaxTokens is the output cap in Body, for all its choices together, or 0 if it has none.
	MaxTokens int64
	// HasTools says that Body declares tools.
	HasTools bool
	// Written, if set, is called once Body has been sent.
	Written func()
}

// Replica names the engine, and stays the same when that engine restarts.
func (l *Lease) Replica() string { return l.replica.name }

// Info describes the leased engine, which may be newer than the one Ready described.
func (l *Lease) Info() Info { return l.info }

// Post sends a request. Cancelling ctx or closing the response's body stops the
// generation. Should the engine hang, Post or the read of the answer fails.
// Should it stop answering this request alone, they fail with ErrStalled.
func (l *Lease) Post(ctx context.Context, r Request) (*http.Response, error) {
	ctx, abort := context.WithCancelCause(ctx)
	l.begin(r, abort)
	if l.instance.fate.Load() == fateLost { // Nothing watches the engine any more.
		abort(nil)
		return nil, errLostBeforeSending
	}

	l.waiting.Store(true)
	resp, err := l.instance.client.HTTP.Do(ctx, http.MethodPost, r.Path, r.Body, r.Written)
	l.waiting.Store(false)
	if err != nil {
		l.reachedEngine.Store(!driver.IsDialError(err))
		l.metShortage.Store(failure.IsShortage(err))
		err = cmp.Or(context.Cause(ctx), err)
		abort(nil)
		return nil, err
	}
	l.reachedEngine.Store(true)

	isStream := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
	l.body = watchedBody{
		body: resp.Body, lease: l, ctx: ctx, cancel: abort,
		isOutput: resp.StatusCode == http.StatusOK, showsPace: l.alone && isStream,
	}
	resp.Body = &l.body
	return resp, nil
}

func (l *Lease) begin(r Request, abort context.CancelCauseFunc) {
	request := sentRequest{
		sent: time.Now(), bytes: len(r.Body), unreadBytes: len(r.Body), unseenTokens: r.unseenTokens(),
		heldBackTokens: r.heldBackTokens(),
	}
	l.reads.Store(0)
	l.reachedEngine.Store(false)
	l.metShortage.Store(false)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current = request
	l.abort = abort
}

func (l *Lease) request() sentRequest {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

// notePromptRead records that the engine is past the request's prompt.
func (l *Lease) notePromptRead() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current.unreadBytes = 0
}

// fail ends the lease's request, if it has one, with cause.
func (l *Lease) fail(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.abort != nil {
		l.abort(cause)
	}
}

// Release ends the lease. failed says that the engine itself misbehaved, not
// the request or the client; it then gets no more leases until it passes a health check.
func (l *Lease) Release(failed bool) {
	outcome := leaseSucceeded
	switch {
	case l.metShortage.Load():
		outcome = leaseProvedNothing
	case failed:
		outcome = leaseFailed
	}
	l.release(outcome)
}

func (l *Lease) release(outcome leaseOutcome) {
	if l.instance.removeLease(l, outcome) {
		l.replica.model.leaseEnded()
	}
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// readsToDecode is how many reads show that an engine is past the prompt. The
// first may be no more than a role, sent on arrival.
const readsToDecode = 3

// Lease is one request's claim on one running engine, which is not stopped on
// purpose until its leases are released or the drain times out.
type Lease struct {
	replica  *replica
	instance *instance
	info     Info
	// waiting is set while the engine owes us bytes, and not while our client is slow to take them.
	waiting atomic.Bool

	mu      sync.Mutex
	request []byte // during Post
	unread  int    // the request's size, until the engine is past the prompt
	abort   context.CancelCauseFunc
}

// Lease waits as Ready does, then claims an engine: preferReplica unless that
// one is overloaded. It does not enforce Slots; the caller's queue does.
func (m *Model) Lease(ctx context.Context, preferReplica string) (l *Lease, err error) {
	err = m.await(ctx, preferReplica, func(r *replica) { l = r.leaseLocked() })
	return l, err
}

func (r *replica) leaseLocked() *Lease {
	l := &Lease{replica: r, instance: r.serving, info: r.info}
	r.serving.leases[l] = struct{}{}
	r.model.inFlight++
	r.model.leased++
	r.picked = r.model.leased
	return l
}

// Replica names the engine, and stays the same when that engine restarts.
func (l *Lease) Replica() string { return l.replica.name }

// Info describes the leased engine, which may be newer than the one Ready described.
func (l *Lease) Info() Info { return l.info }

// Post sends a JSON body to a path such as /v1/chat/completions. Cancelling ctx
// or closing the response's body stops the generation. Should the engine hang,
// Post or the read of the answer fails. body is not used after Post returns.
func (l *Lease) Post(ctx context.Context, path string, body []byte) (*http.Response, error) {
	ctx, abort := context.WithCancelCause(ctx)
	l.update(func() { l.request, l.unread, l.abort = body, len(body), abort })
	defer l.update(func() { l.request = nil })
	l.waiting.Store(true)
	defer l.waiting.Store(false)
	resp, err := l.instance.transport.Do(ctx, http.MethodPost, path, body)
	if err != nil {
		defer abort(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	resp.Body = &watchedBody{ReadCloser: resp.Body, lease: l, ctx: ctx, output: resp.StatusCode == http.StatusOK, end: abort}
	return resp, nil
}

// A watchedBody tells the watchdog when we wait for the engine, and when it delivers.
type watchedBody struct {
	io.ReadCloser
	lease  *Lease
	ctx    context.Context
	output bool // an error's text is not
	reads  int
	end    context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	l := b.lease
	l.waiting.Store(true)
	n, err := b.ReadCloser.Read(p)
	l.waiting.Store(false)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	if n > 0 && b.output && p[0] != ':' { // a comment only keeps the connection open
		l.instance.progress.Add(1)
		if b.reads++; b.reads == readsToDecode {
			l.update(func() { l.unread = 0 })
		}
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.end(nil)
	return b.ReadCloser.Close()
}

func (l *Lease) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// Release ends the lease. failed says that the engine itself misbehaved, not
// the request or the client; it then gets no more leases until it passes a health check.
func (l *Lease) Release(failed bool) {
	l.update(func() { l.unread = 0 })
	m, in := l.replica.model, l.instance
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, held := in.leases[l]; !held {
		return
	}
	delete(in.leases, l)
	m.inFlight--
	m.lastUse = time.Now()
	if len(in.leases) == 0 {
		nudge(in.idle)
	}
	if failed {
		in.doubts++
		in.failing, in.failedAt = true, m.lastUse
		nudge(in.doubted)
	} else {
		in.served, in.failing = true, false
	}
}

// nudge signals on a channel of capacity 1 without waiting.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

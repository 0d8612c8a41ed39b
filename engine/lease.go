package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// readsToDecode is how many reads show that an engine is past the prompt. The
// first may be some greeting that is sent on arrival.
const readsToDecode = 2

// Lease is one request's claim on one running engine, which is not stopped on
// purpose until its leases are released or the drain times out.
type Lease struct {
	replica  *replica
	instance *instance
	info     Info
	alone    bool // the engine had no other request, so this one shows its pace
	// waiting is set while the engine owes us bytes, and not while our client is slow to take them.
	waiting atomic.Bool
	// reachedEngine is set once a connection was made for the request.
	reachedEngine atomic.Bool
	// metShortage is set if the request failed for want of our own descriptors, memory or ports.
	metShortage atomic.Bool
	// reads counts the reads of the answer that held output.
	reads atomic.Uint64
	body  watchedBody

	mu      sync.Mutex
	pending pendingWork
	sent    time.Time
	abort   context.CancelCauseFunc
}

// pendingWork is what a request may keep an engine busy with, without output.
type pendingWork struct {
	requestBytes int
	// unreadBytes is the request's size, until the engine is past the prompt.
	unreadBytes int
	// unseenTokens is the output that the engine may make before it sends any.
	unseenTokens int64
	hasTools     bool
}

func (l *Lease) work() pendingWork {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pending
}

// fail ends the lease's request, if it has one, with cause.
func (l *Lease) fail(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.abort != nil {
		l.abort(cause)
	}
}

// Lease waits as Ready does, then claims an engine: preferReplica unless that
// one is overloaded. It does not enforce Slots; the caller's queue does.
func (m *Model) Lease(ctx context.Context, preferReplica string) (l *Lease, err error) {
	err = m.await(ctx, preferReplica, func(r *replica) { l = r.leaseLocked() })
	return l, err
}

func (r *replica) leaseLocked() *Lease {
	l := &Lease{replica: r, instance: r.serving, info: r.info, alone: len(r.serving.leases) == 0}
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

// Request is a call to an engine.
type Request struct {
	Path     string // such as /v1/chat/completions
	Body     []byte // JSON
	Streamed bool   // Body asks for a stream
	Written  func() // if set, is called once Body is no longer needed
}

// Post sends a request. Cancelling ctx or closing the response's body stops the
// generation. Should the engine hang, Post or the read of the answer fails.
// Should it stop answering this request alone, they fail with ErrStalled.
func (l *Lease) Post(ctx context.Context, r Request) (*http.Response, error) {
	ctx, abort := context.WithCancelCause(ctx)
	work := pendingWork{
		requestBytes: len(r.Body), unreadBytes: len(r.Body), unseenTokens: r.unseenOutput(),
		hasTools: bytes.Contains(r.Body, []byte(`"tools"`)),
	}
	l.update(func() { l.pending, l.sent, l.abort = work, time.Now(), abort })
	l.reads.Store(0)
	l.waiting.Store(true)
	defer l.waiting.Store(false)
	resp, err := l.instance.transport.Do(ctx, http.MethodPost, r.Path, r.Body, r.Written)
	l.reachedEngine.Store(!isDialError(err))
	l.metShortage.Store(err != nil && isShortage(err))
	if err != nil {
		defer abort(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	l.body = watchedBody{
		ReadCloser: resp.Body, lease: l, ctx: ctx, output: resp.StatusCode == http.StatusOK, end: abort,
		timed: l.alone && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream"),
	}
	resp.Body = &l.body
	return resp, nil
}

// A watchedBody tells the watchdog when we wait for the engine, and when it delivers.
type watchedBody struct {
	io.ReadCloser
	lease  *Lease
	ctx    context.Context
	output bool // an error's text is not
	timed  bool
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
	if n > 0 && b.output && (l.reads.Load() > 0 && p[0] == 'd' || !isFiller(p[:n])) {
		l.instance.progress.Add(1)
		if reads := l.reads.Add(1); reads <= readsToDecode {
			l.update(func() {
				l.instance.noteAnswered(l.sent)
				if b.timed {
					l.instance.sawPrompt(l.pending.unreadBytes, time.Since(l.sent))
				}
				if reads == readsToDecode {
					l.pending.unreadBytes = 0
				}
			})
		}
	}
	return n, err
}

// isFiller reports whether part of an answer holds only what a server can send
// with no model behind it: blank lines, comments, and a chunk that names the role.
func isFiller(part []byte) bool {
	for line := range bytes.Lines(part) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == ':' {
			continue
		}
		data, isEvent := bytes.CutPrefix(line, []byte("data:"))
		if !isEvent {
			return false
		}
		delta := gjson.GetBytes(data, "choices.0.delta")
		if !delta.Get("role").Exists() {
			return false
		}
		for key, value := range delta.ForEach {
			if key.Str != "role" && value.String() != "" && value.Raw != "[]" {
				return false
			}
		}
	}
	return true
}

// sentFor is the time since the request was sent.
func (l *Lease) sentFor() (d time.Duration) {
	l.update(func() { d = time.Since(l.sent) })
	return d
}

func (b *watchedBody) Unwrap() io.Reader { return b.ReadCloser }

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
	l.update(func() { l.pending.unreadBytes = 0 })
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
	if l.metShortage.Load() {
		return
	}
	if failed {
		if in.doubts++; in.failures == 0 {
			in.failingSince = m.lastUse
		}
		in.failures, in.failedAt = in.failures+1, m.lastUse
		nudge(in.doubted)
	} else {
		in.served, in.failures = true, 0
	}
}

// nudge signals on a channel of capacity 1 without waiting.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

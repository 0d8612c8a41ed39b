package engine

import (
	"context"
	"net/http"
)

// Lease is one request's claim on one running engine, which is not stopped on
// purpose until its leases are released or the drain times out.
type Lease struct {
	replica  *replica
	instance *instance
	info     Info
	released bool // guarded by the model's mutex
}

// Lease waits as Ready does, then claims an engine: preferReplica if that one
// has room. It does not enforce Info.Concurrency; the caller's queue does.
func (m *Model) Lease(ctx context.Context, preferReplica string) (l *Lease, err error) {
	err = m.await(ctx, preferReplica, func(r *replica) {
		l = &Lease{replica: r, instance: r.serving, info: r.info}
		r.serving.leases++
		m.inFlight++
	})
	return l, err
}

// Replica names the engine, and stays the same when that engine restarts.
func (l *Lease) Replica() string { return l.replica.status.Name }

// Info describes the leased engine, which may be newer than the one Ready described.
func (l *Lease) Info() Info { return l.info }

// Post sends a JSON body to a path such as /v1/chat/completions. Cancelling ctx
// or closing the response's body stops the generation.
func (l *Lease) Post(ctx context.Context, path string, body []byte) (*http.Response, error) {
	return l.instance.send(ctx, http.MethodPost, path, body)
}

// Progress records that the engine produced output.
func (l *Lease) Progress() { l.instance.progress.Add(1) }

// Release ends the lease. failed says that the engine itself misbehaved, not
// the request or the client; it then gets no more leases until it passes a health check.
func (l *Lease) Release(failed bool) {
	m, in := l.replica.model, l.instance
	m.mu.Lock()
	defer m.mu.Unlock()
	if l.released {
		return
	}
	l.released = true
	m.inFlight--
	if in.leases--; in.leases == 0 {
		nudge(in.idle)
	}
	if failed {
		in.doubts++
		nudge(in.doubted)
	} else {
		in.served = true
	}
}

// nudge signals on a channel of capacity 1 without waiting.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

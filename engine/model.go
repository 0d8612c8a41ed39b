package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// Model is a name that clients ask for, over the engines that serve it. It is
// safe for concurrent use.
type Model struct {
	fleet *Fleet
	name  string
	logs  logBook

	// mu also guards the shared fields of the model's replicas and instances.
	mu       sync.Mutex
	spec     Spec
	replicas []*replica
	removed  bool
	inFlight int           // includes leases on draining engines
	changed  chan struct{} // closed and replaced when waiters should look again
}

func newModel(f *Fleet, name string) *Model {
	return &Model{fleet: f, name: name, changed: make(chan struct{})}
}

// Name is the name that clients ask for.
func (m *Model) Name() string { return m.name }

// Spec is the model's current settings, with secrets: show Spec.Redacted.
// Its lists must not be changed.
func (m *Model) Spec() Spec {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spec
}

// Logs is the tail of the output of each recent start, oldest first.
func (m *Model) Logs() []string { return m.logs.lines() }

// Serving reports whether the model is in the ready state.
func (m *Model) Serving() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.replicas, func(r *replica) bool { return r.serving != nil })
}

// Restart briefly drains the model's engines and starts them again, or takes
// them out of the failed state. It returns at once, and requests then wait.
func (m *Model) Restart() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.replicas {
		r.restartLocked()
	}
}

// Status reports the model's condition.
func (m *Model) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := Status{Name: m.name, Engine: m.spec.Engine, Source: m.spec.Source, State: StateStopped, InFlight: m.inFlight}
	for _, r := range m.replicas {
		rs := r.statusLocked()
		s.Replicas = append(s.Replicas, rs)
		s.Restarts += rs.Restarts
		if s.State == StateStopped || s.State == StateFailed || rs.State == StateReady {
			s.State, s.Since, s.Cause, s.Pull = rs.State, rs.Since, rs.Cause, rs.Pull
			s.ContextTokens = r.info.ContextTokens
		}
		s.Concurrency += r.info.Concurrency
	}
	return s
}

// Ready waits until the model serves. It fails at once, with ErrFailed or
// ErrStopped, when waiting cannot help.
func (m *Model) Ready(ctx context.Context) (info Info, err error) {
	err = m.await(ctx, "", func(r *replica) { info = r.info })
	return info, err
}

// CountTokens is the length of an OpenAI chat request's prompt by the engine's
// own template and tokenizer. Images may be left out of it. It never waits for a load.
func (m *Model) CountTokens(ctx context.Context, chatBody []byte) (int64, error) {
	m.mu.Lock()
	var in *instance
	if r := m.pickLocked(""); r != nil {
		in = r.serving
	}
	m.mu.Unlock()
	if in == nil {
		return 0, ErrNoTokenizer
	}
	return in.countTokens(ctx, chatBody)
}

// await calls use, with m.mu held, on a replica that can take a request.
func (m *Model) await(ctx context.Context, prefer string, use func(*replica)) error {
	for {
		m.mu.Lock()
		if r := m.pickLocked(prefer); r != nil {
			use(r)
			m.mu.Unlock()
			return nil
		}
		changed, err := m.changed, m.hopelessLocked()
		m.mu.Unlock()
		if err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// pickLocked chooses the preferred replica if it has room, else the least
// busy, or nil when none can take a request.
func (m *Model) pickLocked(prefer string) (best *replica) {
	for _, r := range m.replicas {
		switch in := r.serving; {
		case in == nil || in.doubts > 0:
		case r.status.Name == prefer && in.leases < r.info.Concurrency:
			return r
		case best == nil || in.leases < best.serving.leases:
			best = r
		}
	}
	return best
}

// hopelessLocked says why no replica is going to serve, or nil if one may.
func (m *Model) hopelessLocked() (err error) {
	if m.removed {
		return ErrStopped
	}
	for _, r := range m.replicas {
		if r.status.State != StateFailed {
			return nil
		}
		err = fmt.Errorf("%w: %s", ErrFailed, r.status.Cause)
	}
	return err
}

func (m *Model) wakeLocked() {
	close(m.changed)
	m.changed = make(chan struct{})
}

// adopt takes spec, and starts an engine for it, once those in after are gone,
// unless one runs already.
func (m *Model) adopt(spec Spec, after []*replica) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spec = spec
	for _, r := range m.replicas {
		r.reviseLocked()
	}
	if len(m.replicas) == 0 {
		m.replicas = []*replica{startReplica(m, m.name+"#1", spec, after)}
	}
}

// retire takes the model's engines out of service and has them drain and
// stop. Requests wait for their successors, unless the model is removed.
func (m *Model) retire(remove bool) []*replica {
	m.mu.Lock()
	defer m.mu.Unlock()
	retired := m.replicas
	for _, r := range retired {
		r.retire()
	}
	m.replicas, m.removed = nil, remove
	m.wakeLocked()
	return retired
}

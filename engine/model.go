package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Model is a name that clients ask for, over the engines that serve it. It is
// safe for concurrent use.
type Model struct {
	fleet *Fleet
	name  string
	logs  logBook
	slots atomic.Int64

	// mu also guards the shared fields of the model's replicas and instances.
	mu       sync.Mutex
	spec     Spec
	replicas []*replica
	rollout  *rollout // the latest
	settled  bool     // spec has been put into force; false during and after a first deployment that has not succeeded
	removed  bool
	lastUse  time.Time
	leased   uint64        // leases ever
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

// Deployed is false for a model whose first Deploy is under way, or has failed.
func (m *Model) Deployed() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.settled
}

// Logs is the tail of the output of each recent start, oldest first.
func (m *Model) Logs() []string { return m.logs.after(0).Lines }

// LogsAfter is the part of Logs that came after an earlier page's Next.
func (m *Model) LogsAfter(next uint64) LogPage { return m.logs.after(next) }

// Vision reports whether the model takes images, as far as is known without loading it.
func (m *Model) Vision() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spec.Vision || slices.ContainsFunc(m.replicas, func(r *replica) bool { return r.info.Profile.Vision })
}

// Serving reports whether the model is ready, or unloaded for want of requests.
func (m *Model) Serving() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.replicas, func(r *replica) bool { return r.serving != nil || r.status.State == StateUnloaded })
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
			s.NextTry = rs.NextTry
		}
		s.Concurrency += rs.Slots
	}
	s.ContextTokens = m.windowLocked()
	if m.rollout == nil || m.removed {
		return s
	}
	d := m.rollout.statusLocked()
	if s.Deployment = d; len(m.replicas) == 0 {
		s.Since, s.Cause, s.Pull = d.Began, d.Cause, d.Pull
		s.State = cmp.Or(map[Stage]State{StagePulling: StatePulling, StageDraining: StateWaiting, StageFailed: StateFailed}[d.Stage], StateLoading)
	}
	return s
}

// Ready waits until the model serves. It fails at once, with ErrFailed or
// ErrStopped, when waiting cannot help.
func (m *Model) Ready(ctx context.Context) (info Info, err error) {
	err = m.await(ctx, "", func(r *replica) {
		info = r.info
		info.ContextTokens = m.windowLocked()
	})
	return info, err
}

// windowLocked is the smallest known window, since any replica may get a request.
func (m *Model) windowLocked() (window int64) {
	for _, r := range m.replicas {
		if own := r.info.ContextTokens; own > 0 {
			window = min(own, cmp.Or(window, own))
		}
	}
	return window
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
	return m.until(ctx, func() (bool, error) {
		m.wantLocked()
		r := m.pickLocked(prefer)
		if r == nil {
			return false, m.hopelessLocked()
		}
		use(r)
		return true, nil
	})
}

// shunned is how long a replica that failed a request is the last choice.
const shunned = 5 * time.Second

// pickLocked chooses the preferred replica if it has room, else the one that is
// least full, or nil when none can take a request.
func (m *Model) pickLocked(prefer string) (best *replica) {
	var bestFill float64
	for _, r := range m.replicas {
		in := r.serving
		if in == nil || in.doubts > 0 {
			continue
		}
		fill := float64(len(in.leases)) / float64(r.slotsLocked())
		if in.failures > 0 && time.Since(in.failedAt) < shunned {
			fill++ // so that a retry goes elsewhere
		}
		if r.name == prefer && fill < 1 {
			return r
		}
		if best == nil || fill < bestFill || fill == bestFill && r.picked < best.picked {
			best, bestFill = r, fill
		}
	}
	return best
}

// hopelessLocked says why no replica is going to serve, or nil if one may.
func (m *Model) hopelessLocked() error {
	var cause string
	switch {
	case m.removed:
		return ErrStopped
	case m.rollingLocked(), m.settled && len(m.replicas) == 0: // its engines are about to start
		return nil
	case m.rollout != nil:
		cause = m.rollout.status.Cause
	}
	for _, r := range m.replicas {
		if r.status.State != StateFailed {
			return nil
		}
		cause = r.status.Cause
	}
	return fmt.Errorf("%w: %s", ErrFailed, cause)
}

// wakeLocked publishes a change of state.
func (m *Model) wakeLocked() {
	m.countSlotsLocked()
	close(m.changed)
	m.changed = make(chan struct{})
}

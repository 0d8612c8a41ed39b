package engine

import (
	"cmp"
	"context"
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
	// published is a copy of replicas, for Slots to read without the mutex.
	published atomic.Pointer[[]*replica]

	mu   sync.Mutex
	spec Spec
	// replicas take the model's traffic. The slice is replaced, and never edited.
	replicas []*replica
	// rollout is the latest one, which may have ended.
	rollout *rollout
	// deployed is false until spec has first been put into force.
	deployed bool
	removed  bool
	starter  starterRole
	lastUse  time.Time
	// inFlight counts the leases that are held, on draining engines too.
	inFlight int
	// leaseCount numbers the leases.
	leaseCount uint64
	// lastSlots is what Slots was when the waiters were last woken.
	lastSlots int
	// changed is closed and replaced when waiters should look again.
	changed chan struct{}
}

func newModel(f *Fleet, name string) *Model {
	m := &Model{fleet: f, name: name, changed: make(chan struct{})}
	m.published.Store(new([]*replica))
	return m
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
	return m.deployed
}

// Logs is the tail of the output of each recent start, oldest first.
func (m *Model) Logs() []string { return m.logs.after(0).Lines }

// LogsAfter is the part of Logs that came after an earlier page's Next.
func (m *Model) LogsAfter(next uint64) LogPage { return m.logs.after(next) }

// Vision reports whether the model takes images, as far as is known without loading it.
func (m *Model) Vision() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spec.Vision || slices.ContainsFunc(m.replicas, func(r *replica) bool { return r.currentInfo().Profile.Vision })
}

// Serving reports whether the model is ready, or unloaded for want of requests.
func (m *Model) Serving() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.replicas, func(r *replica) bool {
		state := r.currentState()
		return state == StateReady || state == StateUnloaded
	})
}

// Restart briefly drains the model's engines and starts them again. A failed
// engine is started without further backoff. It returns at once, and requests then wait.
func (m *Model) Restart() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.replicas {
		r.restart()
	}
	m.wakeLocked()
}

// Status reports the model's condition.
func (m *Model) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := Status{
		Name: m.name, Engine: m.spec.Engine, Source: m.spec.Source,
		State: StateStopped, InFlight: m.inFlight, ContextTokens: m.windowLocked(), Adapters: m.adaptersLocked(),
	}
	for _, r := range m.replicas {
		s.addReplica(r.status())
		profile := r.currentInfo().Profile
		s.Task = cmp.Or(s.Task, profile.Task)
		s.Infill = cmp.Or(s.Infill, profile.Infill)
	}
	for _, r := range m.fleet.draining.list() {
		if r.model == m {
			s.Draining = append(s.Draining, r.status())
		}
	}
	if m.rollout != nil && !m.removed {
		s.addDeployment(m.rollout.status())
	}
	return s
}

// windowLocked returns the smallest known window, since any replica may get a request.
func (m *Model) windowLocked() int64 {
	var window int64
	for _, r := range m.replicas {
		if own := r.currentInfo().ContextTokens; own > 0 {
			window = min(own, cmp.Or(window, own))
		}
	}
	return window
}

// await waits until check reports true or fails. It calls check with m.mu held, whenever the model has changed.
func (m *Model) await(ctx context.Context, check func() (done bool, err error)) error {
	for {
		m.mu.Lock()
		done, err := check()
		changed := m.changed
		m.mu.Unlock()
		if done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// wake tells the waiters that the model, or one of its replicas, has changed.
func (m *Model) wake() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wakeLocked()
}

func (m *Model) wakeLocked() {
	m.announceSlotsLocked()
	close(m.changed)
	m.changed = make(chan struct{})
}

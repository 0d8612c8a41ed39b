package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
	"launchpad/engine/placement"
)

// A replica keeps one engine alive. This file holds the state that it shares
// with its model; its goroutine is in supervise.go. Others steer that goroutine
// by cancelling its contexts.
type replica struct {
	model *Model
	name  string
	// spec is what its engines are launched with.
	spec   Spec
	driver *driver.Driver
	log    *slog.Logger
	// retire has the replica drain its engine, stop it, and end.
	retire context.CancelFunc
	// done is closed when nothing of the replica runs any more.
	done chan struct{}
	// slots is the number of requests that it can run at once. It is written with mu held.
	slots atomic.Int64

	// rejected is true once the replica has been the candidate of a replacement that failed.
	rejected atomic.Bool

	// adopted is the engine that it took over from an earlier daemon, or nil. It is set before the replica starts.
	adopted *instance

	// These are used only by the replica's own goroutine.
	adoptedTaken bool
	history      failureHistory
	hostCache    hostCacheHistory

	mu sync.Mutex
	// settings is the model's Spec, for what can change without a restart.
	settings Spec
	// candidate is true while a rollout tests the replica. It then takes no traffic, and gets one try.
	candidate bool
	state     State
	since     time.Time
	// cause is the last failure. It stays after a recovery.
	cause    error
	nextTry  time.Time
	restarts int
	pid      int
	pull     *Pull
	// serving is not nil exactly in the ready state.
	serving *instance
	// facts are from the last instance that loaded, and info is facts under settings.
	facts driver.Facts
	info  Info
	// allocation and footprint are changed only by the replica's own goroutine.
	allocation *placement.Allocation
	footprint  placement.Footprint
	lastLease  uint64
	// interrupt ends the present life of the engine, or the pause before the next.
	interrupt context.CancelCauseFunc
}

// errRestart is the cause with which restart interrupts a replica.
var errRestart = errors.New("restart requested")

func newReplica(m *Model, name string, launched, settings Spec) *replica {
	return &replica{
		model: m, name: name, spec: launched, driver: driver.Named(launched.Engine),
		log:      m.fleet.opts.Log.With("model", m.name, "replica", name),
		done:     make(chan struct{}),
		settings: settings, state: StateWaiting, since: time.Now(),
		interrupt: func(error) {},
	}
}

// update is how the replica's own goroutine changes its state. It calls change
// with r.mu held, and then wakes the model's waiters. It does nothing if ctx has
// ended, because whoever ended it has already said what the state is.
func (r *replica) update(ctx context.Context, change func()) {
	r.mu.Lock()
	if ctx.Err() == nil {
		change()
	}
	r.mu.Unlock()
	r.model.wake()
}

// enterStep notes a step of a start. A failed replica stays failed until it is
// ready, so that its requests get a quick answer.
func (r *replica) enterStep(ctx context.Context, state State) {
	r.update(ctx, func() {
		if r.state != StateFailed {
			r.enterLocked(state)
		}
	})
}

func (r *replica) enterLocked(state State) {
	if r.state != state {
		r.state = state
		r.since = time.Now()
	}
	r.pull = nil
	r.nextTry = time.Time{}
	if state != StateReady {
		r.serving = nil
	}
	if state != StateReady && state != StateLoading {
		r.pid = 0
	}
	r.countSlotsLocked()
}

// reviseInfoLocked recomputes what follows from the facts and the settings.
func (r *replica) reviseInfoLocked() {
	if r.facts.Server != nil {
		r.info = newInfo(r.facts, r.settings)
	}
	r.countSlotsLocked()
}

// restart has the engine drain and start again. The caller wakes the model's waiters.
func (r *replica) restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.restartLocked()
}

func (r *replica) restartLocked() {
	if r.state == StateWaiting {
		return // Nothing has started yet.
	}
	r.restarts++
	r.interrupt(errRestart)
	r.enterLocked(StateRestarting)
}

// takeTraffic gives the replica the model's settings, and ends its time as a
// candidate. The caller wakes the model's waiters.
func (r *replica) takeTraffic(settings Spec) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.candidate && r.state == StateFailed {
		r.restartLocked() // It went down after its smoke test.
	}
	r.candidate = false
	r.settings = settings
	r.reviseInfoLocked()
}

// lease claims the serving engine, for the model's lease of that number. It returns nil if there is none.
func (r *replica) lease(number uint64) *Lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.serving == nil {
		return nil
	}
	l := &Lease{replica: r, instance: r.serving, info: r.info}
	r.serving.addLease(l)
	r.lastLease = number
	return l
}

func (r *replica) status() ReplicaStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := ReplicaStatus{
		Name: r.name, State: r.state, Since: r.since, NextTry: r.nextTry, Restarts: r.restarts,
		PID: r.pid, GPUs: r.allocation.UUIDs(), Slots: int(r.slots.Load()), Pull: r.pull,
	}
	if r.cause != nil {
		s.Cause = r.cause.Error()
		s.CauseKind = failure.KindOf(r.cause)
		s.CausePath = failure.PathOf(r.cause)
	}
	if r.driver.External {
		s.URL = r.spec.URL
	}
	if r.facts.Server != nil {
		s.Server = r.facts.Server.Name
	}
	if r.serving != nil {
		s.InFlight = r.serving.requestRecord().leases
		s.Occupancy = r.serving.currentOccupancy()
		s.HostCacheBytes = r.serving.client.Launch.HostCache.Bytes
		s.Notices = r.serving.currentNotices()
	}
	return s
}

// failedWith returns the cause if the replica is in the failed state, and otherwise nil.
func (r *replica) failedWith() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != StateFailed {
		return nil
	}
	return r.cause
}

func (r *replica) currentState() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

func (r *replica) currentSettings() Spec {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.settings
}

func (r *replica) currentInfo() Info {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.info
}

func (r *replica) currentPlace() (*placement.Allocation, placement.Footprint) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.allocation, r.footprint
}

// servingInstance returns nil unless the replica is ready.
func (r *replica) servingInstance() *instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.serving
}

func (r *replica) hasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

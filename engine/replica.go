package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

const (
	// maxStrikes failures in a row are a crash loop.
	maxStrikes = 5
	// An attached engine, a download or a missing file may come right with
	// nothing changed here, so those are tried again from the failed state.
	attachedRetry = time.Second
	gatherRetry   = time.Minute
	forever       = 100 * 365 * 24 * time.Hour
)

// A replica keeps one engine alive. Its goroutine alone starts and stops
// processes; others steer it by cancelling its contexts, under model.mu.
type replica struct {
	model  *Model
	spec   Spec // as launched
	log    *slog.Logger
	retire context.CancelFunc // drain, stop and end
	done   chan struct{}      // closed when nothing of it runs

	// Guarded by model.mu.
	status    ReplicaStatus
	serving   *instance // non-nil exactly in the ready state
	facts     facts     // from the last instance to load
	info      Info      // facts under the model's current Spec
	interrupt context.CancelCauseFunc
}

// errRestart is the cause with which Restart interrupts an attempt.
var errRestart = errors.New("restart requested")

// A failure is why an attempt ended when nobody asked it to.
type failure struct {
	cause string
	// isolated says that the engine had been doing well, so this is no crash loop.
	isolated bool
	// retry, when set, skips the backoff: it is the pause in the failed state.
	retry time.Duration
}

func startReplica(m *Model, name string, spec Spec, after []*replica) *replica {
	ctx, retire := context.WithCancel(m.fleet.ctx)
	r := &replica{
		model: m, spec: spec, log: m.fleet.opts.Log.With("model", m.name),
		retire: retire, done: make(chan struct{}), interrupt: func(error) {},
		status: ReplicaStatus{Name: name, State: StateWaiting, Since: time.Now()},
	}
	m.fleet.running.Go(func() {
		defer close(r.done)
		for _, old := range after {
			if spec.Engine != Attached && old.spec.Engine != Attached {
				<-old.done // its memory may be needed
			}
		}
		r.run(ctx)
	})
	return r
}

func (r *replica) run(ctx context.Context) {
	for strikes := 0; ctx.Err() == nil; {
		try, interrupt := context.WithCancelCause(ctx)
		r.update(ctx, func() { r.interrupt = interrupt })
		if f := r.attempt(try); try.Err() == nil {
			if f.isolated {
				strikes = 0
			}
			strikes++
			pause(try, r.recordFailure(try, f, strikes))
		}
		if try.Err() != nil {
			strikes = 0
		}
		interrupt(nil)
	}
}

// recordFailure enters the restarting or the failed state, and says how long to stay.
func (r *replica) recordFailure(ctx context.Context, f failure, strikes int) time.Duration {
	state, wait := StateFailed, f.retry
	switch {
	case f.retry > 0:
	case strikes < maxStrikes:
		state, wait = StateRestarting, r.model.fleet.opts.Backoff<<(strikes-1)
	case r.spec.Engine == Attached:
		wait = attachedRetry
	default:
		wait = forever
	}
	r.update(ctx, func() {
		if r.status.State != state || r.status.Cause != f.cause {
			r.log.Warn("engine is down", "state", state, "cause", f.cause)
		}
		if state == StateRestarting && r.spec.Engine != Attached {
			r.status.Restarts++
		}
		r.status.Cause = f.cause
		r.enterLocked(state)
	})
	return wait
}

// update applies change under the model's mutex, unless ctx has ended: whoever
// ended it has already said what the state is.
func (r *replica) update(ctx context.Context, change func()) {
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	if ctx.Err() == nil {
		change()
	}
}

func (r *replica) enter(ctx context.Context, state State) {
	r.update(ctx, func() { r.enterLocked(state) })
}

func (r *replica) enterLocked(state State) {
	if r.status.State != state {
		r.status.State, r.status.Since, r.status.Pull = state, time.Now(), nil
	}
	if state != StateReady {
		r.serving = nil
	}
	if state != StateReady && state != StateLoading {
		r.status.PID = 0
	}
	r.model.wakeLocked()
}

func (r *replica) restartLocked() {
	if r.status.State != StateWaiting {
		r.status.Restarts++
		r.interrupt(errRestart)
		r.enterLocked(StateRestarting)
	}
}

// reviseLocked recomputes info after the facts or the model's Spec changed.
func (r *replica) reviseLocked() {
	if r.facts.kind != nil {
		r.info, r.status.Server = r.facts.under(r.model.spec), r.facts.kind.name
	}
}

func (r *replica) statusLocked() ReplicaStatus {
	s := r.status
	if r.serving != nil {
		s.InFlight = r.serving.leases
	}
	return s
}

func (r *replica) gone() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// pause waits for d, or until ctx ends.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

package engine

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"
)

const (
	// maxStrikes failures in a row are a crash loop.
	maxStrikes = 5
	// An attached engine, a download, a missing file or a full GPU may come right with
	// nothing changed here, so those are tried again from the failed state.
	attachedRetry = time.Second
	gatherRetry   = time.Minute
	placeRetry    = 5 * time.Second
	forever       = 100 * 365 * 24 * time.Hour
)

// A replica keeps one engine alive. Its goroutine alone starts and stops
// processes; others steer it by cancelling its contexts, under model.mu.
type replica struct {
	model  *Model
	name   string
	spec   Spec // as launched
	log    *slog.Logger
	retire context.CancelFunc // drain, stop and end
	done   chan struct{}      // closed when nothing of it runs
	hung   bool               // its last instance did

	// Guarded by model.mu.
	settings  Spec // the model's, for what can change without a restart
	trial     bool // it takes no traffic yet, and gets one try
	status    ReplicaStatus
	serving   *instance // non-nil exactly in the ready state
	facts     facts     // from the last instance to load
	info      Info      // facts under settings
	claim     *claim    // changed only by its own goroutine
	size      footprint
	picked    uint64 // the number of its last lease, by which equals take turns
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
	// idle says that it was no failure, but an unload.
	idle bool
}

func (r *replica) start(after []*replica) {
	fleet := r.model.fleet
	ctx, retire := context.WithCancel(fleet.ctx)
	r.log, r.retire, r.done, r.interrupt = fleet.opts.Log.With("model", r.model.name, "replica", r.name), retire, make(chan struct{}), func(error) {}
	r.status = ReplicaStatus{Name: r.name, State: StateWaiting, Since: time.Now()}
	fleet.running.Go(func() {
		defer close(r.done)
		defer r.unclaim()
		for _, old := range after {
			if r.spec.isLocal() {
				<-old.done // its memory may be needed
			}
		}
		r.run(ctx)
	})
}

func (r *replica) run(ctx context.Context) {
	for strikes := 0; ctx.Err() == nil; {
		try, interrupt := context.WithCancelCause(ctx)
		r.update(ctx, func() { r.interrupt = interrupt })
		switch f := r.attempt(try); {
		case try.Err() != nil:
		case f.idle:
			strikes = 0
			r.sleep(try)
		default:
			if f.isolated {
				strikes = 0
			}
			strikes++
			wait := r.recordFailure(try, f, strikes)
			if wait == forever {
				r.unclaim()
			}
			pause(try, wait)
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
	var trial bool
	r.update(ctx, func() { trial = r.trial })
	switch {
	case f.retry > 0:
	case trial && !strings.HasPrefix(f.cause, addressInUse):
		wait = forever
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

// reviseLocked recomputes info after the facts or the settings changed.
func (r *replica) reviseLocked() {
	if r.facts.kind != nil {
		r.info, r.status.Server = r.facts.under(r.settings), r.facts.kind.name
	}
}

func (r *replica) statusLocked() ReplicaStatus {
	s := r.status
	if s.GPUs, s.Slots = r.claim.uuids(), r.slotsLocked(); !r.spec.isLocal() {
		s.URL = r.spec.URL
	}
	if in := r.serving; in != nil {
		s.InFlight, s.Occupancy = len(in.leases), in.occupancy
	}
	return s
}

func (r *replica) servesLocked() bool { return r.serving != nil }

func (r *replica) currentSettings() Spec {
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	return r.settings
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

package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"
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
	// needsProof has the next engine make a token before it takes traffic.
	needsProof bool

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
	var history failureHistory
	for ctx.Err() == nil {
		try, interrupt := context.WithCancelCause(ctx)
		r.update(ctx, func() { r.interrupt = interrupt })
		switch f := r.attempt(try); {
		case try.Err() != nil:
		case f.idle:
			history = failureHistory{}
			r.sleep(try)
		default:
			r.backOff(try, f, &history)
		}
		if try.Err() != nil {
			history = failureHistory{}
		}
		interrupt(nil)
	}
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

// enter notes a step of a start. A failed replica stays failed until it is
// ready, so that its requests get a quick answer.
func (r *replica) enter(ctx context.Context, state State) {
	r.update(ctx, func() {
		if r.status.State != StateFailed {
			r.enterLocked(state)
		}
	})
}

func (r *replica) enterLocked(state State) {
	if r.status.State != state {
		r.status.State, r.status.Since, r.status.Pull = state, time.Now(), nil
	}
	r.status.NextTry = time.Time{}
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

package quota

import (
	"context"
	"slices"
	"time"
)

// waiter is a claim that only the holds of other requests keep out.
type waiter struct {
	claim Claim
	on    *counter
	done  chan struct{} // closed once hold or err is set
	hold  *Hold
	err   error
}

// Await is Hold for a claim that was contended: it waits for the holds in its
// way to settle. Each client's requests wait in arrival order, and keep no
// other client's waiting. If ctx ends first, the refusal asks for a retry.
func (e *Enforcer) Await(ctx context.Context, claim Claim, now func() time.Time) (*Hold, error) {
	claim.Final = true
	for {
		hold, err := e.waitInLine(ctx, claim, now)
		if !isMissingTally(err) {
			e.saveRefusals(err)
			return hold, err
		}
		// The clock was set back, and Check reads the ledger for the period that it is now in.
		if err := e.Check(claim, now()); err != nil {
			return nil, err
		}
	}
}

func (e *Enforcer) waitInLine(ctx context.Context, claim Claim, now func() time.Time) (*Hold, error) {
	w := &waiter{claim: claim, done: make(chan struct{})}
	e.mu.Lock()
	if e.tryLocked(w, e.tickLocked(now())) {
		e.waiters = append(e.waiters, w)
	}
	e.mu.Unlock()

	select {
	case <-w.done:
		return w.hold, w.err
	case <-ctx.Done():
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.Index(e.waiters, w)
	if i < 0 { // it was decided just as ctx ended
		return w.hold, w.err
	}
	e.waiters = slices.Delete(e.waiters, i, i+1)
	clear(w.on.waiting)
	at := e.tickLocked(now())
	e.wakeLocked(at)
	return nil, w.on.refuseContended(at)
}

// tryLocked holds or refuses the waiter's claim, or reports that it must wait.
func (e *Enforcer) tryLocked(w *waiter, now time.Time) (waits bool) {
	w.hold, w.on, w.err = e.holdLocked(&w.claim, now)
	if w.on == nil {
		close(w.done)
		return false
	}
	if w.on.waiting == nil {
		w.on.waiting = map[string]bool{}
	}
	w.on.waiting[w.claim.client()] = true
	return true
}

// wakeLocked gives the waiters another try, in order. One that still cannot be
// held keeps its client's later requests off the same counter.
func (e *Enforcer) wakeLocked(now time.Time) {
	for _, w := range e.waiters {
		clear(w.on.waiting)
	}
	e.waiters = slices.DeleteFunc(e.waiters, func(w *waiter) bool {
		stillWaits := w.on.waiting[w.claim.client()] || e.tryLocked(w, now)
		return !stillWaits
	})
}

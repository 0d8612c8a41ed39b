package quota

import (
	"context"
	"slices"
	"time"
)

// waiter is a claim that only other requests' holds keep out.
type waiter struct {
	claim Claim
	on    *counter
	done  chan struct{} // closed once hold or err is set
	hold  *Hold
	err   error
}

// Await is Hold for a claim that was contended: it waits, in arrival order, for
// the holds in its way to settle. If ctx ends first, the refusal asks for a retry.
func (k *Enforcer) Await(ctx context.Context, claim Claim, now func() time.Time) (*Hold, error) {
	claim.Final = true
	w := &waiter{claim: claim, done: make(chan struct{})}
	k.mu.Lock()
	if k.tryLocked(w, k.tickLocked(now())) {
		k.waiters = append(k.waiters, w)
	}
	k.mu.Unlock()

	select {
	case <-w.done:
		return w.hold, w.err
	case <-ctx.Done():
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.Index(k.waiters, w)
	if i < 0 {
		return w.hold, w.err
	}
	k.waiters = slices.Delete(k.waiters, i, i+1)
	w.on.waiters--
	at := k.tickLocked(now())
	k.wakeLocked(at)
	return nil, w.on.refuseContended(at)
}

// tryLocked holds or refuses the waiter's claim, or reports that it must wait.
func (k *Enforcer) tryLocked(w *waiter, now time.Time) (waits bool) {
	if w.hold, w.on, w.err = k.holdLocked(&w.claim, now); w.on != nil {
		w.on.waiters++
		return true
	}
	close(w.done)
	return false
}

// wakeLocked gives the waiters another try, in order. The first that still
// cannot be held keeps those behind it off the same counter.
func (k *Enforcer) wakeLocked(now time.Time) {
	for _, w := range k.waiters {
		w.on.waiters = 0
	}
	k.waiters = slices.DeleteFunc(k.waiters, func(w *waiter) bool {
		if w.on.waiters > 0 {
			w.on.waiters++
			return false
		}
		return !k.tryLocked(w, now)
	})
}

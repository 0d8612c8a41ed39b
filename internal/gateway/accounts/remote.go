package accounts

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"launchpad/internal/gateway/link"
	"launchpad/meter"
	"launchpad/quota"
)

// remote is what a daemon that has handed over still has in flight. It keeps
// that up to date, because each new owner of the store must be told.
type remote struct {
	owner *link.Owner

	mu       sync.Mutex
	numbers  map[*quota.Hold]uint64
	holds    map[uint64]quota.HoldState
	lastHold uint64
	inFlight map[meter.ID]bool
}

func newRemote(holds map[*quota.Hold]quota.HoldState, inFlight []meter.ID) *remote {
	r := &remote{numbers: map[*quota.Hold]uint64{}, holds: map[uint64]quota.HoldState{}, inFlight: map[meter.ID]bool{}}
	for h, state := range holds {
		r.lastHold++
		r.numbers[h] = r.lastHold
		r.holds[r.lastHold] = state
	}
	for _, id := range inFlight {
		r.inFlight[id] = true
	}
	return r
}

func (r *remote) state() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return State{Holds: maps.Clone(r.holds), InFlight: slices.Collect(maps.Keys(r.inFlight))}
}

func (r *remote) numberOf(h *quota.Hold) uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.numbers[h]
}

// call has the owner do an operation, and calls noteLocked with its result.
func (r *remote) call(operation string, arg argument, noteLocked func(result)) error {
	return link.Call(r.owner, operation, arg, func(res result) {
		r.mu.Lock()
		defer r.mu.Unlock()
		noteLocked(res)
	})
}

// saveInFlight notes the call first, so that no owner takes its row for a dead daemon's.
func (r *remote) saveInFlight(operation string, row *meter.Row) error {
	r.mu.Lock()
	r.inFlight[row.ID] = true
	r.mu.Unlock()
	return link.Tell(r.owner, operation, argument{Row: row.Pack()})
}

// endCall does an operation after which a row is no longer in flight, and its hold, if any, is gone.
func (r *remote) endCall(operation string, h *quota.Hold, row meter.PackedRow) error {
	number := r.numberOf(h)
	return r.call(operation, argument{Hold: number, Row: row}, func(result) {
		delete(r.inFlight, row.ID)
		delete(r.holds, number)
		delete(r.numbers, h)
	})
}

func (r *remote) release(h *quota.Hold) {
	_ = r.endCall(opRelease, h, meter.PackedRow{}) // With no owner, nobody counts the hold.
}

// resize does an operation that changes a hold, and reports whether it did.
func (r *remote) resize(operation string, h *quota.Hold, row meter.PackedRow) (resized bool) {
	number := r.numberOf(h)
	_ = r.call(operation, argument{Hold: number, Row: row}, func(res result) {
		resized = res.Hold != nil
		if resized {
			r.holds[number] = *res.Hold
		}
	})
	return resized
}

// hold is Hold, or Await if waitUntil is set.
func (r *remote) hold(claim quota.Claim, waitUntil time.Time) (hold *quota.Hold, err error) {
	r.mu.Lock()
	r.lastHold++
	number := r.lastHold
	r.mu.Unlock()
	callErr := r.call(opHold, argument{Hold: number, Claim: &claim, WaitUntil: waitUntil}, func(res result) {
		switch {
		case res.Hold != nil:
			hold = &quota.Hold{At: res.Hold.At, Output: res.Hold.Output, Capped: res.Hold.Capped}
			r.numbers[hold] = number
			r.holds[number] = *res.Hold
		case res.Refusal != nil:
			err = quota.RelayedRefusal(res.Refusal.Message, res.Refusal.RetryAfter, res.Refusal.ResetsAt)
		case res.CountPrompt:
			err = quota.ErrCountPrompt
		default:
			err = quota.ErrContended
		}
	})
	if callErr != nil {
		return nil, callErr
	}
	return hold, err
}

// await leaves the deadline to the owner, who words the refusal. If ctx is cancelled, a hold that still comes is given back.
func (r *remote) await(ctx context.Context, claim quota.Claim) (*quota.Hold, error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	type outcome struct {
		hold *quota.Hold
		err  error
	}
	deadline, _ := ctx.Deadline()
	decided := make(chan outcome, 1)
	go func() {
		hold, err := r.hold(claim, deadline)
		decided <- outcome{hold, err}
	}()
	select {
	case o := <-decided:
		return o.hold, o.err
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		o := <-decided
		return o.hold, o.err
	}
	go func() {
		if o := <-decided; o.hold != nil {
			r.release(o.hold)
		}
	}()
	return nil, ctx.Err()
}

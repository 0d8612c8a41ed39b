package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// An instance is one life of an engine.
type instance struct {
	*endpoint
	process *process // nil for an attached engine

	port       string // if we chose one
	gpus       []string
	freeBefore map[string]uint64 // on each GPU
	turns      []string          // those that it takes to start or stop
	endTurn    func()            // that of its start

	// Set before the first lease.
	kind    *serverKind
	modelID string
	loaded  bool
	proven  bool // It made a token for a probe before it took traffic.

	progress    atomic.Uint64 // grows with each read of output
	counted     atomic.Uint64 // grows when its own counters are seen to move
	slowest     atomic.Int64  // the most nanoseconds that a prompt token was seen to take
	noTokenizer atomic.Bool
	// sharedOutput grows when its counters show output while it runs several requests.
	sharedOutput atomic.Uint64
	// missedScrapes counts the readings of its metrics that a shortage of ours prevented.
	missedScrapes atomic.Uint64
	// newestAnswered is the time from born to the sending of the latest request that has had output.
	newestAnswered atomic.Int64
	born           time.Time
	lost           atomic.Bool   // It died or hung.
	stopping       atomic.Bool   // The supervisor has begun to end it.
	idle           chan struct{} // nudged when the last lease ends
	doubted        chan struct{} // nudged when a lease fails

	// Guarded by the model's mutex.
	leases       map[*Lease]struct{}
	doubts       int  // failed leases that no health check has answered yet
	served       bool // a lease ended well
	failures     int  // the latest ones that did not, in a row
	failedAt     time.Time
	failingSince time.Time
	occupancy    *Occupancy
	limit        int // on its leases, by its occupancy; 0 if that does not tell
}

func newInstance(e *endpoint, p *process) *instance {
	return &instance{
		endpoint: e, process: p, born: time.Now(), endTurn: func() {}, leases: map[*Lease]struct{}{},
		idle: make(chan struct{}, 1), doubted: make(chan struct{}, 1),
	}
}

// lifetime is a context that also ends when the engine's process does.
func (in *instance) lifetime(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if in.process != nil {
		context.AfterFunc(in.process.alive, cancel)
	}
	return ctx, cancel
}

// explain puts the end of an instance in plain words. The exit of its process
// says more than the error that followed from it.
func (in *instance) explain(err error) failure {
	switch {
	case isShortage(err):
		return launchFailure(err)
	case in.process == nil:
		return failure{cause: fmt.Sprintf("%s: %v", in.base, err)}
	case in.process.alive.Err() != nil:
		return failure{cause: in.process.exitCause(in.loaded)}
	}
	return failure{cause: err.Error()}
}

func (in *instance) countTokens(ctx context.Context, chat []byte) (int64, error) {
	if in.kind.count == nil || in.noTokenizer.Load() {
		return 0, ErrNoTokenizer
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	n, err := in.kind.count(ctx, in.endpoint, chat)
	if isMissing(err) || errors.Is(err, ErrNoTokenizer) {
		in.noTokenizer.Store(true)
		return 0, ErrNoTokenizer
	}
	return n, err
}

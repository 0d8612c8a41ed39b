package engine

import (
	"context"
	"fmt"
	"time"
)

// Ready waits until the model serves. It fails at once, with ErrFailed or
// ErrStopped, when waiting cannot help soon.
func (m *Model) Ready(ctx context.Context) (Info, error) {
	var info Info
	err := m.await(ctx, func() (bool, error) {
		m.noteRequestLocked()
		r := m.pickLocked("")
		if r == nil {
			return false, m.unavailableLocked()
		}
		info = r.currentInfo()
		info.ContextTokens = m.windowLocked()
		return true, nil
	})
	return info, err
}

// Lease waits as Ready does, then claims an engine: preferReplica unless that
// one is overloaded. It does not enforce Slots; the caller's queue does.
func (m *Model) Lease(ctx context.Context, preferReplica string) (*Lease, error) {
	var l *Lease
	err := m.await(ctx, func() (bool, error) {
		m.noteRequestLocked()
		r := m.pickLocked(preferReplica)
		if r == nil {
			return false, m.unavailableLocked()
		}
		l = m.leaseLocked(r)
		return l != nil, nil // If r has only just gone down, it is about to wake us.
	})
	return l, err
}

// CountTokens is the length of an OpenAI chat request's prompt by the engine's
// own template and tokenizer. Images may be left out of it. It never waits for
// a load, and it gives up after 15 seconds.
func (m *Model) CountTokens(ctx context.Context, chatBody []byte) (int64, error) {
	var in *instance
	m.mu.Lock()
	if r := m.pickLocked(""); r != nil {
		in = r.servingInstance()
	}
	m.mu.Unlock()
	if in == nil {
		return 0, ErrNoTokenizer
	}
	return in.countTokens(ctx, chatBody)
}

// pickLocked chooses the preferred replica if it has room, or else the one that
// is least full. Equals take turns. It returns nil if none can take a request.
func (m *Model) pickLocked(prefer string) *replica {
	var best *replica
	var bestLoad replicaLoad
	for _, r := range m.replicas {
		load, available := r.load()
		if !available {
			continue
		}
		if r.name == prefer && load.fullness < 1 {
			return r
		}
		if best == nil || load.isBelow(bestLoad) {
			best, bestLoad = r, load
		}
	}
	return best
}

// A replicaLoad is what replicas are compared by, for a new request.
type replicaLoad struct {
	// fullness is the share of its slots that are in use.
	fullness float64
	// lastLease is the number of the latest lease that it was given.
	lastLease uint64
}

func (a replicaLoad) isBelow(b replicaLoad) bool {
	if a.fullness != b.fullness {
		return a.fullness < b.fullness
	}
	return a.lastLease < b.lastLease
}

// load reports false if the replica cannot take a request now.
func (r *replica) load() (replicaLoad, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.serving == nil {
		return replicaLoad{}, false
	}
	record := r.serving.requestRecord()
	if record.unverifiedFailures > 0 {
		return replicaLoad{}, false
	}
	fullness := float64(record.leases) / float64(r.slots.Load())
	// A replica that has just failed a request is the last choice, so that the retry goes elsewhere.
	const cooldown = 5 * time.Second
	if record.failuresInARow > 0 && time.Since(record.lastFailure) < cooldown {
		fullness++
	}
	return replicaLoad{fullness: fullness, lastLease: r.lastLease}, true
}

// leaseLocked claims a replica's engine. It returns nil if the replica is not ready.
func (m *Model) leaseLocked(r *replica) *Lease {
	l := r.lease(m.leaseCount + 1)
	if l != nil {
		m.leaseCount++
		m.inFlight++
	}
	return l
}

// leaseEnded undoes the count of leaseLocked.
func (m *Model) leaseEnded() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inFlight--
	m.lastUse = time.Now()
}

// unavailableLocked says why no replica is about to serve. It returns nil if one may be.
func (m *Model) unavailableLocked() error {
	if m.removed {
		return ErrStopped
	}
	aboutToStart := m.isRollingOutLocked() || m.deployed && len(m.replicas) == 0
	if aboutToStart {
		return nil
	}
	var cause string
	for _, r := range m.replicas {
		err := r.failedWith()
		if err == nil {
			return nil
		}
		cause = err.Error()
	}
	if len(m.replicas) == 0 && m.rollout != nil {
		cause = m.rollout.status().Cause
	}
	return fmt.Errorf("%w: %s", ErrFailed, cause)
}

// leasesOn counts the leases on an instance. It takes m.mu, so that it also
// sees a lease that was being given as the instance's replica was retired.
func (m *Model) leasesOn(in *instance) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return in.requestRecord().leases
}

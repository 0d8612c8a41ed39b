package engine

import (
	"context"
	"errors"
	"time"
)

// errIdle ends an engine's life without being a failure.
var errIdle = errors.New("idle")

// watchIdleness returns errIdle once the replica has been unloaded, after idle_unload without a request.
func (r *replica) watchIdleness(ctx context.Context, in *instance) error {
	for ctx.Err() == nil {
		wait := r.model.fleet.opts.HealthInterval
		if limit := time.Duration(r.currentSettings().IdleUnload); limit > 0 && in.process != nil {
			if r.model.unloadIfIdle(ctx, r, limit) {
				r.log.Info("unloading an idle engine")
				return errIdle
			}
			wait = min(wait, limit)
		}
		pause(ctx, wait)
	}
	return ctx.Err()
}

// unloadIfIdle puts a replica in the unloaded state if the model has had no
// request for limit. It holds m.mu throughout, so that no lease comes in between.
func (m *Model) unloadIfIdle(ctx context.Context, r *replica, limit time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inFlight > 0 || time.Since(m.lastUse) < limit || !r.unload(ctx) {
		return false
	}
	m.wakeLocked()
	return true
}

// unload enters the unloaded state. It reports false for a candidate, or if ctx has ended.
func (r *replica) unload(ctx context.Context) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.candidate || ctx.Err() != nil {
		return false
	}
	r.enterLocked(StateUnloaded)
	return true
}

// sleep gives up the replica's memory, and returns when a request wants the engine again.
func (r *replica) sleep(ctx context.Context) {
	r.releaseGPUs()
	_ = r.model.await(ctx, func() (bool, error) { return r.currentState() != StateUnloaded, nil })
}

// noteRequestLocked has the model's unloaded engines load.
func (m *Model) noteRequestLocked() {
	if m.spec.IdleUnload > 0 {
		m.lastUse = time.Now()
	}
	for _, r := range m.replicas {
		if r.loadIfUnloaded() {
			m.wakeLocked()
		}
	}
}

func (r *replica) loadIfUnloaded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != StateUnloaded {
		return false
	}
	r.enterLocked(StateLoading)
	return true
}

// resetIdleTime keeps the time that an engine took to load from counting as idleness.
func (m *Model) resetIdleTime() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastUse = time.Now()
}

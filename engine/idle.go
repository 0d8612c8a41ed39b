package engine

import (
	"context"
	"time"
)

// awaitIdle enters the unloaded state once the model has had no request for
// idle_unload. Both happen under the lock that leases are taken under.
func (r *replica) awaitIdle(ctx context.Context, in *instance) error {
	m := r.model
	for ctx.Err() == nil {
		wait, idle := m.fleet.opts.HealthInterval, false
		r.update(ctx, func() {
			limit := time.Duration(r.settings.IdleUnload)
			if limit == 0 || in.process == nil || r.trial {
				return
			}
			if wait = min(wait, limit); m.inFlight == 0 && time.Since(m.lastUse) >= limit {
				idle = true
				r.enterLocked(StateUnloaded)
			}
		})
		if idle {
			r.log.Info("unloading an idle engine")
			return errIdle
		}
		pause(ctx, wait)
	}
	return ctx.Err()
}

// sleep gives up the replica's memory until a request wants it.
func (r *replica) sleep(ctx context.Context) {
	r.unclaim()
	_ = r.model.until(ctx, func() (bool, error) { return r.status.State != StateUnloaded, nil })
}

// wantLocked notes a request, and has the model's unloaded engines load.
func (m *Model) wantLocked() {
	if m.spec.IdleUnload > 0 {
		m.lastUse = time.Now()
	}
	for _, r := range m.replicas {
		if r.status.State == StateUnloaded {
			r.enterLocked(StateLoading)
		}
	}
}

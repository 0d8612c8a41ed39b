package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// An engine that served for stableAfter was not in a crash loop.
	stableAfter = time.Minute
	// restartDrain is short because a restart is often the cure for a stuck engine.
	restartDrain = 15 * time.Second
	// maxMisses failed health checks in a row, with no output between, end an instance.
	maxMisses = 3
)

// attempt takes an engine through one life: fetch, start, load, serve, stop.
// Its result means nothing if ctx has ended.
func (r *replica) attempt(ctx context.Context) failure {
	in, f := r.launch(ctx)
	if in == nil {
		return f
	}
	defer in.stop(r.model.fleet.opts.StopGrace)

	life, end := in.lifetime(ctx)
	defer end()
	began := time.Now()
	facts, err := r.load(life, in)
	if err != nil {
		return in.explain(err)
	}
	r.log.Info("engine is ready", "server", facts.kind.name, "took", time.Since(began).Round(time.Millisecond))
	in.kind = facts.kind
	r.update(ctx, func() {
		r.serving, r.facts = in, facts
		r.reviseLocked()
		r.enterLocked(StateReady)
	})

	began = time.Now()
	err = r.watch(life, in)
	if ctx.Err() != nil {
		r.drain(in, context.Cause(ctx))
		return failure{}
	}
	f = in.explain(err)
	r.update(ctx, func() {
		f.isolated = in.served || in.progress.Load() > 0 || time.Since(began) > stableAfter || in.process.wasKilled()
		r.status.Cause = f.cause
		r.enterLocked(StateRestarting)
	})
	return f
}

// load waits until the engine is healthy and has described itself. An attached
// engine gets one try, since nothing says that it is on its way.
func (r *replica) load(ctx context.Context, in *instance) (facts, error) {
	limit := cmp.Or(r.model.Spec().LoadTimeout, defaultLoadTimeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for wait := 5 * time.Millisecond; ; wait = min(wait*5/4, 250*time.Millisecond) {
		err := in.health(ctx)
		if err == nil {
			return describe(ctx, in.endpoint, r.spec)
		}
		if in.process == nil {
			return facts{}, err
		}
		if pause(ctx, wait); ctx.Err() != nil {
			return facts{}, fmt.Errorf("not healthy within load_timeout (%s): %w", limit, err)
		}
	}
}

// watch checks the engine's health, regularly and whenever a request failed on
// it, until it is lost or ctx ends.
func (r *replica) watch(ctx context.Context, in *instance) error {
	opts := r.model.fleet.opts
	var lastProgress uint64
	for misses := 0; ; {
		wait, doubted := opts.HealthInterval, in.doubted
		if misses > 0 {
			wait, doubted = min(wait, time.Second), nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-doubted:
		case <-time.After(wait):
		}
		var doubts int // only those raised before the check are answered by it
		r.update(ctx, func() { doubts = in.doubts })
		err := in.health(ctx)
		progress := in.progress.Load()
		busy := misses > 0 && progress != lastProgress
		lastProgress = progress
		if err != nil && !busy {
			if misses++; misses == maxMisses {
				return fmt.Errorf("stopped answering health checks: %w", err)
			}
			continue
		}
		misses = 0
		if doubts > 0 {
			r.update(ctx, func() { in.doubts -= doubts; r.model.wakeLocked() })
		} else if in.process == nil && !r.refresh(ctx, in) {
			return errors.New("another kind of server now answers")
		}
	}
}

// refresh asks an attached engine about itself again, as its owner may have
// given it another model or window. It reports false if it is another engine.
func (r *replica) refresh(ctx context.Context, in *instance) bool {
	facts, err := describe(ctx, in.endpoint, r.spec)
	if err == nil {
		r.update(ctx, func() { r.facts = facts; r.reviseLocked() })
	}
	return err != nil || facts.kind == in.kind
}

// drain waits for the leases on an instance that gets no new ones.
func (r *replica) drain(in *instance, why error) {
	limit := r.model.fleet.opts.DrainTimeout
	if errors.Is(why, errRestart) {
		limit = min(limit, restartDrain)
	}
	ctx, cancel := context.WithTimeout(r.model.fleet.ctx, limit)
	defer cancel()
	ctx, end := in.lifetime(ctx)
	defer end()
	for {
		var leases int
		if r.update(ctx, func() { leases = in.leases }); leases == 0 {
			return
		}
		select {
		case <-in.idle:
		case <-ctx.Done():
		}
	}
}

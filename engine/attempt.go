package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

const (
	// An engine that served for stableAfter was not in a crash loop.
	stableAfter = time.Minute
	// restartDrain is short because a restart is often the cure for a stuck engine.
	restartDrain = 15 * time.Second
	// maxMisses failed health checks in a row, with no work to excuse them, end an instance.
	maxMisses = 3
)

var errIdle = errors.New("idle")

// attempt takes an engine through one life: fetch, place, start, load, serve,
// stop. Its result means nothing if ctx has ended.
func (r *replica) attempt(ctx context.Context) failure {
	in, f := r.launch(ctx)
	if in == nil {
		return f
	}
	defer r.stop(in)

	life, end := in.lifetime(ctx)
	defer end()
	began := time.Now()
	facts, err := r.load(life, in)
	if err != nil {
		f = in.explain(err)
		// llama-server can exit before it has written its last words.
		if r.spec.Engine == LlamaCpp && r.size.weights == 0 && strings.HasPrefix(f.cause, "exited") {
			f.cause = damagedWeights + " (the file cannot be read as GGUF); it " + f.cause
		}
		return f
	}
	r.log.Info("engine is ready", "server", facts.kind.name, "took", time.Since(began).Round(time.Millisecond))
	r.model.fleet.rack.mark(r.claim, true)
	in.endTurn()
	in.loaded = true
	r.update(ctx, func() {
		r.serving, r.facts, r.model.lastUse = in, facts, time.Now()
		r.reviseLocked()
		r.enterLocked(StateReady)
	})

	began = time.Now()
	err = r.serve(life, in)
	switch {
	case ctx.Err() != nil:
		r.drain(in, context.Cause(ctx))
		return failure{}
	case errors.Is(err, errIdle):
		return failure{idle: true}
	}
	in.lost.Store(true)
	f, r.hung = in.explain(err), errors.Is(err, errHung)
	r.update(ctx, func() {
		f.duringRequest = len(in.leases) > 0 || in.failures > 0
		f.isolated = in.proven || in.progress.Load() > 0 || !r.hung && (in.served || time.Since(began) > stableAfter || in.process.wasKilled())
		r.status.Cause = f.cause
		r.enterLocked(StateRestarting)
	})
	if life.Err() == nil { // else its connections have ended, some perhaps with whole answers
		r.abortLeases(in, err)
	}
	return f
}

// load waits until the engine is healthy and has described itself. An attached
// engine gets one try, since nothing says that it is on its way.
func (r *replica) load(ctx context.Context, in *instance) (facts, error) {
	limit := cmp.Or(time.Duration(r.currentSettings().LoadTimeout), defaultLoadTimeout)
	if err := in.awaitHealth(ctx, limit); err != nil {
		return facts{}, err
	}
	if in.process != nil {
		in.process.run.noteWorkers()
		if err := r.checkListener(in); err != nil {
			return facts{}, err
		}
	}
	var f facts
	err := in.despiteShortage(ctx, func() (err error) {
		f, err = describe(ctx, in.endpoint, r.spec)
		return err
	})
	if err != nil {
		return f, err
	}
	in.kind, in.modelID, in.transport.NoReuse = f.kind, f.Profile.Model, f.kind.hangsUp
	if r.hung && in.process == nil {
		// Nothing has restarted it, and its health was good all along.
		if err := r.probe(ctx, in); err != nil {
			return f, fmt.Errorf("%w: it still makes no token: %w", errHung, err)
		}
	}
	if r.needsProof && in.process != nil {
		if err := in.despiteShortage(ctx, func() error { return cmp.Or(r.probe(ctx, in), in.health(ctx)) }); err != nil {
			return f, fmt.Errorf("it makes no token: %w", err)
		}
		in.proven = true
	}
	r.hung = false
	r.needsProof = false
	return f, nil
}

// awaitHealth waits up to limit for the engine to be healthy. Time in which
// a shortage of ours kept us from asking does not count.
func (in *instance) awaitHealth(ctx context.Context, limit time.Duration) error {
	left := limit
	for wait := 5 * time.Millisecond; ; wait = min(wait*5/4, 250*time.Millisecond) {
		began := time.Now()
		checking, cancel := context.WithTimeout(ctx, left)
		err := in.health(checking)
		cancel()
		if err == nil || in.process == nil {
			return err
		}
		pause(ctx, wait)
		if !isShortage(err) {
			left -= time.Since(began)
		}
		if left <= 0 || ctx.Err() != nil {
			return fmt.Errorf("not healthy within load_timeout (%s): %s", limit, err.Error())
		}
	}
}

// despiteShortage repeats a question that a shortage of ours prevents, so that a loaded engine is not stopped for it.
func (in *instance) despiteShortage(ctx context.Context, ask func() error) error {
	for {
		err := ask()
		if !isShortage(err) || in.process == nil || ctx.Err() != nil {
			return err
		}
		pause(ctx, shortageRetry)
	}
}

// serve keeps watch over an engine, and says why that ended.
func (r *replica) serve(ctx context.Context, in *instance) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var watchers sync.WaitGroup
	watchers.Go(func() { r.follow(ctx, in) })
	for _, watch := range []func(context.Context, *instance) error{r.watch, r.guard, r.awaitIdle} {
		watchers.Go(func() { end(watch(ctx, in)) })
	}
	watchers.Wait()
	return context.Cause(ctx)
}

// watch checks the engine's health, regularly and whenever a request failed on
// it, until it is lost or ctx ends. One that is at work is left to guard.
func (r *replica) watch(ctx context.Context, in *instance) error {
	opts := r.model.fleet.opts
	var err error
	for misses, life := 0, in.life(); ; {
		wait, doubted := opts.HealthInterval, in.doubted
		if err != nil {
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
		failedBefore, lifeBefore := err != nil, life
		err, life = in.health(ctx), in.life()
		if isShortage(err) {
			continue
		}
		if err != nil && (!failedBefore || life == lifeBefore) {
			if !isUnreachable(err) && len(r.waitingLeases(in)) > 0 {
				misses = 0
			} else if misses++; misses == maxMisses {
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

// isUnreachable reports whether no connection could be made, which no amount of work explains.
func isUnreachable(err error) bool {
	e, ok := errors.AsType[*net.OpError](err)
	return ok && e.Op == "dial" && !e.Temporary()
}

// isDialError reports whether err arose before anything was sent.
func isDialError(err error) bool {
	e, ok := errors.AsType[*net.OpError](err)
	return ok && e.Op == "dial"
}

// refresh asks an attached engine about itself again, as its owner may have
// given it another model or window. It reports false if it is another engine.
func (r *replica) refresh(ctx context.Context, in *instance) bool {
	facts, err := describe(ctx, in.endpoint, r.spec)
	if err == nil {
		r.update(ctx, func() { r.facts = facts; r.reviseLocked(); r.model.countSlotsLocked() })
	}
	return err != nil || facts.kind == in.kind
}

// drain waits for the leases on an instance that gets no new ones, and fails those that outstay it.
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
		if r.update(ctx, func() { leases = len(in.leases) }); leases == 0 {
			break
		}
		select {
		case <-in.idle:
		case <-ctx.Done():
		}
	}
	if in.process != nil && in.process.alive.Err() != nil {
		in.lost.Store(true)
	}
	in.stopping.Store(true)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r.abortLeases(in, ErrStopped)
	}
}

// stop ends an instance. One that still runs waits for its GPUs' turn.
func (r *replica) stop(in *instance) {
	in.transport.CloseIdleConnections()
	if in.process == nil {
		return
	}
	fleet := r.model.fleet
	defer in.endTurn()
	if in.loaded {
		life, end := in.lifetime(fleet.ctx)
		defer end()
		defer fleet.rack.turn(life, in.turns)()
	}
	in.process.stop(fleet.opts.StopGrace)
	fleet.rack.mark(r.claim, false)
}

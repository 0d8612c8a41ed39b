package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

const (
	// stableAfter is how long an engine must serve to show that it is not in a crash loop.
	stableAfter = time.Minute
	// restartDrain is short, because a restart is often the cure for a stuck engine.
	restartDrain = 15 * time.Second
)

// An ending is how one life of an engine ended, when nobody had asked it to.
type ending struct {
	cause error
	// wasDoingWell is true if the engine had shown that it works, so that this is no crash loop.
	wasDoingWell bool
	// duringRequest is true if a request may have caused it.
	duringRequest bool
}

// start runs the replica's goroutine. An engine of ours first waits for the
// draining replicas to stop, since it may need their memory.
func (r *replica) start(draining []*replica) {
	fleet := r.model.fleet
	ctx, retire := context.WithCancel(fleet.ctx)
	r.retire = retire
	fleet.goroutines.Go(func() {
		defer close(r.done)
		defer r.releaseGPUs()
		if !r.driver.External && r.adopted == nil {
			for _, old := range draining {
				<-old.done
			}
		}
		// An adopted engine runs already, so it must be stopped even if the replica has been retired.
		for ctx.Err() == nil || r.adopted != nil && !r.adoptedTaken {
			r.runAndPause(ctx)
		}
	})
}

// startAsCandidate is start for a replica that a rollout has made room for, and is to test.
func (r *replica) startAsCandidate() {
	r.candidate = true // No other goroutine knows of r yet.
	r.start(nil)
}

// runAndPause takes an engine through one life, and waits until the next is due.
func (r *replica) runAndPause(ctx context.Context) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	r.update(ctx, func() { r.interrupt = interrupt })

	end := r.runEngineWithFallback(ctx)
	switch {
	case ctx.Err() != nil:
	case errors.Is(end.cause, errIdle):
		r.history.forgive()
		r.sleep(ctx)
	default:
		r.backOff(ctx, end)
	}
	if ctx.Err() != nil {
		r.history.forgive() // A restart by hand begins afresh.
	}
}

// runEngine launches an engine, loads it, lets it serve, and stops it. Its result means nothing if ctx has ended.
func (r *replica) runEngine(ctx context.Context) ending {
	in, err := r.launch(ctx)
	if err != nil {
		return ending{cause: err}
	}
	defer r.stop(in)
	if in.output != nil {
		in.output.setOwner(r)
	}

	alive, cancel := in.whileAlive(ctx)
	defer cancel()
	if err := r.loadEngine(alive, in); err != nil {
		cause := r.explain(in, err)
		if ctx.Err() == nil {
			r.noteEnd(in, cause)
		} else if in == r.adopted {
			r.drain(in, context.Cause(ctx)) // An earlier daemon may have requests on it.
		}
		return ending{cause: cause}
	}

	err = r.watch(alive, in)
	switch {
	case ctx.Err() != nil:
		r.drain(in, context.Cause(ctx))
		return ending{}
	case errors.Is(err, errIdle):
		return ending{cause: err}
	}
	return r.giveUp(ctx, in, err)
}

// watch runs the watchers of a serving engine, until ctx ends or one of them returns a reason to end it.
func (r *replica) watch(ctx context.Context, in *instance) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var watchers sync.WaitGroup
	watchers.Go(func() { r.watchMetrics(ctx, in) })
	watchers.Go(func() { end(r.watchHealth(ctx, in)) })
	watchers.Go(func() { end(r.watchProgress(ctx, in)) })
	watchers.Go(func() { end(r.watchIdleness(ctx, in)) })
	watchers.Wait()
	return context.Cause(ctx)
}

// giveUp takes an engine that died or hung out of service, and fails its requests.
func (r *replica) giveUp(ctx context.Context, in *instance, err error) ending {
	in.setFate(fateLost)
	cause := r.explain(in, err)
	r.update(ctx, func() {
		r.logDownLocked(StateRestarting, cause)
		r.cause = cause
		r.enterLocked(StateRestarting)
	})
	r.noteEnd(in, cause)
	r.reportDown(cause, true)
	record := in.requestRecord()
	// The connections of an engine that exited end by themselves, some perhaps with whole answers.
	if !in.hasExited() {
		in.failLeases(err)
	}

	hung := failure.KindOf(err) == failure.Hung
	madeTokens := in.passedProbe || in.outputReads.Load() > 0
	seemedWell := record.anySucceeded || time.Since(in.readyAt) > stableAfter || in.wasKilled()
	if hung && r.driver.External {
		r.history.needsProbe = true // Nobody restarts it, and its health was good all along.
	}
	return ending{
		cause:         cause,
		wasDoingWell:  madeTokens || seemedWell && !hung,
		duringRequest: record.leases > 0 || record.failuresInARow > 0,
	}
}

// explain returns the best cause for the end of an instance. The exit of its
// process says more than the error that followed from it.
func (r *replica) explain(in *instance, err error) error {
	switch {
	case in.process == nil:
		return fmt.Errorf("%s: %w", in.client.BaseURL, err)
	case !in.process.Exited():
		return err
	case in.process.Signal() == syscall.SIGKILL:
		return failure.Errorf(failure.Killed, "killed by SIGKILL, from an operator or because the machine ran out of memory")
	}
	in.process.FinishOutput()
	_, footprint := r.currentPlace()
	return r.driver.Diagnose(driver.Exit{
		Status: in.process.ExitStatus(), Output: in.exitOutput(), HadLoaded: in.hasLoaded(), Footprint: footprint,
	})
}

// drain waits for the leases on an instance that gets no new ones, and fails those that outstay it.
func (r *replica) drain(in *instance, why error) {
	fleet := r.model.fleet
	limit := fleet.opts.DrainTimeout
	if errors.Is(why, errRestart) {
		limit = min(limit, restartDrain)
	}
	ctx, cancelTimer := context.WithTimeout(fleet.ctx, limit)
	defer cancelTimer()
	ctx, cancel := in.whileAlive(ctx)
	defer cancel()
	for ctx.Err() == nil && r.model.leasesOn(in) > 0 {
		select {
		case <-in.lastLeaseEnded:
		case <-ctx.Done():
		}
	}
	if in.hasExited() {
		in.setFate(fateLost)
	}
	in.setFate(fateStopped)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		in.failLeases(ErrStopped)
	}
}

// stop ends an instance. One that has loaded and still runs first waits for the start locks of its GPUs.
func (r *replica) stop(in *instance) {
	in.client.HTTP.CloseIdleConnections()
	if in.process == nil {
		return
	}
	fleet := r.model.fleet
	defer in.releaseStartLocks()
	if in.hasLoaded() {
		alive, cancel := in.whileAlive(fleet.ctx)
		defer cancel()
		unlock := fleet.gpus.LockStarts(alive, in.startLocks)
		defer unlock()
	}
	in.process.Stop(fleet.opts.StopGrace)
	fleet.gpus.SetLoaded(in.allocation, false)
}

// pause waits for d, or until ctx ends.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

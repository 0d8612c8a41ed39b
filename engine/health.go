package engine

import (
	"context"
	"errors"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

// maxHealthMisses is the number of failed health checks in a row that ends an
// instance, if it has no work to excuse them.
const maxHealthMisses = 3

var errServerChanged = errors.New("another kind of server now answers")

// watchHealth checks the engine's health, regularly and whenever a request has
// failed on it, until the engine is lost or ctx ends. Some engines fail the
// check when they are busy, so one that has work is left to watchProgress.
func (r *replica) watchHealth(ctx context.Context, in *instance) error {
	var (
		misses       int
		lastFailed   bool
		lastActivity uint64
	)
	for {
		r.awaitHealthCheck(ctx, in, lastFailed)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// A check answers only for the failures that came before it.
		unverified := in.requestRecord().unverifiedFailures
		err := in.client.Health(ctx)
		activity := in.activity()
		workedMeanwhile := lastFailed && activity != lastActivity
		lastFailed = err != nil
		lastActivity = activity

		switch {
		case failure.IsShortage(err):
			// We could not ask, so nothing is known.
		case err == nil || workedMeanwhile:
			misses = 0
			if err := r.noteHealthy(ctx, in, unverified); err != nil {
				return err
			}
		case !driver.IsUnreachable(err) && len(in.waitingLeases()) > 0:
			misses = 0
		default:
			misses++
			if misses == maxHealthMisses {
				return failure.Errorf(failure.Unhealthy, "stopped answering health checks: %w", err)
			}
		}
	}
}

// awaitHealthCheck returns when the next check is due.
func (r *replica) awaitHealthCheck(ctx context.Context, in *instance, lastFailed bool) {
	interval := r.model.fleet.opts.HealthInterval
	if lastFailed {
		// Failed requests do not hurry the next check, or three of them could end an engine in a moment.
		pause(ctx, min(interval, time.Second))
		return
	}
	select {
	case <-ctx.Done():
	case <-in.leaseFailed:
	case <-time.After(interval):
	}
}

// noteHealthy lets the engine take leases again after some failed requests. If
// there were none, it asks an attached engine about itself, since its owner may
// have given it another model or window.
func (r *replica) noteHealthy(ctx context.Context, in *instance, verifiedFailures int) error {
	if verifiedFailures > 0 {
		in.verifyFailures(verifiedFailures)
		r.model.wake()
		return nil
	}
	if !r.driver.External {
		return nil
	}
	if facts, err := r.driver.Describe(ctx, in.client, r.spec); err == nil {
		r.update(ctx, func() {
			r.facts = facts
			r.reviseInfoLocked()
		})
		if facts.Server != in.server {
			return errServerChanged
		}
	}
	return nil
}

// checkHealth is one health check that takes at most limit.
func (in *instance) checkHealth(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return in.client.Health(ctx)
}

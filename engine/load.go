package engine

import (
	"cmp"
	"context"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
	"launchpad/engine/process"
)

const defaultLoadTimeout = 30 * time.Minute

// loadEngine waits until the engine is healthy and has described itself, and then lets it take leases.
func (r *replica) loadEngine(ctx context.Context, in *instance) error {
	if err := in.awaitHealth(ctx, r.loadTimeout(in)); err != nil {
		return err
	}
	facts, err := r.examine(ctx, in)
	// If the daemon itself is short of descriptors or memory, it waits. It does not stop an engine that it started and that has loaded.
	for in.process != nil && failure.IsShortage(err) && ctx.Err() == nil {
		pause(ctx, shortageRetry)
		facts, err = r.examine(ctx, in)
	}
	if err != nil {
		return err
	}

	in.readyAt = time.Now()
	if !in.wasAdoptedLoaded {
		r.noteLoaded(in)
	}
	in.releaseStartLocks()
	r.model.resetIdleTime()
	r.update(ctx, func() {
		r.serving = in
		r.facts = facts
		r.reviseInfoLocked()
		r.enterLocked(StateReady)
	})
	return nil
}

// loadTimeout is how long an engine has to become healthy. One that has served already must be so soon.
// After a handover it may be too busy to say so, whereas a crash has ended all its requests.
func (r *replica) loadTimeout(in *instance) time.Duration {
	settings := r.currentSettings()
	switch {
	case !in.wasAdoptedLoaded:
		return cmp.Or(time.Duration(settings.LoadTimeout), defaultLoadTimeout)
	case r.model.fleet.opts.Suspended:
		return cmp.Or(time.Duration(settings.HangTimeout), defaultHangTimeout)
	}
	return crashedHealthTimeout
}

// noteLoaded records the end of an engine's load.
func (r *replica) noteLoaded(in *instance) {
	r.log.Info("engine is ready", "server", in.server.Name, "took", time.Since(in.startedAt).Round(time.Millisecond))
	r.model.fleet.gpus.SetLoaded(in.allocation, true)
	if in.process != nil {
		in.process.RecordLoaded()
	}
}

// awaitHealth waits up to limit for the engine to be healthy. Time in which a
// shortage of ours kept us from asking does not count. An attached engine gets
// one try, since nothing says that it is on its way.
func (in *instance) awaitHealth(ctx context.Context, limit time.Duration) error {
	left := limit
	for wait := 5 * time.Millisecond; ; wait = min(wait*5/4, 250*time.Millisecond) {
		began := time.Now()
		err := in.checkHealth(ctx, left)
		if err == nil || in.process == nil {
			return failure.Wrap(failure.Unhealthy, err)
		}
		pause(ctx, wait)
		if !failure.IsShortage(err) {
			left -= time.Since(began)
		}
		if left <= 0 && in.wasAdoptedLoaded {
			return failure.Errorf(failure.Unhealthy, "it answers no health check since it was adopted: %w", err)
		}
		if left <= 0 || ctx.Err() != nil {
			return failure.Errorf(failure.LoadTimeout, "not healthy within load_timeout (%s): %w", limit, err)
		}
	}
}

// examine finds out what a healthy engine is, and whether it may take traffic.
func (r *replica) examine(ctx context.Context, in *instance) (driver.Facts, error) {
	if err := r.checkListener(in); err != nil {
		return driver.Facts{}, err
	}
	facts, err := r.driver.Describe(ctx, in.client, r.spec)
	if err != nil {
		return driver.Facts{}, err
	}
	in.server = facts.Server
	in.modelID = facts.Profile.Model
	in.client.HTTP.NoReuse = facts.Server.ClosesAfterStream

	if r.history.needsProbe {
		// An engine that dies of the probe may answer it with an error first.
		if err := cmp.Or(r.probe(ctx, in), in.client.Health(ctx)); err != nil {
			return driver.Facts{}, failure.Errorf(failure.Hung, "hung: it still makes no token: %w", err)
		}
		r.history.needsProbe = false
		in.passedProbe = true
	}
	return facts, nil
}

// checkListener records the engine's workers, and makes sure that one of them is what answers on its port.
func (r *replica) checkListener(in *instance) error {
	if in.process == nil {
		return nil
	}
	if !in.wasAdoptedLoaded {
		in.process.RecordWorkers()
	}
	if in.port == "" {
		return nil
	}
	exposed, err := in.process.CheckListener(in.port)
	if err == nil && exposed {
		r.log.Warn("the engine listens on all addresses, where it can be used without metering; bind it to "+process.Loopback, "port", in.port)
	}
	return err
}

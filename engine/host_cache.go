package engine

import (
	"context"

	"launchpad/engine/driver"
	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
)

// A hostCacheHistory is what a replica remembers of starts with a host cache. Only its own goroutine uses it.
type hostCacheHistory struct {
	// latest is the instance that was started last, or nil if the latest launch failed.
	latest *instance
	// failure is why a start with the cache failed. While it is set, engines start without one.
	failure error
}

// runEngineWithFallback is runEngine. If an engine with a host cache fails to
// load, it runs one without at once, and the first failure counts for nothing.
func (r *replica) runEngineWithFallback(ctx context.Context) ending {
	history := &r.hostCache
	end := r.runEngineOnce(ctx)
	if in := history.latest; ctx.Err() == nil && in != nil && !in.hasLoaded() && r.driver.HostCacheMayExplain(in.client.Launch, end.cause) {
		r.log.Warn("the engine did not start with a host cache; starting it without", "cause", end.cause.Error())
		history.failure = end.cause
		end = r.runEngineOnce(ctx)
		if history.latest == nil || !history.latest.hasLoaded() {
			history.failure = nil // The cache was not to blame.
		}
	}
	if ctx.Err() != nil {
		history.failure = nil // A restart by hand tries the cache again.
	}
	return end
}

func (r *replica) runEngineOnce(ctx context.Context) ending {
	r.hostCache.latest = nil
	defer r.model.fleet.hostCaches.Release(r)
	return r.runEngine(ctx)
}

// grantHostCache sets the memory for a launch's host cache aside, until its engine has ended.
func (r *replica) grantHostCache(launch driver.Launch) hostcache.Grant {
	if !r.driver.TakesHostCache() || r.hostCache.failure != nil {
		return hostcache.Grant{}
	}
	fleet := r.model.fleet
	return fleet.hostCaches.Grant(r, r.driver.HostCacheNeed(launch, fleet.boxWith(r.currentSettings())))
}

// HasLoaded implements hostcache.Holder.
func (r *replica) HasLoaded() bool { return r.currentState() == StateReady }

// boxWith describes the box as it is once a model has these settings.
func (f *Fleet) boxWith(s Spec) driver.Box {
	box := driver.Box{Devices: placement.Devices(f.opts.GPUs()), Engines: max(s.Replicas, 1)}
	for _, other := range *f.applied.Load() {
		turnedOff := other.HostCacheGB != nil && *other.HostCacheGB == 0
		if other.Name != s.Name && driver.Named(other.Engine).TakesHostCache() && !turnedOff {
			box.Engines += max(other.Replicas, 1)
		}
	}
	return box
}

package engine

import (
	"context"
	"time"
)

const (
	// crashCheckTimeout bounds each health check that Crashed makes.
	crashCheckTimeout = 3 * time.Second
	// crashRecheckPause separates its two checks.
	crashRecheckPause = 250 * time.Millisecond
)

// Crashed reports whether the engine died, or was given up as hung, while this
// lease's request was in flight. Call it after an attempt has failed, and before Release.
//
// It is false for a request that never reached the engine, and for an engine
// that was stopped on purpose. A healthy engine costs it one health check, and
// an engine that does not answer at most about six seconds.
func (l *Lease) Crashed(ctx context.Context) bool {
	in := l.instance
	if !l.reachedEngine.Load() {
		return false
	}
	if !in.lost.Load() && !in.stopping.Load() && in.seemsDead(ctx) {
		return !in.stopping.Load() || in.lost.Load()
	}
	return in.lost.Load()
}

// seemsDead asks an instance whose end the supervisor has not yet seen.
func (in *instance) seemsDead(ctx context.Context) bool {
	ctx, cancel := in.lifetime(ctx)
	defer cancel()
	check := func() error {
		ctx, cancel := context.WithTimeout(ctx, crashCheckTimeout)
		defer cancel()
		return in.health(ctx)
	}

	err := check()
	if err == nil {
		return false
	}
	// Some engines fail health checks when they are busy, but those go on making tokens.
	before := in.life()
	if !isUnreachable(err) {
		pause(ctx, crashRecheckPause)
		err = check()
	}
	switch {
	case in.process != nil && in.process.alive.Err() != nil:
		return true
	case err == nil, ctx.Err() != nil, isShortage(err):
		return false
	}
	return isUnreachable(err) || in.life() == before
}

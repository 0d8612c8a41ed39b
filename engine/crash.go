package engine

import (
	"context"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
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
	seemsDead := in.fate.Load() == fateRunning && in.seemsDead(ctx)
	// The replica may have settled the engine's fate while we asked.
	if fate := in.fate.Load(); fate != fateRunning {
		return fate == fateLost
	}
	return seemsDead
}

// seemsDead questions an instance whose end its replica has not seen yet.
func (in *instance) seemsDead(ctx context.Context) bool {
	ctx, cancel := in.whileAlive(ctx)
	defer cancel()
	err := in.checkHealth(ctx, crashCheckTimeout)
	if err == nil {
		return false
	}
	// Some engines fail health checks when they are busy, but those go on making tokens.
	before := in.activity()
	if !driver.IsUnreachable(err) {
		pause(ctx, crashRecheckPause)
		err = in.checkHealth(ctx, crashCheckTimeout)
	}
	switch {
	case in.hasExited():
		return true
	case err == nil, ctx.Err() != nil, failure.IsShortage(err):
		return false
	}
	return driver.IsUnreachable(err) || in.activity() == before
}

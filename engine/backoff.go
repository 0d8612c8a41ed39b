package engine

import (
	"context"
	"strings"
	"time"
)

const (
	// maxStrikes failures in a row are a crash loop.
	maxStrikes = 5
	// proofStrikes failures in a row, the last with a request in flight, have the next
	// engine probed. If it passes, the requests were to blame, and there is no crash loop.
	proofStrikes = 3
	// maxBackoff is the longest pause between two starts.
	maxBackoff = 5 * time.Minute
	// attachedRetry is the pause between two looks at an attached server that is down.
	attachedRetry = time.Second
	// shortageRetry is the pause after a shortage of our own.
	shortageRetry = 250 * time.Millisecond
	// shortagePatience is how long requests wait for such a shortage to pass.
	shortagePatience = time.Minute
)

// A retryPolicy says when a start that failed is tried again.
type retryPolicy int

const (
	// retryAsCrash restarts at once a few times, and then backs off in the failed state.
	retryAsCrash retryPolicy = iota
	// retrySlowly backs off in the failed state from the first failure, as for a download.
	retrySlowly
	// retryWhenPresent looks often, in the failed state, for what costs nothing to look for: a file or a free GPU.
	retryWhenPresent
	// retryAfterShortage looks often, and counts nothing against the engine.
	retryAfterShortage
)

// A failure is why an attempt ended when nobody asked it to.
type failure struct {
	cause  string
	policy retryPolicy
	// isolated says that the engine had been doing well, so this is no crash loop.
	isolated bool
	// duringRequest says that a request may have caused it.
	duringRequest bool
	// idle says that it was no failure, but an unload.
	idle bool
}

func launchFailure(err error) failure {
	if isShortage(err) {
		return failure{cause: "Launchpad itself is short of descriptors, memory or ports: " + err.Error(), policy: retryAfterShortage}
	}
	return failure{cause: err.Error()}
}

// A failureHistory is what a replica's latest failures in a row add up to.
type failureHistory struct {
	strikes     int
	slowRetries int
	shortSince  time.Time
}

// next adds a failure, and returns the state to wait in and for how long.
func (h *failureHistory) next(f failure, attached bool, opts Options, now time.Time) (State, time.Duration) {
	if f.policy == retryAfterShortage {
		if h.shortSince.IsZero() {
			h.shortSince = now
		}
		if h.slowRetries > 0 || now.Sub(h.shortSince) > shortagePatience {
			return StateFailed, shortageRetry
		}
		return StateWaiting, shortageRetry
	}
	h.shortSince = time.Time{}
	if f.isolated {
		*h = failureHistory{}
	}
	if f.duringRequest && !attached {
		// Only a failed proof, and no request, can take it further towards the failed state.
		h.strikes = min(h.strikes, proofStrikes-1)
		h.slowRetries = 0
	}
	switch f.policy {
	case retryWhenPresent:
		return StateFailed, opts.FailedBackoff
	case retryAsCrash:
		h.strikes++
		if h.strikes < maxStrikes {
			return StateRestarting, opts.Backoff << (h.strikes - 1)
		}
	}
	if attached {
		return StateFailed, attachedRetry
	}
	h.slowRetries++
	doublings := min(h.slowRetries-1, 20)
	return StateFailed, min(opts.FailedBackoff<<doublings, max(maxBackoff, opts.FailedBackoff))
}

// backOff records a failure, and waits until it is time for the next start.
func (r *replica) backOff(ctx context.Context, f failure, history *failureHistory) {
	attached := r.spec.Engine == Attached
	state, wait := history.next(f, attached, r.model.fleet.opts, time.Now())
	if f.duringRequest && history.strikes >= proofStrikes {
		r.needsProof = true
	}
	var lastTry bool
	r.update(ctx, func() {
		// A candidate gets one try, unless what failed had nothing to do with it.
		lastTry = r.trial && f.policy != retryAfterShortage && !strings.HasPrefix(f.cause, addressInUse)
		if lastTry || r.status.State == StateFailed {
			state = StateFailed
		}
		if r.status.State != state || r.status.Cause != f.cause {
			r.log.Warn("engine is down", "state", state, "cause", f.cause)
		}
		if state == StateRestarting && !attached {
			r.status.Restarts++
		}
		r.status.Cause = f.cause
		r.status.Pull = nil
		r.enterLocked(state)
		if !lastTry {
			r.status.NextTry = time.Now().Add(wait)
		}
	})
	if state == StateFailed {
		r.unclaim()
	}
	if lastTry {
		<-ctx.Done()
	}
	pause(ctx, wait)
}

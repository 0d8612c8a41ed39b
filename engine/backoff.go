package engine

import (
	"context"
	"time"

	"launchpad/engine/failure"
)

const (
	// crashLoop is the number of failures in a row that puts a replica in the failed state.
	crashLoop = 5
	// failuresBeforeProbe is the number of failures in a row, the last with a request
	// in flight, after which the next engine is probed. If it passes, the requests
	// were to blame, and there is no crash loop.
	failuresBeforeProbe = 3
	// maxBackoff is the longest pause between two starts.
	maxBackoff = 5 * time.Minute
	// attachedRetry is the pause between two looks at an attached server that is down.
	attachedRetry = time.Second
	// shortageRetry is the pause after a shortage of our own.
	shortageRetry = 250 * time.Millisecond
	// shortageWait is how long requests wait for such a shortage to pass, before they are refused.
	shortageWait = time.Minute
)

// A failureHistory is what a replica's latest failures in a row add up to.
type failureHistory struct {
	crashes int
	// backoffs counts the pauses in the failed state, each of which is twice the last.
	backoffs int
	// shortSince is when the present shortage of ours first prevented a start.
	shortSince time.Time
	// needsProbe has the next engine make a token before it takes traffic.
	needsProbe bool
}

// forgive forgets the failures. It keeps needsProbe, which only a probe can settle.
func (h *failureHistory) forgive() { *h = failureHistory{needsProbe: h.needsProbe} }

// add records a failure, and returns the state to wait in and for how long.
func (h *failureHistory) add(end ending, attached bool, opts Options, now time.Time) (State, time.Duration) {
	kind := failure.KindOf(end.cause)
	if kind == failure.Shortage {
		return h.addShortage(now)
	}
	h.shortSince = time.Time{}
	if end.wasDoingWell {
		h.forgive()
	}
	switch kind {
	case failure.MissingProgram, failure.MissingWeights, failure.DoesNotFit:
		return StateFailed, opts.FailedBackoff // It costs nothing to look again.
	case failure.FetchFailed:
		return StateFailed, h.nextBackoff(opts)
	}

	h.crashes++
	if end.duringRequest && !attached && h.crashes >= failuresBeforeProbe {
		// Only a failed probe, and no request, can take the replica further towards the failed state.
		*h = failureHistory{crashes: failuresBeforeProbe, needsProbe: true}
	}
	switch {
	case h.crashes < crashLoop:
		return StateRestarting, opts.Backoff << (h.crashes - 1)
	case attached:
		return StateFailed, attachedRetry
	}
	return StateFailed, h.nextBackoff(opts)
}

// addShortage counts nothing against the engine.
func (h *failureHistory) addShortage(now time.Time) (State, time.Duration) {
	if h.shortSince.IsZero() {
		h.shortSince = now
	}
	if now.Sub(h.shortSince) > shortageWait {
		return StateFailed, shortageRetry
	}
	return StateWaiting, shortageRetry
}

func (h *failureHistory) nextBackoff(opts Options) time.Duration {
	doublings := min(h.backoffs, 20) // More could overflow.
	h.backoffs++
	return min(opts.FailedBackoff<<doublings, max(maxBackoff, opts.FailedBackoff))
}

// backOff records a failure, and waits until it is time for the next start.
func (r *replica) backOff(ctx context.Context, end ending) {
	kind := failure.KindOf(end.cause)
	if kind == failure.Shortage {
		end.cause = failure.Errorf(kind, "the daemon is short of descriptors, memory or ports: %w", end.cause)
	}
	stillShort := kind == failure.Shortage && !r.history.shortSince.IsZero()
	state, wait := r.history.add(end, r.driver.External, r.model.fleet.opts, time.Now())

	var wasLastTry bool
	r.update(ctx, func() {
		// A candidate gets one try, unless what failed had nothing to do with it.
		wasLastTry = r.candidate && kind != failure.Shortage && kind != failure.AddressInUse
		if wasLastTry || r.state == StateFailed {
			state = StateFailed
		}
		if !stillShort {
			r.logDownLocked(state, end.cause)
		}
		if state == StateRestarting && !r.driver.External {
			r.restarts++
		}
		r.cause = end.cause
		r.enterLocked(state)
		if !wasLastTry {
			r.nextTry = time.Now().Add(wait)
		}
	})
	if !stillShort {
		r.reportDown(end.cause, false)
	}
	if state == StateFailed {
		r.releaseGPUs()
	}
	if wasLastTry {
		<-ctx.Done() // Its rollout retires it, or restarts it.
	}
	pause(ctx, wait)
}

// logDownLocked logs a failure, unless that would repeat the line of the last try.
func (r *replica) logDownLocked(state State, cause error) {
	if r.state != state || r.cause == nil || r.cause.Error() != cause.Error() {
		r.log.Warn("engine is down", "state", state, "cause", cause.Error())
	}
}

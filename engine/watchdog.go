package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	defaultHangTimeout = 90 * time.Second
	// maxProbeMisses failed probes in a row end an idle engine.
	maxProbeMisses = 2
	// A young engine is probed once it has failed this many requests in a row, over hang_timeout.
	suspectFailures = 3
)

var errHung = errors.New("hung")

// guard returns when the engine hangs, or ctx ends. An engine hangs when it
// owes answers, and neither they nor its own counters have moved for longer
// than that work could take.
func (r *replica) guard(ctx context.Context, in *instance) error {
	var (
		born  = time.Now()
		since = born // when it last showed life, owed answers or was probed
		// silence is the time for which it has owed answers since it last showed life.
		// Clients that give up and come back do not set it back.
		silence       time.Duration
		allowance     time.Duration
		progress      uint64
		misses        int
		missedScrapes uint64
		stalls        stallDetector
	)
	probeAfter := r.model.fleet.opts.ProbeAfter
	for {
		timeout := r.hangTimeout() + in.kind.patience
		tick := min(timeout/8, probeAfter, time.Second)
		if pause(ctx, tick); ctx.Err() != nil {
			return ctx.Err()
		}
		waiting := r.waitingLeases(in)
		r.endStalled(in, &stalls, observation{timeout: timeout, waiting: waiting})
		if now := in.missedScrapes.Load(); now != missedScrapes {
			// Its counters may be moving unseen.
			missedScrapes = now
			silence = 0
			continue
		}
		if now := in.life(); now != progress {
			since, silence, allowance, progress, misses = time.Now(), 0, 0, now, 0
			continue
		}
		// An operator who has just started an engine may be counting its requests.
		mayProbe := in.process != nil && time.Since(born) >= probeAfter
		if len(waiting) > 0 {
			if since, silence = time.Now(), silence+tick; silence <= timeout {
				continue
			}
			if allowance = max(allowance, in.allowance(waiting)); silence < timeout+allowance {
				continue
			}
			// Silence towards clients that have left proves nothing alone: they may have been hasty.
			unproven := !slices.ContainsFunc(waiting, func(l *Lease) bool { return l.sentFor() >= timeout+allowance-2*tick })
			err := errHung
			if mayProbe || unproven || stalls.anyPassedOver() || checkDescriptors() != nil {
				err = r.probe(ctx, in)
			}
			if err == nil {
				r.endStalled(in, &stalls, observation{timeout: timeout, waiting: r.waitingLeases(in), probePassed: true})
			} else if !isShortage(err) && in.life() == progress {
				return fmt.Errorf("%w: it answered none of %d requests for %s", errHung, len(waiting), silence.Round(time.Second))
			}
			silence = 0
			continue
		}
		failures, failing := r.failures(in)
		suspect := silence > timeout || in.process != nil && failures >= suspectFailures && failing > timeout
		if !suspect && (!mayProbe || time.Since(since) <= probeAfter && misses == 0 && failures == 0) {
			continue
		}
		err := r.probe(ctx, in)
		if since = time.Now(); err == nil || in.life() != progress {
			silence, allowance, misses = 0, 0, 0
		} else if isShortage(err) {
			continue
		} else if len(r.waitingLeases(in)) > 0 { // they may have been in the probe's way
			misses = 0
		} else if misses++; misses == maxProbeMisses {
			return fmt.Errorf("%w: it answers health checks, but makes no token: %w", errHung, err)
		}
	}
}

func (r *replica) hangTimeout() time.Duration {
	return cmp.Or(time.Duration(r.currentSettings().HangTimeout), defaultHangTimeout)
}

// failures counts the latest requests that failed in a row, with the time since the first.
func (r *replica) failures(in *instance) (int, time.Duration) {
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	return in.failures, time.Since(in.failingSince)
}

func (r *replica) waitingLeases(in *instance) (waiting []*Lease) {
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	for l := range in.leases {
		if l.waiting.Load() {
			waiting = append(waiting, l)
		}
	}
	return waiting
}

// probe asks for one token. A refusal shows life too, unless it is a server
// error like those that real requests are getting.
func (r *replica) probe(ctx context.Context, in *instance) error {
	ctx, cancel := context.WithTimeout(ctx, r.hangTimeout()+in.kind.patience)
	defer cancel()
	sent := time.Now()
	_, err := in.fetch(ctx, chatPath, chatRequest(in.modelID, "Hi", 1, nil))
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	if _, answered := errors.AsType[*statusError](err); isRefusal(err) || answered && in.failures == 0 {
		err = nil
	}
	if err == nil {
		in.failures = 0
		in.noteAnswered(sent)
	}
	return err
}

// abortLeases fails the requests on an instance, so that they can be tried elsewhere.
func (r *replica) abortLeases(in *instance, cause error) {
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	for l := range in.leases {
		l.fail(cause)
	}
}

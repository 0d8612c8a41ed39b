package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
)

const (
	defaultHangTimeout = 90 * time.Second
	// maxProbeMisses failed probes in a row end an idle engine.
	maxProbeMisses = 2
	// uncappedOutput stands in for the cap of a request that has none.
	uncappedOutput = 4096
)

var errHung = errors.New("hung")

// A pace is the slowest that a healthy engine is taken to be, per token.
type pace struct{ prompt, output time.Duration }

var (
	cpuPace = pace{200 * time.Millisecond, time.Second}
	gpuPace = pace{10 * time.Millisecond, 200 * time.Millisecond}
)

// guard returns when the engine hangs, or ctx ends. An engine hangs when it
// owes answers, and neither they nor its own counters have moved for longer
// than that work could take.
func (r *replica) guard(ctx context.Context, in *instance) error {
	var (
		born      = time.Now()
		since     = born // when it last showed life, or began to owe
		allowance time.Duration
		progress  uint64
		owed      bool
		misses    int
	)
	probeAfter := r.model.fleet.opts.ProbeAfter
	for {
		timeout := r.hangTimeout() + in.kind.patience
		if pause(ctx, min(timeout/8, probeAfter, time.Second)); ctx.Err() != nil {
			return ctx.Err()
		}
		waiting := r.waitingLeases(in)
		if now := in.life(); now != progress || owed != (len(waiting) > 0) {
			since, allowance, progress, owed, misses = time.Now(), 0, now, len(waiting) > 0, 0
		}
		// An operator who has just started an engine may be counting its requests.
		mayProbe := in.process != nil && time.Since(born) >= probeAfter
		switch silence := time.Since(since); {
		case owed && silence > timeout:
			if allowance = max(allowance, r.allowance(in, waiting)); silence < timeout+allowance {
				continue
			}
			if (!mayProbe || r.probe(ctx, in) != nil) && in.life() == progress {
				return fmt.Errorf("%w: it answered none of %d requests for %s", errHung, len(waiting), silence.Round(time.Second))
			}
			since = time.Now()
		case !owed && mayProbe && (silence > probeAfter || misses > 0 || r.isFailing(in)):
			err := r.probe(ctx, in)
			if since = time.Now(); err == nil || in.life() != progress || len(r.waitingLeases(in)) > 0 {
				misses = 0
			} else if misses++; misses == maxProbeMisses {
				return fmt.Errorf("%w: it answers health checks, but makes no token: %w", errHung, err)
			}
		}
	}
}

func (r *replica) hangTimeout() time.Duration {
	return cmp.Or(time.Duration(r.currentSettings().HangTimeout), defaultHangTimeout)
}

func (r *replica) isFailing(in *instance) bool {
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	return in.failing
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

// allowance is how long a slow engine could work on some requests with nothing to show.
func (r *replica) allowance(in *instance, waiting []*Lease) time.Duration {
	var prompt, output int64
	for _, l := range waiting {
		l.mu.Lock()
		if prompt += int64(l.unread / 4); l.request != nil && !gjson.GetBytes(l.request, "stream").Bool() {
			caps := gjson.GetManyBytes(l.request, "max_tokens", "max_completion_tokens")
			output += min(cmp.Or(max(caps[0].Int(), caps[1].Int(), 0), uncappedOutput), 1<<20)
		}
		l.mu.Unlock()
	}
	if in.counted.Load() > 0 { // its counters show each token, and perhaps each batch of a prompt
		prompt, output = min(prompt, cmp.Or(in.kind.batch, prompt)), 0
	}
	p := cpuPace
	if in.kind.needsGPU || len(in.gpus) > 0 {
		p = gpuPace
	}
	return time.Duration(prompt)*p.prompt + time.Duration(output)*p.output
}

// probe asks for one token. A refusal shows life too, unless it is a server
// error like those that real requests are getting.
func (r *replica) probe(ctx context.Context, in *instance) error {
	ctx, cancel := context.WithTimeout(ctx, r.hangTimeout()+in.kind.patience)
	defer cancel()
	_, err := in.fetch(ctx, chatPath, chatRequest(in.modelID, "Hi", 1, nil))
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	if _, answered := errors.AsType[*statusError](err); isRefusal(err) || answered && !in.failing {
		err = nil
	}
	in.failing = in.failing && err != nil
	return err
}

// abortLeases fails the requests on an instance, so that they can be tried elsewhere.
func (r *replica) abortLeases(in *instance, cause error) {
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	for l := range in.leases {
		l.mu.Lock()
		if l.abort != nil {
			l.abort(cause)
		}
		l.mu.Unlock()
	}
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

const (
	defaultHangTimeout = 90 * time.Second
	// maxProbeMisses is the number of failed probes in a row that ends an idle engine.
	maxProbeMisses = 2
	// suspectFailures is the number of failed requests in a row, over hang_timeout, that has a young engine probed.
	suspectFailures = 3
)

// watchProgress ends single requests that stall, and returns when the whole engine hangs or ctx ends.
func (r *replica) watchProgress(ctx context.Context, in *instance) error {
	d := hangDetector{replica: r, instance: in, lastContact: time.Now()}
	for {
		d.timeout = r.hangTimeout(in)
		d.tick = min(d.timeout/8, r.model.fleet.opts.ProbeAfter, time.Second)
		pause(ctx, d.tick)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := d.check(ctx); err != nil {
			return err
		}
	}
}

func (r *replica) hangTimeout(in *instance) time.Duration {
	return cmp.Or(time.Duration(r.currentSettings().HangTimeout), defaultHangTimeout) + in.server.ExtraHangTimeout
}

// A hangDetector decides whether an engine has hung. It has if it owes answers,
// and neither they nor its own counters have moved for longer than that work
// could take. An idle engine has hung if it fails its probes.
type hangDetector struct {
	replica  *replica
	instance *instance
	stalls   stallDetector
	timeout  time.Duration
	// tick is the time between two checks.
	tick time.Duration

	// activity and missedScrapes are the instance's counts, as they were last seen.
	activity      uint64
	missedScrapes uint64
	// lastContact is when the engine last showed activity, owed answers or was probed.
	lastContact time.Time
	// silence is the time for which it has owed answers since it last showed
	// activity. Clients that give up and come back do not set it back.
	silence time.Duration
	// allowance is the longest that the work which was seen during the silence could take.
	allowance   time.Duration
	probeMisses int
}

// check returns an error if the engine has hung.
func (d *hangDetector) check(ctx context.Context) error {
	in := d.instance
	d.endStalled(false)
	if missed := in.missedScrapes.Load(); missed != d.missedScrapes {
		// Its counters may be moving, while a shortage of ours hides them.
		d.missedScrapes = missed
		d.silence = 0
		return nil
	}
	if activity := in.activity(); activity != d.activity {
		d.activity = activity
		d.reset()
		return nil
	}
	if waiting := in.waitingLeases(); len(waiting) > 0 {
		return d.checkBusy(ctx, waiting)
	}
	return d.checkIdle(ctx)
}

// reset notes that the engine works.
func (d *hangDetector) reset() {
	d.lastContact = time.Now()
	d.silence = 0
	d.allowance = 0
	d.probeMisses = 0
}

// checkBusy judges an engine that owes answers, and has shown no activity since the last check.
func (d *hangDetector) checkBusy(ctx context.Context, waiting []*Lease) error {
	in := d.instance
	d.lastContact = time.Now()
	d.silence += d.tick
	if d.silence <= d.timeout {
		return nil
	}
	d.allowance = max(d.allowance, in.allowance(waiting))
	if d.silence < d.timeout+d.allowance {
		return nil
	}

	silence := d.silence
	d.silence = 0
	if d.mayProbe() || !d.silenceIsProof(waiting) {
		err := d.replica.probe(ctx, in)
		if err == nil {
			d.endStalled(true)
		}
		if err == nil || failure.IsShortage(err) {
			return nil
		}
	}
	if in.activity() != d.activity {
		return nil
	}
	return failure.Errorf(failure.Hung, "hung: it answered none of %d requests for %s", len(waiting), silence.Round(time.Second))
}

// silenceIsProof reports whether the silence shows a hang without a probe.
func (d *hangDetector) silenceIsProof(waiting []*Lease) bool {
	// Silence towards clients that have left proves nothing, as they may have been hasty.
	oneWaitedThroughout := slices.ContainsFunc(waiting, func(l *Lease) bool {
		return time.Since(l.request().sent) >= d.timeout+d.allowance-2*d.tick
	})
	// A request that others have passed may have stalled alone.
	return oneWaitedThroughout && !d.stalls.anyPassedOver() && failure.CheckDescriptors() == nil
}

// checkIdle probes an engine that owes no answers, if it is suspect or has been quiet for long.
func (d *hangDetector) checkIdle(ctx context.Context) error {
	in := d.instance
	record := in.requestRecord()
	failsEverything := in.process != nil && record.failuresInARow >= suspectFailures && time.Since(record.firstFailure) > d.timeout
	suspect := failsEverything || d.silence > d.timeout
	due := time.Since(d.lastContact) > d.replica.model.fleet.opts.ProbeAfter || d.probeMisses > 0 || record.failuresInARow > 0
	if !suspect && (!due || !d.mayProbe()) {
		return nil
	}

	err := d.replica.probe(ctx, in)
	d.lastContact = time.Now()
	switch {
	case err == nil || in.activity() != d.activity:
		d.reset()
	case failure.IsShortage(err):
		// We could not ask, so nothing is known.
	case len(in.waitingLeases()) > 0:
		d.probeMisses = 0 // Those requests may have been in the probe's way.
	default:
		d.probeMisses++
		if d.probeMisses == maxProbeMisses {
			return failure.Errorf(failure.Hung, "hung: it answers health checks, but makes no token: %w", err)
		}
	}
	return nil
}

// mayProbe reports whether the engine may be probed without a special reason.
// An operator who attached it, or has just started it, may be counting its requests.
func (d *hangDetector) mayProbe() bool {
	return d.instance.process != nil && time.Since(d.instance.readyAt) >= d.replica.model.fleet.opts.ProbeAfter
}

// endStalled fails the requests that have stalled alone.
func (d *hangDetector) endStalled(probePassed bool) {
	in := d.instance
	seen := observation{now: time.Now(), timeout: d.timeout, waiting: in.waitingLeases(), metrics: in.currentMetrics(), probePassed: probePassed}
	for _, l := range d.stalls.observe(in, seen) {
		d.replica.log.Warn("ending a request that stalled while others moved")
		l.fail(ErrStalled)
	}
}

// probe asks the engine for one token. An error status shows life too, unless
// it is a server error like those that real requests are getting.
func (r *replica) probe(ctx context.Context, in *instance) error {
	ctx, cancel := context.WithTimeout(ctx, r.hangTimeout(in))
	defer cancel()
	sent := time.Now()
	_, err := in.client.Fetch(ctx, chatPath, chatRequest(in.modelID, "Hi", 1))
	_, answered := errors.AsType[*driver.StatusError](err)
	passed := err == nil || driver.IsRefusal(err) || answered && in.requestRecord().failuresInARow == 0
	if !passed {
		return err
	}
	in.forgetFailures()
	in.noteAnswered(sent)
	return nil
}

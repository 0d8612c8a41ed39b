package engine

import (
	"errors"
	"time"

	"launchpad/engine/driver"
)

// ErrStalled ends one request that gets no output while its engine serves others.
// The engine is not restarted for it.
var ErrStalled = errors.New("the engine stopped answering this request, while it answered others")

// A stallDetector finds single requests that an engine has forgotten. The hang
// detector cannot, since the other requests keep the engine's progress moving.
//
// A request is stalled when other requests have moved for longer than it could
// need, at times when it cannot have been in the engine's queue. Where the queue
// cannot be ruled out, it is stalled only after maxAllowance, and only if the
// engine has answered a request that was sent later.
type stallDetector struct {
	silences map[*Lease]*silence
	// progress is the engine's output count when it was last seen to change, at movedAt.
	progress uint64
	movedAt  time.Time
}

// A silence is the time since one request last got output.
type silence struct {
	since time.Time
	// reads is the lease's count of reads. When that changes, the silence is over.
	reads uint64
	// neglected is the part of the silence in which others moved and the request was not queued.
	neglected time.Duration
	sawQueue  bool
	// othersMoved is true once another request has had output during the silence.
	othersMoved bool
}

// An observation is what the stall detector sees of an engine at one moment.
type observation struct {
	now     time.Time
	timeout time.Duration
	waiting []*Lease
	// metrics is the latest reading of the engine's metrics, or nil if there has been none.
	metrics *driver.Metrics
	// probePassed says that the engine has just made a token for a probe.
	probePassed bool
}

// observe updates the silences, and returns the requests that are stalled.
func (d *stallDetector) observe(in *instance, seen observation) (stalled []*Lease) {
	credit := d.credit(in, seen)
	silences := make(map[*Lease]*silence, len(seen.waiting))
	var unreadBytes int
	for _, l := range seen.waiting {
		unreadBytes += l.request().unreadBytes
	}
	for _, l := range seen.waiting {
		s := d.silences[l]
		if reads := l.reads.Load(); s == nil || s.reads != reads {
			silences[l] = &silence{since: seen.now, reads: reads}
			continue
		}
		silences[l] = s
		if credit == 0 {
			continue
		}
		s.othersMoved = true
		silentFor := seen.now.Sub(s.since)
		overtaken := in.answeredOneSentAfter(s.since)
		if !s.mayBeQueued(in, seen.metrics, overtaken) {
			s.neglected = min(s.neglected+credit, silentFor)
		}
		allowance := s.allowance(in, l.request(), unreadBytes)
		if s.neglected > seen.timeout+allowance || overtaken && silentFor > seen.timeout+max(allowance, maxAllowance) {
			stalled = append(stalled, l)
		}
	}
	d.silences = silences
	return stalled
}

// credit is the time for which the engine is taken to have served others since
// the last observation. One movement counts for at most a quarter of the
// timeout, because a long prompt can hold up every stream at once.
func (d *stallDetector) credit(in *instance, seen observation) time.Duration {
	progress := in.outputReads.Load() + in.sharedOutput.Load()
	if progress == d.progress && !seen.probePassed {
		return 0
	}
	elapsed := seen.now.Sub(d.movedAt)
	d.progress = progress
	d.movedAt = seen.now
	if seen.probePassed {
		return elapsed
	}
	return min(elapsed, seen.timeout/4)
}

// mayBeQueued reports whether the request may be waiting in the engine's own
// queue, where a preempted request also goes.
func (s *silence) mayBeQueued(in *instance, metrics *driver.Metrics, overtaken bool) bool {
	switch {
	case metrics == nil && s.reads == 0:
		return true
	case metrics == nil:
		// A preempted request is resumed before any new one is begun.
		return in.server.Preempts && !overtaken
	case metrics.ReadAt.Before(s.since):
		return true
	case metrics.Waiting > 0:
		s.sawQueue = true
		return true
	}
	return false
}

// allowance is how long the engine could work on one request with nothing to
// show. unreadBytes are all the prompts that it has yet to read.
func (s *silence) allowance(in *instance, request sentRequest, unreadBytes int) time.Duration {
	pace := in.pace()
	var promptBytes int
	if s.reads == 0 {
		promptBytes = unreadBytes
	} else if in.server.Preempts || s.sawQueue {
		promptBytes = request.bytes // A preempted request has its prompt read again.
	}
	reading := time.Duration(promptBytes/bytesPerToken) * pace.prompt
	if request.unseenTokens > 0 {
		return min(reading, maxAllowance) + time.Duration(request.unseenTokens)*pace.output
	}
	return min(reading+time.Duration(request.heldBackTokens)*pace.output, maxAllowance)
}

// anyPassedOver reports whether other requests have moved while one of those now waiting did not.
func (d *stallDetector) anyPassedOver() bool {
	for _, s := range d.silences {
		if s.othersMoved {
			return true
		}
	}
	return false
}

// noteAnswered records that a request which was sent at the given time has had output.
func (in *instance) noteAnswered(sent time.Time) {
	storeMax(&in.newestAnswered, int64(sent.Sub(in.startedAt)))
}

func (in *instance) answeredOneSentAfter(t time.Time) bool {
	return time.Duration(in.newestAnswered.Load()) > t.Sub(in.startedAt)
}

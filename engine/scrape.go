package engine

import (
	"context"
	"errors"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

// calmIntervals is the number of scrape intervals between two readings of an engine that has room to spare.
const calmIntervals = 8

// watchMetrics reads the engine's metrics until ctx ends, or it turns out to have none.
func (r *replica) watchMetrics(ctx context.Context, in *instance) {
	for ctx.Err() == nil {
		metrics, err := in.client.Metrics(ctx)
		switch {
		case errors.Is(err, driver.ErrNoMetrics):
			return
		case failure.IsShortage(err):
			in.missedScrapes.Add(1)
		case err == nil:
			r.update(ctx, func() {
				in.noteMetrics(metrics)
				r.countSlotsLocked()
			})
		}
		for range calmIntervals {
			pause(ctx, r.model.fleet.opts.ScrapeInterval)
			if in.isHalfFull() {
				break
			}
		}
	}
}

func (in *instance) noteMetrics(now *driver.Metrics) {
	in.mu.Lock()
	defer in.mu.Unlock()
	before := in.metrics
	if before != nil && now.Work != before.Work {
		in.counterMoves.Add(1)
	}
	if before != nil && now.Output != before.Output && now.Running > 1 {
		in.sharedOutput.Add(1)
	}
	switch {
	case now.CacheTokens > 0:
		in.slotLimit = nextSequenceLimit(in.slotLimit, len(in.leases), before, now)
	case now.KVUse != nil:
		in.slotLimit = nextSlotLimit(in.slotLimit, len(in.leases), before, now)
	}
	in.metrics = now
	in.occupancy = &Occupancy{Running: now.Running, Waiting: now.Waiting, KVUse: now.KVUse}
}

// isHalfFull reports whether the engine is near enough to its slot limit for that to need frequent readings.
func (in *instance) isHalfFull() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.slotLimit > 0 && 2*len(in.leases) >= in.slotLimit
}

// currentMetrics returns the latest reading, or nil if there has been none.
func (in *instance) currentMetrics() *driver.Metrics {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.metrics
}

func (in *instance) currentOccupancy() *Occupancy {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.occupancy
}

func (in *instance) currentSlotLimit() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.slotLimit
}

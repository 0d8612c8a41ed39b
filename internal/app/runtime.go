package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// baseMemory is what the daemon may need beside the requests in flight.
const baseMemory = 128 << 20

// limitMemory has the garbage collector keep the promise of max_in_flight_mb. Requests in flight
// take up to about twice their budget, and without a limit Go lets garbage double that again.
func limitMemory(maxInFlightMB int32) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(baseMemory + 2*int64(maxInFlightMB)<<20)
	}
}

// leastGarbage is the garbage to allow between collections that take little work.
const leastGarbage = 32 << 20

// paceCollector keeps the prompts in flight from doubling in garbage. Go lets garbage grow as large as the
// live heap, since a collection's work grows with that. But most of a busy heap is prompts, which
// have no pointers and take no work. So after each collection, the next is set by the work that this one took.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		paceNextCollection(100)
	}
}

func paceNextCollection(current int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(samples)
	percent := garbagePercent(samples[0].Value.Uint64(), samples[1].Value.Uint64())
	if percent != current {
		debug.SetGCPercent(percent)
	}
	// Nothing refers to the new pointer, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), paceNextCollection, percent)
}

// garbagePercent is GOGC for a live heap, given the bytes that a collection must scan.
// It is rounded down to a step, because each change pauses the program.
func garbagePercent(live, scanned uint64) int {
	const step = 10
	percent := int(100 * max(leastGarbage, scanned/2) / max(live, 1))
	return min(max(percent/step*step, step), 100)
}

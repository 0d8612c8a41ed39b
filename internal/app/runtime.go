package app

import (
	"os"
	"runtime/debug"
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

// Package capacity answers how many more developers a box can take. A Monitor counts each hosted
// model's turns and samples its queue, and keeps both by the hour. From that history and the
// model's learned costs, it forecasts the developers that the model carries.
//
// Package bench measures the same figure directly, with conversations from package workload.
package capacity

import (
	"fmt"
	"time"
)

// Developers are carried while nine turns in ten start within StartWithin.
const (
	// StartWithin is the longest that a turn may take to its first token, and still be on time.
	StartWithin = 10 * time.Second
	// LateShare is the share of turns that may be late.
	LateShare = 0.1
	// AtWork is how long after their last turn a developer still counts as working.
	AtWork = 5 * time.Minute
)

// TooManyLate reports whether more than LateShare of some turns were late.
func TooManyLate[N int | int64](late, turns N) bool { return float64(late) > LateShare*float64(turns) }

// Seconds writes a wait, with a decimal if it is short.
func Seconds(seconds float64) string {
	if seconds < 9.95 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	return fmt.Sprintf("%.0f s", seconds)
}

package quota

import (
	"maps"
	"slices"
	"time"

	"launchpad/meter"
)

// Extend raises a hold to what a row has used, and reports whether every hard cap had room for that.
// If one had not, the hold stays as it was.
func (e *Enforcer) Extend(h *Hold, row *meter.Row, now time.Time) bool {
	used := row.Totals()
	e.mu.Lock()
	defer e.mu.Unlock()
	now = e.tickLocked(now)
	for c, share := range h.shares {
		isHardCap := c.Action == Block && !c.paces() && !e.unenforced
		need := c.measure(&used)
		if isHardCap && need.GreaterThan(share) && (!c.counts(h.At) || need.Sub(share).GreaterThan(c.remaining(now))) {
			return false
		}
	}
	h.extendedTo = used
	for _, c := range slices.Collect(maps.Keys(h.shares)) {
		if c.counts(h.At) {
			c.giveBack(h)
			c.take(h)
		}
	}
	return true
}

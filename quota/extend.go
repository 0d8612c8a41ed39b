package quota

import (
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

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
	h.resizeTo(used)
	return true
}

// Trim lowers a hold to what a row has used, for a request whose further steps have holds of their own.
func (e *Enforcer) Trim(h *Hold, row *meter.Row, now time.Time) {
	used := row.Totals()
	e.mu.Lock()
	defer e.mu.Unlock()
	now = e.tickLocked(now)
	h.claim.Prompt = 0
	h.claim.Fee = decimal.Zero
	h.Output = 0
	h.resizeTo(used)
	e.wakeLocked(now)
}

// resizeTo takes the hold's shares again, each for at least what was used. Enforcer.mu must be held.
func (h *Hold) resizeTo(used meter.Totals) {
	h.extendedTo = used
	for _, c := range slices.Collect(maps.Keys(h.shares)) {
		if c.counts(h.At) {
			c.giveBack(h)
			c.take(h)
		}
	}
}

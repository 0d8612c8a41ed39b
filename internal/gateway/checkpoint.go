package gateway

import (
	"sync"
	"time"

	"launchpad/meter"
)

// checkpointInterval is how often the rows of streams are saved, in case the daemon dies.
const checkpointInterval = 2 * time.Second

// checkpointer calls save a little after there is something new to save. The ticks are the same
// for all streams, so they share a commit, and a stream of under half an interval needs none.
type checkpointer struct {
	mu    *sync.Mutex // mu guards timer, and is held while save runs.
	save  func()
	timer *time.Timer // timer is nil unless a save is due.
}

func (c *checkpointer) scheduleLocked() {
	if c.timer == nil {
		tick := time.Now().Add(checkpointInterval * 3 / 2).Truncate(checkpointInterval)
		c.timer = time.AfterFunc(time.Until(tick), c.fire)
	}
}

func (c *checkpointer) fire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer = nil
		c.save()
	}
}

// stop returns when no save is running or due.
func (c *checkpointer) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
}

// checkpoint saves the row that the request would have if it ended now.
func (g *Gateway) checkpoint(r *request, a *attempt) {
	row := a.row
	g.price(&row, a)
	r.completeRow(&row)
	g.compare(&row, r, a.quote)
	g.ledger.Checkpoint(&row)
}

// recordInFlight saves the row of a call that is about to leave the box, at its expected usage.
// The call is then paid for even if the daemon dies.
func (g *Gateway) recordInFlight(r *request, a *attempt) error {
	row := a.row
	row.Bill(a.quote.price, a.quote.expectedTokens(), meter.Estimated)
	r.completeRow(&row)
	g.compare(&row, r, a.quote)
	if err := g.ledger.Begin(&row); err != nil {
		return ledgerError(err)
	}
	return nil
}

package quota

import (
	"time"

	"github.com/shopspring/decimal"
)

// shared reports whether a limit of this scope can bind more than one client.
func (s Scope) shared() bool { return s != Client && s != Key }

// rationed reports whether one client may hold only a part of the counter. That
// is so for a shared hard cap whose holds are worst cases, and mostly come back.
func (c *counter) rationed() bool {
	return c.owner.Scope.shared() && !c.paces() && c.Dimension != Requests
}

var two = decimal.NewFromInt(2)

// withinRation reports whether a client may hold need, of which the counter has room.
// With its other holds, it may take half of what other clients leave.
func (c *counter) withinRation(client string, need, room decimal.Decimal) bool {
	return !need.Mul(two).Add(c.heldBy[client]).GreaterThan(room)
}

// rationedCap is the greatest output cap that keeps a demand within the client's ration. Its fixed part must be.
func (c *counter) rationedCap(client string, d demand, room decimal.Decimal) int64 {
	doubled := demand{fixed: d.fixed.Mul(two), perToken: d.perToken.Mul(two)}
	return doubled.affords(room.Sub(c.heldBy[client]))
}

// keptPlace is how long a shared concurrency limit waits for a client that it refused to try again.
const keptPlace = 10 * time.Second

func (c *counter) sharesPlaces() bool { return c.Dimension == Concurrency && c.owner.Scope.shared() }

// turnAway notes that a shared concurrency limit refused a client.
func (c *counter) turnAway(client string, now time.Time) {
	if c.turnedAway == nil {
		c.turnedAway = map[string]time.Time{}
	}
	c.turnedAway[client] = now
}

// keptFrom counts the places that a client must leave free: one for each client that was
// just refused and would still have fewer than it. A flood would otherwise win back every place that it frees.
func (c *counter) keptFrom(client string, now time.Time) decimal.Decimal {
	var kept int64
	for other, refused := range c.turnedAway {
		if now.Sub(refused).Abs() > keptPlace {
			delete(c.turnedAway, other)
		} else if c.heldBy[client].GreaterThan(c.heldBy[other]) {
			kept++
		}
	}
	return decimal.NewFromInt(kept)
}

package quota

import (
	"errors"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/store"
)

var (
	// A request is ordinary if it needs no more than smallShare of its limit,
	// or no more than turnGrowth times the largest that the limit has admitted.
	smallShare = decimal.NewFromFloat(0.2)
	turnGrowth = decimal.NewFromFloat(1.5)
)

// spentBy reports whether refusing a request of this need shows that the counter
// is spent. If it does not, the request was too large, and others still fit.
func (c *counter) spentBy(need decimal.Decimal, now time.Time) bool {
	amount := c.amount(now)
	if c.unspent(now).IsZero() {
		return true
	}
	if need.GreaterThan(amount) {
		return false
	}
	return need.LessThanOrEqual(amount.Mul(smallShare)) || need.LessThanOrEqual(c.largestAdmitted.Mul(turnGrowth))
}

// recordRefusalLocked lets a counter's state show a request that it had no room for.
func (e *Enforcer) recordRefusalLocked(c *counter, need decimal.Decimal, now time.Time) {
	if c.Dimension == Concurrency {
		return // Its state follows the requests in flight.
	}
	if !c.spentBy(need, now) {
		c.refusedOversized = need
		return
	}
	if !c.refusesOrdinary(now) {
		c.refusedOrdinary = need
		if !c.paces() {
			e.unsaved[c.storeKey()] = savedRefusal{Need: need, Amount: c.amount(now), PeriodEnd: c.end}
		}
	}
	e.noteLocked(c)
}

// forgetRefusals drops the refusals that a raise or a void has made room for.
func (c *counter) forgetRefusals(now time.Time) {
	if c.refusedOrdinary.IsPositive() && !c.refusesOrdinary(now) {
		c.refusedOrdinary = decimal.Zero
	}
	if c.refusedOversized.IsPositive() && c.refusedOversized.LessThanOrEqual(c.unspent(now)) {
		c.refusedOversized = decimal.Zero
	}
}

// savedRefusal is the refusal that showed a hard cap to be spent. It is stored, so that a restart does not hide it.
type savedRefusal struct {
	Need      decimal.Decimal `json:"need"`
	Amount    decimal.Decimal `json:"amount"`
	PeriodEnd time.Time       `json:"period_end"`
}

// refusalTable is keyed by storeKey.
const refusalTable store.Table[savedRefusal] = "limit_refusals"

func (c *counter) storeKey() string { return c.owner.ID() + " " + c.ID() }

// saveRefusals stores what err has shown to be spent, if it is a refusal. Only a limit's first refusal writes anything.
func (e *Enforcer) saveRefusals(err error) {
	if _, refused := errors.AsType[*Refusal](err); !refused {
		return
	}
	e.mu.Lock()
	unsaved := e.unsaved
	e.unsaved = map[string]savedRefusal{}
	e.mu.Unlock()
	if len(unsaved) == 0 {
		return
	}
	// If the write fails, the state is still right until a restart, and again from the next refusal.
	_ = store.Update(e.db, func(tx *store.Tx) error {
		for key, refusal := range unsaved {
			if err := refusalTable.Put(tx, key, refusal); err != nil {
				return err
			}
		}
		return nil
	})
}

// restoreRefusals gives the counters the stored refusals of their current periods, unless they
// have been raised since. It runs before any request.
func (e *Enforcer) restoreRefusals(now time.Time) {
	saved, _ := refusalTable.Load(e.db) // Damage here must not keep the daemon from starting.
	for _, counters := range e.counters {
		for _, c := range counters {
			refusal, ok := saved[c.storeKey()]
			if ok && refusal.PeriodEnd.Equal(c.end) && c.amount(now).LessThanOrEqual(refusal.Amount) {
				c.refusedOrdinary = refusal.Need
				c.largestAdmitted = decimal.Max(c.largestAdmitted, refusal.Need)
			}
		}
	}
}

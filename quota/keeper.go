package quota

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/problem"
	"launchpad/internal/store"
	"launchpad/meter"
)

// maxLimits bounds the limits of one owner.
const maxLimits = 100

type ownedLimits struct {
	Owner  Owner   `json:"owner"`
	Limits []Limit `json:"limits"`
}

const limitTable store.Table[ownedLimits] = "limits"

// Keeper knows every limit and how much of it is used and held.
type Keeper struct {
	db     *store.DB
	ledger *meter.Ledger
	zone   *time.Location

	editing sync.Mutex // orders changes to the limits
	// settling is read-held from a row's commit until the counters have it, so
	// that a new counter, loaded under the write lock, counts each row once.
	settling sync.RWMutex

	mu       sync.Mutex
	counters map[Owner][]*counter
	holds    map[*Hold]struct{}
	waiters  []*waiter // in arrival order
	latest   time.Time
}

// Open loads the limits and counts what their current periods have used.
func Open(db *store.DB, ledger *meter.Ledger, zone *time.Location, now time.Time) (*Keeper, error) {
	stored, err := limitTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load limits: %w", err)
	}
	k := &Keeper{db: db, ledger: ledger, zone: zone, counters: map[Owner][]*counter{}, holds: map[*Hold]struct{}{}}
	var all []*counter
	for _, owned := range stored {
		k.counters[owned.Owner] = owned.counters()
		all = append(all, k.counters[owned.Owner]...)
	}
	return k, k.loadLocked(all, now)
}

func (o ownedLimits) counters() []*counter {
	counters := make([]*counter, len(o.Limits))
	for i, l := range o.Limits {
		counters[i] = &counter{Limit: l, owner: o.Owner}
	}
	return counters
}

// SetLimits replaces all of an owner's limits. They count what their periods have already used.
func (k *Keeper) SetLimits(owner Owner, limits []Limit, now time.Time) error {
	return k.EditLimits(owner, now, func([]Limit) ([]Limit, error) { return limits, nil })
}

// EditLimits replaces an owner's limits by what edit makes of them, with no other change in between.
func (k *Keeper) EditLimits(owner Owner, now time.Time, edit func([]Limit) ([]Limit, error)) error {
	if err := owner.validate(); err != nil {
		return err
	}
	k.editing.Lock()
	defer k.editing.Unlock()
	limits, err := edit(k.Limits(owner))
	if err != nil {
		return err
	}
	owned := ownedLimits{owner, limits}
	if err := owned.save(k.db, now); err != nil {
		return err
	}

	k.settling.Lock()
	defer k.settling.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	now = k.tickLocked(now)
	counters := owned.counters()
	if err := k.loadLocked(counters, now); err != nil {
		return err
	}
	if k.counters[owner] = counters; len(counters) == 0 {
		delete(k.counters, owner)
	}
	k.wakeLocked(now)
	return nil
}

func (o ownedLimits) save(db *store.DB, now time.Time) error {
	if len(o.Limits) > maxLimits {
		return problem.Invalid("limits", "%s can have at most %d limits", o.Owner, maxLimits)
	}
	for i, l := range o.Limits {
		if j := slices.IndexFunc(o.Limits[:i], func(m Limit) bool { return l.Same(&m) }); j >= 0 {
			return problem.Invalid("limits", "%s would have both a %s and a %s; keep one", o.Owner, o.Limits[j].Describe(now), l.Describe(now))
		}
	}
	key := string(o.Owner.Scope) + "/" + o.Owner.Name
	return db.Update(func(tx *store.Tx) error {
		if len(o.Limits) == 0 {
			return limitTable.Delete(tx, key)
		}
		return limitTable.Put(tx, key, o)
	})
}

// Recount loads every counter again, after stored rows were changed.
func (k *Keeper) Recount(now time.Time) error {
	k.settling.Lock()
	defer k.settling.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(k.counters))...)
	return k.loadLocked(slices.DeleteFunc(all, func(c *counter) bool { return c.paces() }), k.tickLocked(now))
}

// Limits returns an owner's limits.
func (k *Keeper) Limits(owner Owner) []Limit {
	k.mu.Lock()
	defer k.mu.Unlock()
	limits := make([]Limit, len(k.counters[owner]))
	for i, c := range k.counters[owner] {
		limits[i] = c.Limit
	}
	return limits
}

// Owners lists everyone who has a limit.
func (k *Keeper) Owners() []Owner {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.SortedFunc(maps.Keys(k.counters), func(a, b Owner) int {
		return cmp.Or(slices.Index(Scopes, a.Scope)-slices.Index(Scopes, b.Scope), cmp.Compare(a.Name, b.Name))
	})
}

// Standing is where one limit stands.
type Standing struct {
	Owner
	Limit
	Used      decimal.Decimal `json:"used"`
	Held      decimal.Decimal `json:"held"` // set aside for requests in flight
	Remaining decimal.Decimal `json:"remaining"`
	ResetsAt  time.Time       `json:"resets_at,omitzero"`
}

// Standings returns where each of the owners' limits stands.
func (k *Keeper) Standings(now time.Time, owners ...Owner) ([]Standing, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now = k.tickLocked(now)
	standings := []Standing{}
	for _, owner := range owners {
		for _, c := range k.counters[owner] {
			if err := k.advanceLocked(c, now); err != nil {
				return nil, err
			}
			standings = append(standings, c.standing(now))
		}
	}
	return standings, nil
}

func (c *counter) standing(now time.Time) Standing {
	remaining := decimal.Max(decimal.Zero, c.AmountAt(now).Sub(c.used).Sub(c.held))
	return Standing{c.owner, c.Limit, c.used, c.held, remaining, c.end}
}

// clockSkew is how far behind a caller's now can be, merely from waiting for a lock.
const clockSkew = 10 * time.Second

// tickLocked keeps racing callers from stepping back across a period's end.
// It compares wall clocks, since those are what periods are made of.
func (k *Keeper) tickLocked(now time.Time) time.Time {
	if now = now.Round(0); now.After(k.latest) || k.latest.Sub(now) > clockSkew {
		k.latest = now
	}
	return k.latest
}

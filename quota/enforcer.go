package quota

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"launchpad/internal/store"
	"launchpad/meter"
)

// Enforcer knows every limit and how much of it is used and held.
type Enforcer struct {
	db     *store.DB
	ledger *meter.Ledger
	zone   *time.Location

	editing sync.Mutex // orders changes to the limits
	// settling is read-held from a row's commit until the counters have it, so
	// that a new counter, loaded under the write lock, counts each row once.
	settling sync.RWMutex

	mu       sync.Mutex
	policy   Policy
	counters map[Owner][]*counter // by key
	tallies  map[tallyKind]*tally
	notes    map[*counter]note
	noted    chan struct{}
	holds    map[*Hold]struct{}
	waiters  []*waiter // in arrival order
	latest   time.Time
}

// Open loads the limits and counts what their current periods have used.
func Open(db *store.DB, ledger *meter.Ledger, zone *time.Location, now time.Time) (*Enforcer, error) {
	stored, err := limitTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load limits: %w", err)
	}
	policies, err := policyTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load policy: %w", err)
	}
	k := &Enforcer{
		db: db, ledger: ledger, zone: zone, policy: policies[policyKey], noted: make(chan struct{}, 1),
		counters: map[Owner][]*counter{}, holds: map[*Hold]struct{}{}, tallies: map[tallyKind]*tally{}, notes: map[*counter]note{},
	}
	defer clear(k.tallies)
	return k, k.adopt(slices.Collect(maps.Values(stored)), now)
}

// Recount loads every counter again, after stored rows were changed.
func (k *Enforcer) Recount(now time.Time) error {
	k.settling.Lock()
	defer k.settling.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	now = k.tickLocked(now)
	defer k.wakeLocked(now)
	clear(k.tallies)
	for _, counters := range k.counters {
		for _, c := range counters {
			if c.paces() {
				continue
			}
			if err := k.loadLocked(c, now); err != nil {
				return err
			}
			k.noteLocked(c, false)
		}
	}
	return nil
}

// Limits returns an owner's limits.
func (k *Enforcer) Limits(owner Owner) []Limit {
	k.mu.Lock()
	defer k.mu.Unlock()
	counters := k.counters[owner.key()]
	limits := make([]Limit, len(counters))
	for i, c := range counters {
		limits[i] = c.Limit
	}
	return limits
}

// Spelling returns an owner's name as its limits were set under it, or else as given.
func (k *Enforcer) Spelling(owner Owner) Owner {
	k.mu.Lock()
	defer k.mu.Unlock()
	if counters := k.counters[owner.key()]; len(counters) > 0 {
		return counters[0].owner
	}
	return owner
}

// Owners lists everyone who has a limit.
func (k *Enforcer) Owners() []Owner {
	k.mu.Lock()
	owners := make([]Owner, 0, len(k.counters))
	for _, counters := range k.counters {
		owners = append(owners, counters[0].owner)
	}
	k.mu.Unlock()
	slices.SortFunc(owners, func(a, b Owner) int {
		if a.Scope != b.Scope {
			return slices.Index(Scopes, a.Scope) - slices.Index(Scopes, b.Scope)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return owners
}

// clockSkew is how far behind a caller's now can be, merely from waiting for a lock.
const clockSkew = 10 * time.Second

// tickLocked keeps racing callers from stepping back across a period's end.
// It compares wall clocks, since those are what periods are made of.
func (k *Enforcer) tickLocked(now time.Time) time.Time {
	if now = now.Round(0); now.After(k.latest) || k.latest.Sub(now) > clockSkew {
		k.latest = now
	}
	return k.latest
}

// Zone is the time zone whose calendar the periods follow.
func (k *Enforcer) Zone() *time.Location { return k.zone }

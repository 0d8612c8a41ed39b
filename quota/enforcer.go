package quota

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/meter"
)

// Enforcer knows every limit and how much of it is used and held.
type Enforcer struct {
	db     *store.DB
	ledger *meter.Ledger
	zone   *time.Location

	stored *setting.Group[Owned]
	policy *setting.Setting[Policy]

	// mu guards the rest. Every request takes it, so the store is never read or written under it.
	mu sync.Mutex
	// unenforced follows the policy.
	unenforced bool
	counters   map[Owner][]*counter // by the owner's key
	// inherited has the limits that each owner gets from a policy, by its key.
	inherited map[Owner][]Limit
	tallies   map[tallyKey]*tally
	holds     map[*Hold]struct{}
	waiters   []*waiter // in arrival order
	// notes are what TakeEvents will return, and noted wakes its reader.
	notes map[*counter]counter
	noted chan struct{}
	// unsaved is what saveRefusals will store.
	unsaved map[string]savedRefusal
	// latest is the time that tickLocked last returned.
	latest time.Time
	// serving is true once Open has returned, and requests can settle while the ledger is read.
	serving bool
}

// Open loads the limits and counts what their current periods have used. inherited is as for Inherit.
func Open(db *store.DB, ledger *meter.Ledger, zone *time.Location, now time.Time, inherited ...Owned) (*Enforcer, error) {
	stored, storedErr := setting.OpenGroup(db, limitSettings)
	policy, policyErr := setting.Open(db, policyDefinition, policyKey)
	if err := errors.Join(storedErr, policyErr); err != nil {
		return nil, err
	}
	var all []Owned
	for _, owned := range stored.All() {
		all = append(all, owned.Value)
	}
	e := &Enforcer{
		db: db, ledger: ledger, zone: zone, stored: stored, policy: policy, unenforced: policy.Get().Value.Unenforced, noted: make(chan struct{}, 1),
		counters: map[Owner][]*counter{}, holds: map[*Hold]struct{}{}, tallies: map[tallyKey]*tally{}, notes: map[*counter]counter{},
		unsaved: map[string]savedRefusal{}, inherited: map[Owner][]Limit{},
	}
	if err := e.adopt(all, now); err != nil {
		return nil, err
	}
	if err := e.Inherit(inherited, now); err != nil {
		return nil, err
	}
	e.restoreRefusals(now)
	clear(e.tallies)
	e.serving = true
	return e, nil
}

// Recount loads every counter again, after stored rows were changed. Requests
// go on meanwhile, each under its limits' old counts until the new ones are known.
func (e *Enforcer) Recount(now time.Time) error {
	e.mu.Lock()
	clear(e.tallies)
	owners := slices.Collect(maps.Keys(e.counters))
	e.mu.Unlock()

	return e.reload(len(owners), now, func(i int, now time.Time) error {
		for _, c := range e.counters[owners[i]] {
			if c.paces() {
				continue
			}
			if err := e.loadLocked(c, now); err != nil {
				return err
			}
			e.noteLocked(c)
		}
		return nil
	})
}

// reload calls loadLocked for each of n owners, and then wakes the waiters. It
// takes the lock for one owner at a time, so that a long list holds no request up.
func (e *Enforcer) reload(n int, now time.Time, loadLocked func(i int, now time.Time) error) error {
	began := time.Now()
	var err error
	for i := 0; i < n && err == nil; i++ {
		err = e.withLock(addElapsed(now, began), func(now time.Time) error { return loadLocked(i, now) })
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.wakeLocked(e.tickLocked(addElapsed(now, began)))
	return err
}

// Limits returns an owner's limits, with those that it inherits.
func (e *Enforcer) Limits(owner Owner) []Limit {
	e.mu.Lock()
	defer e.mu.Unlock()
	counters := e.counters[owner.key()]
	limits := make([]Limit, len(counters))
	for i, c := range counters {
		limits[i] = c.Limit
	}
	return limits
}

// Spelling returns an owner's name as its limits were set under it, or else as given.
func (e *Enforcer) Spelling(owner Owner) Owner {
	e.mu.Lock()
	defer e.mu.Unlock()
	if counters := e.counters[owner.key()]; len(counters) > 0 {
		return counters[0].owner
	}
	return owner
}

// Owners lists everyone who has a limit.
func (e *Enforcer) Owners() []Owner {
	e.mu.Lock()
	owners := make([]Owner, 0, len(e.counters))
	for _, counters := range e.counters {
		owners = append(owners, counters[0].owner)
	}
	e.mu.Unlock()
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
func (e *Enforcer) tickLocked(now time.Time) time.Time {
	now = now.Round(0)
	if now.After(e.latest) || e.latest.Sub(now) > clockSkew {
		e.latest = now
	}
	return e.latest
}

// addElapsed moves a caller's now on by the whole seconds since it began some long
// work. It would otherwise look like a clock that was set back.
func addElapsed(now, began time.Time) time.Time {
	return now.Add(time.Since(began).Truncate(time.Second))
}

// Zone is the time zone whose calendar the periods follow.
func (e *Enforcer) Zone() *time.Location { return e.zone }

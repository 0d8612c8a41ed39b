package quota

import (
	"fmt"
	"slices"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// maxLimits bounds the limits of one owner.
const maxLimits = 100

// Owned is all of one owner's limits.
type Owned struct {
	Owner  Owner   `json:"owner"`
	Limits []Limit `json:"limits"`
}

const limitTable store.Table[Owned] = "limits"

// SetLimits replaces all of an owner's limits. They count what their periods have already used.
func (e *Enforcer) SetLimits(owner Owner, limits []Limit, now time.Time) error {
	return e.SetAll([]Owned{{owner, limits}}, now)
}

// SetAll is SetLimits for many owners, in one transaction.
func (e *Enforcer) SetAll(all []Owned, now time.Time) error {
	e.editing.Lock()
	defer e.editing.Unlock()
	return e.save(all, now)
}

// EditLimits replaces an owner's limits by what edit makes of them, with no other change in between.
func (e *Enforcer) EditLimits(owner Owner, now time.Time, edit func([]Limit) ([]Limit, error)) error {
	e.editing.Lock()
	defer e.editing.Unlock()
	limits, err := edit(e.Limits(owner))
	if err != nil {
		return err
	}
	return e.save([]Owned{{owner, limits}}, now)
}

// A LimitWriter replaces an owner's limits within a transaction.
type LimitWriter func(tx *store.Tx, limits Owned) error

// SetWithin sets limits in the transaction that makes their owners, so that a crash
// leaves both or neither. create must run one transaction, and call write in it
// for each owner. The limits come into force if create returns nil.
func (e *Enforcer) SetWithin(now time.Time, create func(write LimitWriter) error) error {
	e.editing.Lock()
	defer e.editing.Unlock()
	var written []Owned
	err := create(func(tx *store.Tx, limits Owned) error {
		if err := limits.check(now); err != nil {
			return err
		}
		written = append(written, limits)
		return limits.write(tx)
	})
	if err != nil {
		return err
	}
	return e.adopt(written, now)
}

func (e *Enforcer) save(all []Owned, now time.Time) error {
	for _, o := range all {
		if err := o.check(now); err != nil {
			return err
		}
	}
	err := e.db.Update(func(tx *store.Tx) error {
		for _, o := range all {
			if err := o.write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("save limits: %w", err)
	}
	return e.adopt(all, now)
}

func (o Owned) check(now time.Time) error {
	if err := o.Owner.validate(); err != nil {
		return err
	}
	return checkLimits(o.Owner.String(), o.Limits, now)
}

func (o Owned) write(tx *store.Tx) error {
	if len(o.Limits) == 0 {
		return limitTable.Delete(tx, o.Owner.ID())
	}
	return limitTable.Put(tx, o.Owner.ID(), o)
}

func checkLimits(whose string, limits []Limit, now time.Time) error {
	if len(limits) > maxLimits {
		return problem.Invalid("limits", "%s can have at most %d limits", whose, maxLimits)
	}
	for i, l := range limits {
		if j := slices.IndexFunc(limits[:i], func(m Limit) bool { return l.Same(&m) }); j >= 0 {
			return problem.Invalid("limits", "%s would have both a %s and a %s; keep one", whose, limits[j].Describe(now), l.Describe(now))
		}
	}
	return nil
}

// adopt puts stored limits in force.
func (e *Enforcer) adopt(all []Owned, now time.Time) error {
	return e.reload(len(all), now, func(i int, now time.Time) error { return e.adoptLocked(all[i], now) })
}

// adoptLocked replaces one owner's counters, all or none. A limit that only has
// a new amount keeps its counter, and so a minute's debt.
func (e *Enforcer) adoptLocked(o Owned, now time.Time) error {
	key := o.Owner.key()
	old := e.counters[key]
	counters := make([]*counter, len(o.Limits))
	for i, l := range o.Limits {
		if j := slices.IndexFunc(old, func(c *counter) bool { return c.Same(&l) }); j >= 0 {
			counters[i] = old[j]
			continue
		}
		counters[i] = &counter{Limit: l, owner: o.Owner}
		if err := e.loadLocked(counters[i], now); err != nil {
			return err
		}
	}
	for i, c := range counters {
		c.Limit = o.Limits[i]
		c.owner = o.Owner
		e.noteLocked(c, false)
	}
	if len(counters) == 0 {
		delete(e.counters, key)
	} else {
		e.counters[key] = counters
	}
	return nil
}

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
func (k *Enforcer) SetLimits(owner Owner, limits []Limit, now time.Time) error {
	return k.SetAll([]Owned{{owner, limits}}, now)
}

// SetAll is SetLimits for many owners, in one transaction.
func (k *Enforcer) SetAll(all []Owned, now time.Time) error {
	k.editing.Lock()
	defer k.editing.Unlock()
	return k.save(all, now)
}

// EditLimits replaces an owner's limits by what edit makes of them, with no other change in between.
func (k *Enforcer) EditLimits(owner Owner, now time.Time, edit func([]Limit) ([]Limit, error)) error {
	k.editing.Lock()
	defer k.editing.Unlock()
	limits, err := edit(k.Limits(owner))
	if err != nil {
		return err
	}
	return k.save([]Owned{{owner, limits}}, now)
}

func (k *Enforcer) save(all []Owned, now time.Time) error {
	for _, o := range all {
		if err := o.Owner.validate(); err != nil {
			return err
		}
		if err := checkLimits(o.Owner.String(), o.Limits, now); err != nil {
			return err
		}
	}
	err := k.db.Update(func(tx *store.Tx) (err error) {
		for _, o := range all {
			if key := o.Owner.ID(); len(o.Limits) == 0 {
				err = limitTable.Delete(tx, key)
			} else {
				err = limitTable.Put(tx, key, o)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("save limits: %w", err)
	}
	return k.adopt(all, now)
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

// adopt puts limits in force. One that only has a new amount keeps its counter, and so a minute's debt.
func (k *Enforcer) adopt(all []Owned, now time.Time) error {
	k.settling.Lock()
	defer k.settling.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	now = k.tickLocked(now)
	defer k.wakeLocked(now)
	for _, o := range all {
		key := o.Owner.key()
		old, counters := k.counters[key], make([]*counter, len(o.Limits))
		for i, l := range o.Limits {
			if j := slices.IndexFunc(old, func(c *counter) bool { return c.Same(&l) }); j >= 0 {
				counters[i] = old[j]
				counters[i].Limit, counters[i].owner = l, o.Owner
			} else {
				counters[i] = &counter{Limit: l, owner: o.Owner}
				if err := k.loadLocked(counters[i], now); err != nil {
					return err
				}
			}
			k.noteLocked(counters[i], false)
		}
		if k.counters[key] = counters; len(counters) == 0 {
			delete(k.counters, key)
		}
	}
	return nil
}

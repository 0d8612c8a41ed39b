package quota

import (
	"slices"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
)

// maxLimits bounds the limits of one owner.
const maxLimits = 100

// Owned is all of one owner's limits.
type Owned struct {
	Owner  Owner   `json:"owner"`
	Limits []Limit `json:"limits"`
}

// limitSettings is keyed by the owner's ID.
var limitSettings = setting.Definition[Owned]{Table: "limits"}

// LimitsRevision is the revision of an owner's limits. It changes only once Limits and Statuses show the change.
func (e *Enforcer) LimitsRevision(owner Owner) setting.Revision {
	return e.stored.Get(owner.ID()).Revision
}

// SetLimits replaces all of an owner's own limits. They count what their periods
// have already used. Of an inherited limit among them, only the raise is kept.
func (e *Enforcer) SetLimits(change *setting.Change, seen setting.Revision, owner Owner, limits []Limit, now time.Time) error {
	if err := owner.validate(); err != nil {
		return err
	}
	limits = storedLimits(limits)
	if err := CheckLimits(owner.String(), limits, now); err != nil {
		return err
	}
	owned := Owned{Owner: owner, Limits: limits}
	began := time.Now()
	change.TryAfterCommit(func() error { return e.adopt([]Owned{owned}, addElapsed(now, began)) })
	if len(limits) == 0 {
		return e.stored.Delete(change, seen, owner.ID())
	}
	return e.stored.Set(change, seen, owner.ID(), owned)
}

// CheckLimits refuses too many limits, or two of one kind. whose begins the error's sentence.
func CheckLimits(whose string, limits []Limit, now time.Time) error {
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
	o.Limits = withInherited(o.Limits, e.inherited[key])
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
		e.noteLocked(c)
	}
	if len(counters) == 0 {
		delete(e.counters, key)
	} else {
		e.counters[key] = counters
	}
	return nil
}

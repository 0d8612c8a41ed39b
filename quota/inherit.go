package quota

import (
	"slices"
	"time"
)

// Inherit replaces the limits that some owners get from a policy. Each of those
// limits has its From set. They are not stored here: Open is given them again.
func (e *Enforcer) Inherit(all []Owned, now time.Time) error {
	var changed []Owned
	e.mu.Lock()
	for _, inherited := range all {
		key := inherited.Owner.key()
		if len(inherited.Limits) == 0 && len(e.inherited[key]) == 0 {
			continue
		}
		if len(inherited.Limits) == 0 {
			delete(e.inherited, key)
		} else {
			e.inherited[key] = inherited.Limits
		}
		changed = append(changed, Owned{Owner: inherited.Owner, Limits: e.stored.Get(inherited.Owner.ID()).Value.Limits})
	}
	e.mu.Unlock()
	return e.adopt(changed, now)
}

// Inherited reports whether the limit comes from a policy.
func (l *Limit) Inherited() bool { return l.From != "" }

// OwnLimits leaves out the limits that come from a policy.
func OwnLimits(limits []Limit) []Limit {
	return slices.DeleteFunc(slices.Clone(limits), func(l Limit) bool { return l.Inherited() })
}

// storedLimits is what to store of an owner's limits. An inherited one is stored only for its raise.
func storedLimits(limits []Limit) []Limit {
	return slices.DeleteFunc(slices.Clone(limits), func(l Limit) bool { return l.Inherited() && l.Raise == nil })
}

// withInherited returns the limits in force: the owner's own, and each inherited one that none of those replaces.
func withInherited(stored, inherited []Limit) []Limit {
	limits := OwnLimits(stored)
	for _, limit := range inherited {
		at := slices.IndexFunc(stored, func(other Limit) bool { return other.Same(&limit) })
		if at >= 0 && !stored[at].Inherited() {
			continue
		}
		if at >= 0 {
			limit.Raise = stored[at].Raise
		}
		limits = append(limits, limit)
	}
	return limits
}

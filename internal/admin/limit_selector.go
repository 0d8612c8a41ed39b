package admin

import (
	"slices"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/quota"
)

// LimitSelector picks one of an owner's limits. It needs only as much as tells that one from the others.
type LimitSelector struct {
	Dimension string `json:"dimension,omitempty"`
	Window    string `json:"window,omitempty"`
	Target    string `json:"target,omitempty"`
	Action    string `json:"action,omitempty"`
	Basis     string `json:"basis,omitempty"`
}

// WhichIs picks exactly this limit.
func WhichIs(l quota.Limit) LimitSelector {
	return LimitSelector{string(l.Dimension), string(l.Window), string(l.Target), string(l.Action), string(l.Basis)}
}

func (w LimitSelector) matches(l quota.Limit) bool {
	is := func(typed, value string) bool {
		typed = strings.TrimSpace(typed)
		return typed == "" || strings.EqualFold(typed, value)
	}
	target, _ := quota.ParseTarget(w.Target) // a bad one matches nothing
	has := WhichIs(l)
	return is(w.Dimension, has.Dimension) && is(w.Window, has.Window) && is(w.Action, has.Action) && is(w.Basis, has.Basis) &&
		(w.Target == "" || target == l.Target)
}

// A limitsEdit makes new limits of old ones, which it may overwrite.
type limitsEdit = func([]quota.Limit) ([]quota.Limit, error)

// picking applies edit to the one limit that which picks.
func (s *Service) picking(which LimitSelector, edit func(limits []quota.Limit, i int) ([]quota.Limit, error)) limitsEdit {
	return func(limits []quota.Limit) ([]quota.Limit, error) {
		picked := slices.DeleteFunc(slices.Clone(limits), func(l quota.Limit) bool { return !which.matches(l) })
		switch len(picked) {
		case 0:
			return nil, problem.NotFound("there is no such limit; it may have been removed")
		case 1:
			return edit(limits, slices.IndexFunc(limits, which.matches))
		}
		return nil, problem.Invalid("", "say which limit is meant, by its dimension, window, target, action or basis: %s", strings.Join(s.describe(picked), "; "))
	}
}

func remove(limits []quota.Limit, i int) ([]quota.Limit, error) {
	return slices.Delete(limits, i, i+1), nil
}

// put adds limits. One that is there already only gets the new amount.
func put(limits []quota.Limit, more ...quota.Limit) []quota.Limit {
	for _, m := range more {
		if i := indexOfSame(limits, m); i >= 0 {
			limits[i].Amount = m.Amount
		} else {
			limits = append(limits, m)
		}
	}
	return limits
}

func indexOfSame(limits []quota.Limit, m quota.Limit) int {
	return slices.IndexFunc(limits, func(l quota.Limit) bool { return l.Same(&m) })
}

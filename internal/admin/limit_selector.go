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

// SelectorOf picks exactly this limit.
func SelectorOf(l quota.Limit) LimitSelector {
	return LimitSelector{string(l.Dimension), string(l.Window), string(l.Target), string(l.Action), string(l.Basis)}
}

func (selector LimitSelector) matches(l quota.Limit) bool {
	is := func(typed, value string) bool {
		typed = strings.TrimSpace(typed)
		return typed == "" || strings.EqualFold(typed, value)
	}
	target, _ := quota.ParseTarget(selector.Target) // A bad one matches nothing.
	has := SelectorOf(l)
	return is(selector.Dimension, has.Dimension) && is(selector.Window, has.Window) && is(selector.Action, has.Action) && is(selector.Basis, has.Basis) &&
		(selector.Target == "" || target == l.Target)
}

// A limitsEdit makes new limits of old ones, which it may overwrite.
type limitsEdit = func([]quota.Limit) ([]quota.Limit, error)

// editingOne applies edit to the one limit that selector picks.
func (s *Service) editingOne(selector LimitSelector, edit func(limits []quota.Limit, i int) ([]quota.Limit, error)) limitsEdit {
	return func(limits []quota.Limit) ([]quota.Limit, error) {
		picked := slices.DeleteFunc(slices.Clone(limits), func(l quota.Limit) bool { return !selector.matches(l) })
		switch len(picked) {
		case 0:
			return nil, problem.NotFound("there is no such limit; it may have been removed")
		case 1:
			return edit(limits, slices.IndexFunc(limits, selector.matches))
		}
		return nil, problem.Invalid("", "say which limit is meant, by its dimension, window, target, action or basis: %s", strings.Join(DescribeLimits(picked, s.now()), "; "))
	}
}

func removeLimit(limits []quota.Limit, i int) ([]quota.Limit, error) {
	return slices.Delete(limits, i, i+1), nil
}

// putLimits adds limits. One that is there already only gets the new amount.
func putLimits(limits []quota.Limit, more ...quota.Limit) []quota.Limit {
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

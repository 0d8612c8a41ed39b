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
	Amount    string `json:"amount,omitempty" doc:"The limit's own amount, without any raise."`
}

// SelectorOf picks exactly this limit.
func SelectorOf(l quota.Limit) LimitSelector {
	return LimitSelector{Dimension: string(l.Dimension), Window: string(l.Window), Target: string(l.Target), Action: string(l.Action), Basis: string(l.Basis)}
}

func (selector LimitSelector) matches(l quota.Limit) bool {
	is := func(typed, value string) bool {
		typed = strings.TrimSpace(typed)
		return typed == "" || strings.EqualFold(typed, value)
	}
	target, _ := quota.ParseTarget(selector.Target) // A bad one matches nothing.
	if selector.Amount != "" {
		amount, err := l.Dimension.ParseAmount("amount", selector.Amount)
		if err != nil || !amount.Equal(l.Amount) {
			return false
		}
	}
	has := SelectorOf(l)
	return is(selector.Dimension, has.Dimension) && is(selector.Window, has.Window) && is(selector.Action, has.Action) && is(selector.Basis, has.Basis) &&
		(selector.Target == "" || strings.EqualFold(string(target), string(l.Target)))
}

// A limitsEdit makes new limits of old ones, which it may overwrite.
type limitsEdit = func([]quota.Limit) ([]quota.Limit, error)

// editingOne applies edit to the one limit that selector picks.
func (s *Service) editingOne(selector LimitSelector, edit func(limits []quota.Limit, i int) ([]quota.Limit, error)) limitsEdit {
	return func(limits []quota.Limit) ([]quota.Limit, error) {
		i, err := s.pickLimit(limits, selector)
		if err != nil {
			return nil, err
		}
		return edit(limits, i)
	}
}

// pickLimit returns the index of the one limit that selector picks.
func (s *Service) pickLimit(limits []quota.Limit, selector LimitSelector) (int, error) {
	picked := slices.DeleteFunc(slices.Clone(limits), func(l quota.Limit) bool { return !selector.matches(l) })
	describe := func(some []quota.Limit) string { return strings.Join(DescribeLimits(some, s.now()), "; ") }
	switch {
	case len(limits) == 0:
		return 0, problem.NotFound("there is no such limit; it may have been removed")
	case len(picked) == 0:
		return 0, problem.NotFound("there is no such limit, only: %s", describe(limits))
	case len(picked) == 1:
		return indexOfSame(limits, picked[0]), nil
	}
	// A selector that is a whole limit means the one that it would set, with the same defaults.
	whole := quota.TypedLimit{Target: selector.Target, Dimension: selector.Dimension, Window: selector.Window, Amount: selector.Amount, Action: selector.Action, Basis: selector.Basis}
	if limit, err := whole.Parse(); err == nil && indexOfSame(picked, limit) >= 0 {
		return indexOfSame(limits, limit), nil
	}
	return 0, problem.Invalid("", "say which limit is meant, by its dimension, window, target, action or basis: %s", describe(picked))
}

func removeLimit(limits []quota.Limit, i int) ([]quota.Limit, error) {
	if limits[i].Inherited() {
		return nil, problem.Conflict("", "this limit comes from the %s's policy; change it there, or give this client another amount", limits[i].From)
	}
	return slices.Delete(limits, i, i+1), nil
}

// putLimits adds limits. One that is there already only gets the new amount, and is no longer inherited.
func putLimits(limits []quota.Limit, more ...quota.Limit) []quota.Limit {
	for _, m := range more {
		if i := indexOfSame(limits, m); i >= 0 {
			limits[i].Amount = m.Amount
			limits[i].From = ""
		} else {
			limits = append(limits, m)
		}
	}
	return limits
}

func indexOfSame(limits []quota.Limit, m quota.Limit) int {
	return slices.IndexFunc(limits, func(l quota.Limit) bool { return l.Same(&m) })
}

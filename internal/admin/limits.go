package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"launchpad/internal/access"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/quota"
)

// owner names whose limits are meant, as the ledger spells it. A team, client
// or key must exist, so that a mistyped name is not left unlimited unnoticed.
func (s *Service) owner(scope quota.Scope, name string) (quota.Owner, error) {
	owner := quota.Owner{Scope: scope, Name: names.Tidy(name)}
	switch scope {
	case quota.Team:
		team, err := s.directory.Team(name)
		owner.Name = team.Name
		return owner, err
	case quota.Client:
		client, err := s.directory.Client(name)
		owner.Name = client.Name
		return owner, err
	case quota.Key:
		_, err := s.directory.Key(owner.Name)
		return owner, err
	}
	if utf8.RuneCountInString(owner.Name) > access.MaxName {
		return owner, problem.Invalid("name", "is longer than %d characters", access.MaxName)
	}
	return s.enforcer.Spelling(owner), nil
}

// ParseOwner names whose limits are meant, from a scope and a name as they were typed.
func (s *Service) ParseOwner(who Principal, scope, name string) (quota.Owner, error) {
	if err := who.Check(View); err != nil {
		return quota.Owner{}, err
	}
	parsed, err := quota.ParseScope(scope)
	if err != nil {
		return quota.Owner{}, err
	}
	if err := who.may(View, s.teamOfOwner(quota.Owner{Scope: parsed, Name: names.Tidy(name)})); err != nil {
		return quota.Owner{}, err
	}
	return s.owner(parsed, name)
}

// LimitOwners lists all that have limits.
func (s *Service) LimitOwners(who Principal) ([]quota.Owner, error) {
	return visible(who, s.enforcer.Owners(), s.teamOfOwner)
}

// Statuses returns where each of the owners' limits stands. It leaves out the owners that the principal may not view.
func (s *Service) Statuses(who Principal, owners ...quota.Owner) ([]quota.LimitStatus, error) {
	owners, err := visible(who, slices.Clone(owners), s.teamOfOwner)
	if err != nil {
		return nil, err
	}
	return s.enforcer.Statuses(s.now(), owners...)
}

// SetLimits replaces all of an owner's limits. One that stays keeps its raise.
func (s *Service) SetLimits(who Principal, owner quota.Owner, typed []quota.TypedLimit) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	limits, err := s.parseLimits(typed)
	if err != nil {
		return err
	}
	return s.editLimits(who, owner, func(old []quota.Limit) ([]quota.Limit, error) {
		for i, l := range limits {
			if j := indexOfSame(old, l); j >= 0 {
				limits[i].Raise = old[j].Raise
			}
		}
		return limits, nil
	})
}

// AddLimit gives an owner one more limit, and refuses one that it has already.
func (s *Service) AddLimit(who Principal, owner quota.Owner, typed quota.TypedLimit) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editLimits(who, owner, func(limits []quota.Limit) ([]quota.Limit, error) { return append(limits, limit), nil })
}

// PutLimit is AddLimit, but gives a limit that the owner has already its new amount.
func (s *Service) PutLimit(who Principal, owner quota.Owner, typed quota.TypedLimit) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editLimits(who, owner, func(limits []quota.Limit) ([]quota.Limit, error) { return put(limits, limit), nil })
}

// ChangeAmount gives a limit a new amount, if it still has the one that the administrator saw.
func (s *Service) ChangeAmount(who Principal, owner quota.Owner, which LimitSelector, seen, typed string) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	return s.editLimits(who, owner, s.picking(which, func(limits []quota.Limit, i int) (_ []quota.Limit, err error) {
		l := &limits[i]
		if l.Amount.String() != seen {
			return nil, problem.Conflict("", "someone else just changed this limit to %s; save again to replace that", l.Dimension.Format(l.Amount))
		}
		l.Amount, err = l.Dimension.ParseAmount("amount", typed)
		return limits, err
	}))
}

// RemoveLimit removes one of an owner's limits.
func (s *Service) RemoveLimit(who Principal, owner quota.Owner, which LimitSelector) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	return s.editLimits(who, owner, s.picking(which, remove))
}

func (s *Service) dropLimits(who Principal, owners ...quota.Owner) error {
	for _, owner := range owners {
		if len(s.enforcer.Limits(owner)) == 0 {
			continue
		}
		if err := s.editLimits(who, owner, func([]quota.Limit) ([]quota.Limit, error) { return nil, nil }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) editLimits(who Principal, owner quota.Owner, edit limitsEdit) error {
	var before, after []string
	err := s.enforcer.EditLimits(owner, s.now(), func(limits []quota.Limit) (_ []quota.Limit, err error) {
		before = s.describe(limits)
		limits, err = edit(limits)
		after = s.describe(limits)
		return limits, err
	})
	if err != nil {
		return err
	}
	return s.auditChange(who, "limits.update", owner.String(), before, after)
}

// auditChange logs how two descriptions differ, if they do.
func (s *Service) auditChange(who Principal, action, target string, before, after []string) error {
	removed, added := strings.Join(without(before, after), ", "), strings.Join(without(after, before), ", ")
	if removed == added {
		return nil
	}
	return s.audit(who, action, target, cmp.Or(removed, "none"), cmp.Or(added, "none"))
}

func (s *Service) describe(limits []quota.Limit) []string { return DescribeLimits(limits, s.now()) }

// DescribeLimits puts each limit in words, with its raise. Times are in now's zone.
func DescribeLimits(limits []quota.Limit, now time.Time) (texts []string) {
	for _, l := range limits {
		raise := l.Raise
		l.Raise = nil
		text := l.Describe(now)
		if raise != nil && raise.Until.After(now) {
			text += fmt.Sprintf(" raised by %s until %s", l.Dimension.Format(raise.By), raise.Until.In(now.Location()).Format("2006-01-02 15:04 MST"))
		}
		if l.Action == quota.Warn {
			text += " (warning only)"
		}
		texts = append(texts, text)
	}
	return texts
}

func (s *Service) parseLimits(typed []quota.TypedLimit) (limits []quota.Limit, err error) {
	limits = make([]quota.Limit, len(typed))
	for i, t := range typed {
		if limits[i], err = s.parseLimit(t); err != nil {
			if p, ok := errors.AsType[*problem.Error](err); ok {
				p.Field = fmt.Sprintf("limits[%d].%s", i, p.Field)
			}
			return nil, err
		}
	}
	return limits, nil
}

func (s *Service) parseLimit(typed quota.TypedLimit) (quota.Limit, error) {
	limit, err := typed.Parse()
	if model, named := limit.Target.Model(); err == nil && named {
		err = s.checkModels("target", model)
	}
	if name, named := limit.Target.Provider(); err == nil && named {
		provider, err := s.providers.Provider(name)
		if err != nil {
			return limit, problem.Invalid("target", "%v", err)
		}
		limit.Target = quota.Target("provider:" + provider.Name)
	}
	return limit, err
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(unwanted, s) })
}

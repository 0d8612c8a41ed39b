package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/problem"
	"launchpad/quota"
)

// Owner names whose limits are meant, as the ledger spells it. A team, client
// or key must exist, so that a mistyped name is not left unlimited unnoticed.
func (s *Service) Owner(scope quota.Scope, name string) (quota.Owner, error) {
	owner := quota.Owner{Scope: scope, Name: strings.TrimSpace(name)}
	switch scope {
	case quota.Team:
		team, err := s.Directory.Team(name)
		owner.Name = team.Name
		return owner, err
	case quota.Client:
		client, err := s.Directory.Client(name)
		owner.Name = client.Name
		return owner, err
	case quota.Key:
		_, err := s.Directory.Key(owner.Name)
		return owner, err
	}
	return owner, nil
}

// Standings returns where each of the owners' limits stands.
func (s *Service) Standings(owners ...quota.Owner) ([]quota.Standing, error) {
	return s.Keeper.Standings(s.Now(), owners...)
}

// SetLimits replaces all of an owner's limits.
func (s *Service) SetLimits(by string, owner quota.Owner, typed []quota.TypedLimit) error {
	limits := make([]quota.Limit, len(typed))
	for i, t := range typed {
		var err error
		if limits[i], err = s.parseLimit(t); err != nil {
			if p, ok := errors.AsType[*problem.Error](err); ok {
				p.Field = fmt.Sprintf("limits[%d].%s", i, p.Field)
			}
			return err
		}
	}
	return s.editLimits(by, owner, func([]quota.Limit) ([]quota.Limit, error) { return limits, nil })
}

// AddLimit gives an owner one more limit.
func (s *Service) AddLimit(by string, owner quota.Owner, typed quota.TypedLimit) error {
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editLimits(by, owner, func(limits []quota.Limit) ([]quota.Limit, error) { return append(limits, limit), nil })
}

// LimitID tells a limit from its owner's others.
func LimitID(l quota.Limit) string {
	return fmt.Sprint(l.Dimension, " ", l.Window, " ", l.Action, " ", l.Basis, " ", l.Target)
}

// ChangeAmount gives a limit a new amount, if it still has the one that the administrator saw.
func (s *Service) ChangeAmount(by string, owner quota.Owner, id, seen, typed string) error {
	return s.editLimit(by, owner, id, func(limits []quota.Limit, i int) (_ []quota.Limit, err error) {
		l := &limits[i]
		if l.Amount.String() != seen {
			return nil, problem.Conflict("", "someone else just changed this limit to %s; save again to replace that", l.Dimension.Format(l.Amount))
		}
		l.Amount, err = l.Dimension.ParseAmount("amount", typed)
		return limits, err
	})
}

// RemoveLimit removes one of an owner's limits.
func (s *Service) RemoveLimit(by string, owner quota.Owner, id string) error {
	return s.editLimit(by, owner, id, func(limits []quota.Limit, i int) ([]quota.Limit, error) {
		return slices.Delete(limits, i, i+1), nil
	})
}

func (s *Service) editLimit(by string, owner quota.Owner, id string, edit func([]quota.Limit, int) ([]quota.Limit, error)) error {
	return s.editLimits(by, owner, func(limits []quota.Limit) ([]quota.Limit, error) {
		i := slices.IndexFunc(limits, func(l quota.Limit) bool { return LimitID(l) == id })
		if i < 0 {
			return nil, problem.NotFound("that limit has been removed")
		}
		return edit(limits, i)
	})
}

func (s *Service) dropLimits(by string, owners ...quota.Owner) error {
	for _, owner := range owners {
		if len(s.Keeper.Limits(owner)) == 0 {
			continue
		}
		if err := s.SetLimits(by, owner, nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) editLimits(by string, owner quota.Owner, edit func([]quota.Limit) ([]quota.Limit, error)) error {
	var before, after []string
	err := s.Keeper.EditLimits(owner, s.Now(), func(limits []quota.Limit) (_ []quota.Limit, err error) {
		before = s.describe(limits)
		limits, err = edit(limits)
		after = s.describe(limits)
		return limits, err
	})
	if err != nil {
		return err
	}
	removed, added := strings.Join(without(before, after), ", "), strings.Join(without(after, before), ", ")
	if removed == added {
		return nil
	}
	return s.audit(by, "limits.update", owner.String(), cmp.Or(removed, "none"), cmp.Or(added, "none"))
}

func (s *Service) describe(limits []quota.Limit) (texts []string) {
	for _, l := range limits {
		text := l.Describe(s.Now())
		if l.Action == quota.Warn {
			text += " (warning only)"
		}
		texts = append(texts, text)
	}
	return texts
}

func (s *Service) parseLimit(typed quota.TypedLimit) (quota.Limit, error) {
	limit, err := typed.Parse()
	if model, named := limit.Target.Model(); err == nil && named {
		err = s.checkModels("target", model)
	}
	return limit, err
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(unwanted, s) })
}

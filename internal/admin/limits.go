package admin

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// Statuses returns where each of the owners' limits stands. It leaves out the owners that the principal may not view.
func (s *Service) Statuses(who Principal, owners ...quota.Owner) ([]quota.LimitStatus, error) {
	owners, err := visible(who, slices.Clone(owners), s.teamOfOwner)
	if err != nil {
		return nil, err
	}
	statuses, err := s.enforcer.Statuses(s.now(), owners...)
	s.markUnbound(statuses)
	return statuses, err
}

// LimitRevisions returns the revision of each owner's limits, by the owner's ID. Call it
// before Statuses, so that a change in between makes an edit stale and is not overwritten.
func (s *Service) LimitRevisions(who Principal, owners ...quota.Owner) (map[string]setting.Revision, error) {
	owners, err := visible(who, slices.Clone(owners), s.teamOfOwner)
	if err != nil {
		return nil, err
	}
	revisions := map[string]setting.Revision{}
	for _, owner := range owners {
		revisions[owner.ID()] = s.enforcer.LimitsRevision(owner)
	}
	return revisions, nil
}

// SetLimits replaces all of an owner's own limits. One that stays keeps its raise, and so does an inherited one.
func (s *Service) SetLimits(who Principal, seen setting.Revision, owner quota.Owner, typed []quota.TypedLimit) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	limits, err := s.parseLimits(typed)
	if err != nil {
		return err
	}
	return s.editLimits(who, seen, owner, func(old []quota.Limit) ([]quota.Limit, error) { return keepRaises(old, limits), nil })
}

// keepRaises returns limits that replace an owner's old ones, with the raises of those that stay in force.
func keepRaises(old, limits []quota.Limit) []quota.Limit {
	limits = slices.Clone(limits)
	for _, limit := range old {
		if i := indexOfSame(limits, limit); i >= 0 {
			limits[i].Raise = limit.Raise
		} else if limit.Inherited() {
			limits = append(limits, limit)
		}
	}
	return limits
}

// AddLimit gives an owner one more limit, and refuses one that it has already, unless that is inherited.
func (s *Service) AddLimit(who Principal, owner quota.Owner, typed quota.TypedLimit) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editLimits(who, setting.Any, owner, func(limits []quota.Limit) ([]quota.Limit, error) {
		if i := indexOfSame(limits, limit); i >= 0 && limits[i].Inherited() {
			return putLimits(limits, limit), nil
		}
		return append(limits, limit), nil
	})
}

// PutLimit is AddLimit, but gives a limit that the owner has already its new amount.
func (s *Service) PutLimit(who Principal, seen setting.Revision, owner quota.Owner, typed quota.TypedLimit) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editLimits(who, seen, owner, func(limits []quota.Limit) ([]quota.Limit, error) { return putLimits(limits, limit), nil })
}

// ChangeAmount gives a limit a new amount. An inherited limit becomes the client's own.
func (s *Service) ChangeAmount(who Principal, seen setting.Revision, owner quota.Owner, selector LimitSelector, typed string) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	return s.editLimits(who, seen, owner, s.editingOne(selector, func(limits []quota.Limit, i int) ([]quota.Limit, error) {
		amount, err := limits[i].Dimension.ParseAmount("amount", typed)
		limits[i].Amount = amount
		limits[i].From = ""
		return limits, err
	}))
}

// RemoveLimit removes one of an owner's limits.
func (s *Service) RemoveLimit(who Principal, seen setting.Revision, owner quota.Owner, selector LimitSelector) error {
	if err := who.may(Change, s.teamThatSetsLimitsOf(owner)); err != nil {
		return err
	}
	return s.editLimits(who, seen, owner, s.editingOne(selector, removeLimit))
}

func (s *Service) editLimits(who Principal, seen setting.Revision, owner quota.Owner, edit limitsEdit) error {
	return s.apply(who, func(change *setting.Change) error { return s.stageLimits(change, who, seen, owner, edit) })
}

// stageLimits is editLimits as one part of a change.
func (s *Service) stageLimits(change *setting.Change, who Principal, seen setting.Revision, owner quota.Owner, edit limitsEdit) error {
	limits, err := edit(s.enforcer.Limits(owner))
	if err != nil {
		return err
	}
	onlyRemoves := len(limits) == 0 || len(limits) < len(s.enforcer.Limits(owner))
	if err := s.checkCanBind(owner); err != nil && !onlyRemoves {
		return err
	}
	if err := s.checkWithinBudget(who, s.teamOfOwner(owner), s.enforcer.Limits(owner), limits); err != nil {
		return err
	}
	return s.replaceLimits(change, seen, owner, limits)
}

// replaceLimits has change set an owner's limits, and log how they differ if they do.
func (s *Service) replaceLimits(change *setting.Change, seen setting.Revision, owner quota.Owner, limits []quota.Limit) error {
	now := s.now()
	// An inherited limit stays in force although limits leaves it out.
	before := slices.DeleteFunc(s.enforcer.Limits(owner), func(l quota.Limit) bool {
		return l.Inherited() && l.Raise.At(now) == nil && indexOfSame(limits, l) < 0
	})
	writesBefore := change.Writes()
	if err := s.enforcer.SetLimits(change, seen, owner, limits, now); err != nil {
		return err
	}
	if change.Writes() > writesBefore {
		change.Log("limits.update", owner.String(), difference(DescribeLimits(before, now), DescribeLimits(limits, now), ", "))
	}
	return nil
}

// DescribeLimits puts each limit in words, with its raise. Times are in now's zone.
func DescribeLimits(limits []quota.Limit, now time.Time) (texts []string) {
	for _, l := range limits {
		raise := l.Raise
		l.Raise = nil
		text := l.Describe(now)
		lead := " raised"
		for _, step := range raise.At(now).Steps() {
			text += fmt.Sprintf("%s by %s until %s", lead, l.Dimension.Format(step.By), step.Until.In(now.Location()).Format("2006-01-02 15:04 MST"))
			lead = ", then"
		}
		if l.Action == quota.Warn {
			text += " (warning only)"
		}
		if l.Inherited() {
			text += fmt.Sprintf(" (from the %s's policy)", l.From)
		}
		texts = append(texts, text)
	}
	return texts
}

func (s *Service) parseLimits(typed []quota.TypedLimit) ([]quota.Limit, error) {
	return parseEachLimit(typed, s.parseLimit)
}

// parseEachLimit names a limit that parse refuses by its place in the list.
func parseEachLimit(typed []quota.TypedLimit, parse func(quota.TypedLimit) (quota.Limit, error)) ([]quota.Limit, error) {
	limits := make([]quota.Limit, len(typed))
	for i := range typed {
		limit, err := parse(typed[i])
		if p, ok := errors.AsType[*problem.Error](err); ok {
			p.Field = fmt.Sprintf("limits[%d].%s", i, p.Field)
		}
		if err != nil {
			return nil, err
		}
		limits[i] = limit
	}
	return limits, nil
}

// parseLimit also checks that the limit's target exists, and spells a provider as it is stored.
func (s *Service) parseLimit(typed quota.TypedLimit) (quota.Limit, error) {
	limit, err := typed.Parse()
	if err != nil {
		return quota.Limit{}, err
	}
	if model, named := limit.Target.Model(); named {
		return limit, s.checkModels("target", model)
	}
	if name, named := limit.Target.Provider(); named {
		provider, err := s.providers.Provider(name)
		if err != nil {
			return quota.Limit{}, problem.Invalid("target", "%v", err)
		}
		limit.Target = quota.Target("provider:" + provider.Name)
	}
	return limit, nil
}

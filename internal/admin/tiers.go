package admin

import (
	"slices"
	"strings"

	"launchpad/internal/route"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// Tiers returns the tier map of a client, a team or route.WholeBox.
func (s *Service) Tiers(who Principal, whose quota.Owner) (setting.Current[[]route.Rule], error) {
	if err := who.may(View, s.teamOfOwner(whose)); err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	owner, err := s.owner(whose.Scope, whose.Name)
	if err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	return s.router.Tiers(owner), nil
}

// EditTiers replaces the tier map of a client, a team or route.WholeBox by what edit makes of a copy of it.
func (s *Service) EditTiers(who Principal, seen setting.Revision, whose quota.Owner, edit func([]route.Rule) []route.Rule) (setting.Current[[]route.Rule], error) {
	if err := who.may(Change, s.teamOfOwner(whose)); err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	var owner quota.Owner
	err := s.apply(who, func(change *setting.Change) (err error) {
		owner, err = s.owner(whose.Scope, whose.Name)
		if err != nil {
			return err
		}
		return replaceTiers(s.router, change, seen, owner, edit(slices.Clone(s.router.Tiers(owner).Value)))
	})
	if err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	return s.router.Tiers(owner), nil
}

// replaceTiers has change set an owner's tier map, and log how it differs if it does.
func replaceTiers(router *route.Router, change *setting.Change, seen setting.Revision, owner quota.Owner, rules []route.Rule) error {
	before := router.Tiers(owner).Value
	writesBefore := change.Writes()
	after, err := router.SetTiers(change, seen, owner, rules)
	if err != nil {
		return err
	}
	if change.Writes() > writesBefore {
		change.Log("tiers.update", owner.String(), fromTo(describeRules(before), describeRules(after)))
	}
	return nil
}

func describeRules(rules []route.Rule) string {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = rule.Pattern + " to " + rule.Model
		if rule.Thinking != "" {
			texts[i] += " with thinking " + rule.Thinking
		}
	}
	return strings.Join(texts, ", ")
}

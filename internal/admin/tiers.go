package admin

import (
	"slices"
	"strings"

	"launchpad/internal/route"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// tierOwner spells a client's name as it is stored. "" is the box.
func (s *Service) tierOwner(client string) (quota.Owner, error) {
	if client == "" {
		return quota.Owner{Scope: quota.Appliance}, nil
	}
	return s.owner(quota.Client, client)
}

// Tiers returns a client's tier map, or the box's for "".
func (s *Service) Tiers(who Principal, client string) (setting.Current[[]route.Rule], error) {
	if err := who.may(View, s.teamOfClient(client)); err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	owner, err := s.tierOwner(client)
	if err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	return s.router.Tiers(owner.Name), nil
}

// EditTiers replaces a client's tier map, or the box's for "", by what edit makes of a copy of it.
func (s *Service) EditTiers(who Principal, seen setting.Revision, client string, edit func([]route.Rule) []route.Rule) (setting.Current[[]route.Rule], error) {
	if err := who.may(Change, s.teamOfClient(client)); err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	var owner quota.Owner
	err := s.apply(who, func(change *setting.Change) (err error) {
		owner, err = s.tierOwner(client)
		if err != nil {
			return err
		}
		before := s.router.Tiers(owner.Name).Value
		after, err := s.router.SetTiers(change, seen, owner.Name, edit(slices.Clone(before)))
		if err != nil || !change.Modified() {
			return err
		}
		change.Log("tiers.update", owner.String(), fromTo(describeRules(before), describeRules(after)))
		return nil
	})
	if err != nil {
		return setting.Current[[]route.Rule]{}, err
	}
	return s.router.Tiers(owner.Name), nil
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

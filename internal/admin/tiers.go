package admin

import (
	"cmp"
	"strings"

	"launchpad/internal/route"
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
func (s *Service) Tiers(who Principal, client string) ([]route.Rule, error) {
	if err := who.may(View, s.teamOfClient(client)); err != nil {
		return nil, err
	}
	owner, err := s.tierOwner(client)
	return s.router.Tiers(owner.Name), err
}

// SetTiers replaces a client's tier map, or the box's for "".
func (s *Service) SetTiers(who Principal, client string, rules []route.Rule) ([]route.Rule, error) {
	if err := who.may(Change, s.teamOfClient(client)); err != nil {
		return nil, err
	}
	owner, err := s.tierOwner(client)
	if err != nil {
		return nil, err
	}
	before := s.router.Tiers(owner.Name)
	if err := s.router.SetTiers(owner.Name, rules); err != nil {
		return nil, err
	}
	after := s.router.Tiers(owner.Name)
	return after, s.audit(who, "tiers.update", owner.String(), describeRules(before), describeRules(after))
}

func describeRules(rules []route.Rule) string {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		if texts[i] = rule.Pattern + " to " + rule.Model; rule.Thinking != "" {
			texts[i] += " with thinking " + rule.Thinking
		}
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}

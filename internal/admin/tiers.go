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
	return s.Owner(quota.Client, client)
}

// Tiers returns a client's tier map, or the box's for "".
func (s *Service) Tiers(client string) ([]route.Rule, error) {
	owner, err := s.tierOwner(client)
	return s.Router.Tiers(owner.Name), err
}

// SetTiers replaces a client's tier map, or the box's for "".
func (s *Service) SetTiers(by, client string, rules []route.Rule) ([]route.Rule, error) {
	owner, err := s.tierOwner(client)
	if err != nil {
		return nil, err
	}
	before := s.Router.Tiers(owner.Name)
	if err := s.Router.SetTiers(owner.Name, rules); err != nil {
		return nil, err
	}
	after := s.Router.Tiers(owner.Name)
	return after, s.audit(by, "tiers.update", owner.String(), describeRules(before), describeRules(after))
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

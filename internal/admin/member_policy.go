package admin

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// MemberPolicy returns what a team gives each of its clients, or what the box does for "".
// A lead can read the box's too, since it binds their clients.
func (s *Service) MemberPolicy(who Principal, team string) (setting.Current[access.Policy], error) {
	if err := who.Check(View); err != nil {
		return setting.Current[access.Policy]{}, err
	}
	if team != wholeAppliance {
		if _, err := s.Team(who, team); err != nil {
			return setting.Current[access.Policy]{}, err
		}
	}
	return s.directory.Policy(team), nil
}

// PolicyChange replaces those parts of a policy that it has.
type PolicyChange struct {
	Models    *[]string
	Providers *[]string
	Limits    *[]quota.TypedLimit
}

// ChangeMemberPolicy changes a team's policy, or the box's for "". A lead can change only its limits.
func (s *Service) ChangeMemberPolicy(who Principal, seen setting.Revision, team string, edit PolicyChange) error {
	if err := who.may(Change, team); err != nil {
		return err
	}
	return s.editPolicy(who, seen, team, func(policy *access.Policy) (err error) {
		if edit.Models != nil {
			// A policy can keep a model that is no longer served.
			if err := s.checkModels("models", without(*edit.Models, policy.Models)...); err != nil {
				return err
			}
			policy.Models = *edit.Models
		}
		if edit.Providers != nil {
			policy.Providers = slices.Clone(*edit.Providers)
			if err := s.spellProviders(policy.Providers); err != nil {
				return err
			}
		}
		if edit.Limits != nil {
			policy.Limits, err = s.parseLimits(*edit.Limits)
		}
		return err
	})
}

// PutMemberLimit gives each member one more limit, or a new amount for one that they have already.
func (s *Service) PutMemberLimit(who Principal, seen setting.Revision, team string, typed quota.TypedLimit) error {
	if err := who.may(Change, team); err != nil {
		return err
	}
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editPolicy(who, seen, team, func(policy *access.Policy) error {
		policy.Limits = putLimits(policy.Limits, limit)
		return nil
	})
}

// RemoveMemberLimit takes a limit from each member who has it from this policy.
func (s *Service) RemoveMemberLimit(who Principal, seen setting.Revision, team string, selector LimitSelector) error {
	if err := who.may(Change, team); err != nil {
		return err
	}
	remove := s.editingOne(selector, removeLimit)
	return s.editPolicy(who, seen, team, func(policy *access.Policy) (err error) {
		policy.Limits, err = remove(policy.Limits)
		return err
	})
}

func (s *Service) editPolicy(who Principal, seen setting.Revision, team string, edit func(*access.Policy) error) error {
	return s.apply(who, func(change *setting.Change) error {
		owner, err := s.policyOwner(team)
		if err != nil {
			return err
		}
		before := s.directory.Policy(owner.Name).Value
		after := s.directory.Policy(owner.Name).Value
		if err := edit(&after); err != nil {
			return err
		}
		if !sameNames(before.Models, after.Models) || !sameNames(before.Providers, after.Providers) {
			if err := who.mayAsAdministrator("change a policy's models or providers"); err != nil {
				return err
			}
		}
		if err := s.checkWithinBudget(who, owner.Name, before.Limits, after.Limits); err != nil {
			return err
		}
		return s.replacePolicy(change, seen, owner, after)
	})
}

// policyOwner spells a team's name as it is stored. "" is the box.
func (s *Service) policyOwner(team string) (quota.Owner, error) {
	if team == wholeAppliance {
		return quota.Owner{Scope: quota.Appliance}, nil
	}
	return s.owner(quota.Team, team)
}

// policyOwners lists the box, and then each team.
func (s *Service) policyOwners() []quota.Owner {
	owners := []quota.Owner{{Scope: quota.Appliance}}
	for _, team := range s.directory.Teams() {
		owners = append(owners, quota.Owner{Scope: quota.Team, Name: team.Name})
	}
	return owners
}

// replacePolicy has change set the policy of a team or of the box, and log how it differs if it does.
func (s *Service) replacePolicy(change *setting.Change, seen setting.Revision, owner quota.Owner, policy access.Policy) error {
	before := s.directory.Policy(owner.Name).Value
	writesBefore := change.Writes()
	if err := s.directory.SetPolicy(change, seen, owner.Name, policy); err != nil {
		return err
	}
	if change.Writes() > writesBefore {
		change.Log("policy.update", owner.String(), difference(s.describePolicy(before), s.describePolicy(policy), "; "))
	}
	return nil
}

func (s *Service) describePolicy(policy access.Policy) []string {
	list := func(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), ", ") }
	return append(DescribeLimits(policy.Limits, s.now()),
		"models: "+cmp.Or(list(policy.Models), "no list"), "providers: "+cmp.Or(list(policy.Providers), "none"))
}

// dropProviderFromPolicies has change take a provider out of every policy that has it.
func (s *Service) dropProviderFromPolicies(change *setting.Change, name string) error {
	for _, owner := range s.policyOwners() {
		policy := s.directory.Policy(owner.Name).Value
		policy.Providers = without(policy.Providers, []string{name})
		if err := s.replacePolicy(change, setting.Any, owner, policy); err != nil {
			return err
		}
	}
	return nil
}

// checkNoPolicyAllows refuses to deny a client a provider that it would go on reaching.
func (s *Service) checkNoPolicyAllows(name, provider string) error {
	client, err := s.directory.Client(name)
	if err != nil {
		return err
	}
	if s.directory.Allowed(access.ClientSettings{Team: client.Team}).MayReach(provider) {
		return problem.Conflict("", "a policy lets %q reach %s; take the provider out of that policy, or move the client to another team", client.Name, provider)
	}
	return nil
}

func sameNames(a, b []string) bool { return len(without(a, b)) == 0 && len(without(b, a)) == 0 }

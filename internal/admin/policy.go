package admin

import (
	"cmp"
	"strings"

	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// Policy reads the enforcement switch and what new clients start with, which share a revision.
func (s *Service) Policy(who Principal) (setting.Current[quota.Policy], error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return setting.Current[quota.Policy]{}, err
	}
	return s.enforcer.PolicySetting(), nil
}

// SetEnforcement turns the enforcement of all limits on or off. Usage is counted either way.
func (s *Service) SetEnforcement(who Principal, seen setting.Revision, on bool) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		policy := s.enforcer.Policy()
		if wasOn := !policy.Unenforced; wasOn != on {
			change.Log("enforcement.update", "limits", fromTo(onOrOff(wasOn), onOrOff(on)))
		}
		policy.Unenforced = !on
		return s.enforcer.SetPolicy(change, seen, policy, s.now())
	})
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// SetDefaults replaces what new clients start with.
func (s *Service) SetDefaults(who Principal, seen setting.Revision, typed []quota.TypedLimit, models []string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	limits, err := s.parseLimits(typed)
	if err != nil {
		return err
	}
	return s.editDefaults(who, seen, func(policy *quota.Policy) error {
		policy.Limits = limits
		return s.setDefaultModels(policy, models)
	})
}

// SetDefaultModels restricts new clients to some models, or to none in particular.
func (s *Service) SetDefaultModels(who Principal, seen setting.Revision, models []string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.editDefaults(who, seen, func(policy *quota.Policy) error { return s.setDefaultModels(policy, models) })
}

func (s *Service) setDefaultModels(policy *quota.Policy, models []string) error {
	added := without(models, policy.Models)
	policy.Models = models
	return s.checkModels("models", added...)
}

// PutDefaultLimit gives new clients one more limit, or a new amount for one that they get already.
func (s *Service) PutDefaultLimit(who Principal, seen setting.Revision, typed quota.TypedLimit) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editDefaults(who, seen, func(policy *quota.Policy) error {
		policy.Limits = putLimits(policy.Limits, limit)
		return nil
	})
}

// RemoveDefaultLimit stops new clients from getting a limit.
func (s *Service) RemoveDefaultLimit(who Principal, seen setting.Revision, selector LimitSelector) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	remove := s.editingOne(selector, removeLimit)
	return s.editDefaults(who, seen, func(policy *quota.Policy) (err error) {
		policy.Limits, err = remove(policy.Limits)
		return err
	})
}

func (s *Service) editDefaults(who Principal, seen setting.Revision, edit func(*quota.Policy) error) error {
	return s.apply(who, func(change *setting.Change) error { return s.replaceDefaults(change, seen, edit) })
}

// replaceDefaults has change edit the default policy, and log how it differs if it does.
func (s *Service) replaceDefaults(change *setting.Change, seen setting.Revision, edit func(*quota.Policy) error) error {
	policy := s.enforcer.Policy()
	before := s.describeDefaults(policy)
	if err := edit(&policy); err != nil {
		return err
	}
	writesBefore := change.Writes()
	if err := s.enforcer.SetPolicy(change, seen, policy, s.now()); err != nil {
		return err
	}
	if change.Writes() > writesBefore {
		change.Log("defaults.update", "new clients", difference(before, s.describeDefaults(policy), ", "))
	}
	return nil
}

func (s *Service) describeDefaults(policy quota.Policy) []string {
	return append(DescribeLimits(policy.Limits, s.now()), "models: "+cmp.Or(strings.Join(policy.Models, ", "), "all"))
}

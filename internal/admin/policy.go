package admin

import (
	"cmp"
	"strings"

	"launchpad/quota"
)

// Policy reads the enforcement switch, and what new clients start with.
func (s *Service) Policy(who Principal) (quota.Policy, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return quota.Policy{}, err
	}
	return s.enforcer.Policy(), nil
}

// SetEnforcement turns the enforcement of all limits on or off. Usage is counted either way.
func (s *Service) SetEnforcement(who Principal, on bool) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	var was bool
	err := s.enforcer.EditPolicy(s.now(), func(p *quota.Policy) error {
		was, p.Unenforced = !p.Unenforced, !on
		return nil
	})
	if err != nil || was == on {
		return err
	}
	word := map[bool]string{true: "on", false: "off"}
	return s.audit(who, "enforcement.update", "limits", word[was], word[on])
}

// SetDefaults replaces what new clients start with.
func (s *Service) SetDefaults(who Principal, typed []quota.TypedLimit, models []string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	limits, err := s.parseLimits(typed)
	if err != nil {
		return err
	}
	return s.editDefaults(who, func(p *quota.Policy) error {
		p.Limits = limits
		return s.setDefaultModels(p, models)
	})
}

// SetDefaultModels restricts new clients to some models, or to none in particular.
func (s *Service) SetDefaultModels(who Principal, models []string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.editDefaults(who, func(p *quota.Policy) error { return s.setDefaultModels(p, models) })
}

func (s *Service) setDefaultModels(p *quota.Policy, models []string) error {
	added := without(models, p.Models)
	p.Models = models
	return s.checkModels("models", added...)
}

// PutDefaultLimit gives new clients one more limit, or a new amount for one that they get already.
func (s *Service) PutDefaultLimit(who Principal, typed quota.TypedLimit) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	limit, err := s.parseLimit(typed)
	if err != nil {
		return err
	}
	return s.editDefaults(who, func(p *quota.Policy) error {
		p.Limits = put(p.Limits, limit)
		return nil
	})
}

// RemoveDefaultLimit stops new clients from getting a limit.
func (s *Service) RemoveDefaultLimit(who Principal, which LimitSelector) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.editDefaults(who, func(p *quota.Policy) (err error) {
		p.Limits, err = s.picking(which, remove)(p.Limits)
		return err
	})
}

func (s *Service) editDefaults(who Principal, edit func(*quota.Policy) error) error {
	describe := func(p *quota.Policy) []string {
		return append(s.describe(p.Limits), "models: "+cmp.Or(strings.Join(p.Models, ", "), "all"))
	}
	var before, after []string
	err := s.enforcer.EditPolicy(s.now(), func(p *quota.Policy) error {
		before = describe(p)
		err := edit(p)
		after = describe(p)
		return err
	})
	if err != nil {
		return err
	}
	return s.auditChange(who, "defaults.update", "new clients", before, after)
}

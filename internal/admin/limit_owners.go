package admin

import (
	"strings"
	"sync"
	"unicode/utf8"

	"launchpad/internal/access"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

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

// checkCanBind refuses an owner whose limits would bind nobody, though they look as if they did.
func (s *Service) checkCanBind(owner quota.Owner) error {
	switch owner.Scope {
	case quota.Appliance, quota.Team, quota.Client:
		return nil
	case quota.Key:
		if s.keyHasEnded(owner.Name) {
			return problem.Conflict("name", "the key %s is revoked or has expired, so a limit on it would bind nothing", owner.Name)
		}
		return nil
	}
	if strings.ContainsAny(owner.Name, "*?") {
		return problem.Invalid("name", "%q would bind nobody, because a limit takes one %s's name and no pattern; "+
			"limit the appliance to cap everyone together, or set a limit in a policy to give each client its own", owner.Name, owner.Scope)
	}
	return nil
}

// markUnbound gives a reason to each limit whose model or provider is gone, and to
// each on a user or an agent that no key names, as after a typing mistake.
func (s *Service) markUnbound(statuses []quota.LimitStatus) {
	named := sync.OnceValue(func() map[string]bool { return s.directory.UsersAndAgents(s.now()) })
	for i, status := range statuses {
		isNamedByKeys := status.Scope == quota.User || status.Scope == quota.Agent
		switch gone := s.missingTarget(status.Target); {
		case status.Reason != "":
		case gone != "":
			statuses[i].Reason = "it binds no request, because " + gone + " no longer exists"
		case isNamedByKeys && !named()[status.Owner.ID()]:
			statuses[i].Reason = "it binds nobody yet, because no key names this " + string(status.Scope)
		}
	}
}

// missingTarget returns the name of a limit's model or provider if that does not exist, and otherwise "".
func (s *Service) missingTarget(target quota.Target) string {
	if model, isModel := target.Model(); isModel && s.checkModels("target", model) != nil {
		return model
	}
	if name, isProvider := target.Provider(); isProvider {
		if _, err := s.providers.Provider(name); err != nil {
			return name
		}
	}
	return ""
}

func (s *Service) keyHasEnded(id string) bool {
	key, err := s.directory.Key(id)
	return err == nil && key.Ended(s.now())
}

// dropLimitsOfEndedKeys removes those of the owners' limits that can never bind again, so that none of them calls for attention.
func (s *Service) dropLimitsOfEndedKeys(who Principal, owners ...quota.Owner) error {
	return s.apply(who, func(change *setting.Change) error {
		for _, owner := range owners {
			if owner.Scope != quota.Key || !s.keyHasEnded(owner.Name) {
				continue
			}
			if err := s.replaceLimits(change, setting.Any, owner, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

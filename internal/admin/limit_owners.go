package admin

import (
	"unicode/utf8"

	"launchpad/internal/access"
	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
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

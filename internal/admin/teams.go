package admin

import (
	"launchpad/internal/access"
	"launchpad/quota"
)

// Teams lists the teams by name.
func (s *Service) Teams(who Principal) ([]access.Team, error) {
	return visible(who, s.directory.Teams(), func(team access.Team) string { return team.Name })
}

// Team returns the named team.
func (s *Service) Team(who Principal, name string) (access.Team, error) {
	if err := who.may(View, name); err != nil {
		return access.Team{}, err
	}
	return s.directory.Team(name)
}

// CreateTeam adds a team.
func (s *Service) CreateTeam(who Principal, name string, settings access.TeamSettings) (access.Team, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Team{}, err
	}
	return s.directory.CreateTeam(who.name, name, settings)
}

// UpdateTeam replaces a team's settings.
func (s *Service) UpdateTeam(who Principal, name string, settings access.TeamSettings) (access.Team, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Team{}, err
	}
	return s.directory.UpdateTeam(who.name, name, settings)
}

// DeleteTeam removes a team that has no clients, and its limits.
func (s *Service) DeleteTeam(who Principal, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	owner, err := s.owner(quota.Team, name)
	if err != nil {
		return err
	}
	if err := s.directory.DeleteTeam(who.name, name); err != nil {
		return err
	}
	return s.dropLimits(who, owner)
}

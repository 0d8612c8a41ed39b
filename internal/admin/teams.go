package admin

import (
	"time"

	"launchpad/internal/access"
	"launchpad/internal/base/words"
	"launchpad/internal/store/setting"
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
	var team access.Team
	err := s.apply(who, func(change *setting.Change) (err error) {
		team, err = s.directory.CreateTeam(change, name, settings)
		return err
	})
	return team, err
}

// UpdateTeam replaces a team's settings.
func (s *Service) UpdateTeam(who Principal, seen setting.Revision, name string, settings access.TeamSettings) (access.Team, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return access.Team{}, err
	}
	var team access.Team
	err := s.apply(who, func(change *setting.Change) (err error) {
		team, err = s.directory.UpdateTeam(change, seen, name, settings)
		return err
	})
	return team, err
}

// DeleteTeam removes a team that has no clients, with its limits, its policy and its tier map.
func (s *Service) DeleteTeam(who Principal, seen setting.Revision, name string) error {
	if err := who.may(Change, wholeAppliance); err != nil {
		return err
	}
	return s.apply(who, func(change *setting.Change) error {
		owner, err := s.owner(quota.Team, name)
		if err != nil {
			return err
		}
		if err := s.directory.DeleteTeam(change, seen, name); err != nil {
			return err
		}
		return s.dropSettingsOfTeam(change, owner)
	})
}

// dropSettingsOfTeam has change remove what a team has outside the directory.
func (s *Service) dropSettingsOfTeam(change *setting.Change, team quota.Owner) error {
	for _, channel := range s.alertChannelsOf(team.Name) {
		if err := s.removeAlertChannel(change, setting.Any, channel); err != nil {
			return err
		}
	}
	if err := s.guard.ForgetTeam(change, team.Name); err != nil {
		return err
	}
	if _, err := s.router.SetTiers(change, setting.Any, team, nil); err != nil {
		return err
	}
	return s.replaceLimits(change, setting.Any, team, nil)
}

func (s *Service) teamDependents(name string) ([]Dependent, error) {
	owner, err := s.owner(quota.Team, name)
	if err != nil {
		return nil, err
	}
	var members []string
	for _, client := range s.directory.Clients() {
		if client.Team == owner.Name {
			members = append(members, client.Name)
		}
	}
	dependents := membersAndLimitsAsDependents(members, s.enforcer.Limits(owner), s.now())
	for _, channel := range s.alertChannelsOf(owner.Name) {
		dependents = append(dependents, Dependent{"Its alert channel " + channel.Name, "would be removed"})
	}
	return dependents, nil
}

// membersAndLimitsAsDependents says what deleting a team with these clients and limits would affect.
func membersAndLimitsAsDependents(members []string, limits []quota.Limit, now time.Time) []Dependent {
	dependents := []Dependent{}
	switch len(members) {
	case 0:
	case 1:
		dependents = append(dependents, Dependent{"The client " + members[0], "must be moved or deleted first"})
	default:
		dependents = append(dependents, Dependent{"The clients " + words.Some(members), "must be moved or deleted first"})
	}
	for _, limit := range DescribeLimits(limits, now) {
		dependents = append(dependents, Dependent{"Its " + limit, "would be removed"})
	}
	return dependents
}

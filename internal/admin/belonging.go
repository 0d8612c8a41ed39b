package admin

import (
	"launchpad/meter"
	"launchpad/quota"
)

// wholeAppliance stands in place of a team for what belongs to no team, or to
// several. A name that refers to nothing counts as such, so that a refusal does
// not tell whether another team has that name.
const wholeAppliance = ""

func (s *Service) teamOfClient(name string) string {
	client, err := s.directory.Client(name)
	if err != nil {
		return wholeAppliance
	}
	return client.Team
}

func (s *Service) teamOfKey(id string) string {
	key, err := s.directory.Key(id)
	if err != nil {
		return wholeAppliance
	}
	return s.teamOfClient(key.Client)
}

// teamOfOwner is the team that can view an owner's limits.
func (s *Service) teamOfOwner(owner quota.Owner) string {
	switch owner.Scope {
	case quota.Team:
		return owner.Name
	case quota.Client:
		return s.teamOfClient(owner.Name)
	case quota.Key:
		return s.teamOfKey(owner.Name)
	}
	return wholeAppliance
}

// teamThatSetsLimitsOf is the team that can change an owner's limits. A team does not set its own budget.
func (s *Service) teamThatSetsLimitsOf(owner quota.Owner) string {
	if owner.Scope == quota.Team {
		return wholeAppliance
	}
	return s.teamOfOwner(owner)
}

// narrow keeps a filter to the requests that the principal may view. It refuses one that names another team.
func (p Principal) narrow(filter *meter.Filter) error {
	if team, named := filter.Where[meter.Team]; named {
		return p.may(View, team)
	}
	if p.IsLead() {
		filter.Teams = append([]string{}, p.teams...)
	}
	return p.Check(View)
}

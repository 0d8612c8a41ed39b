package admin

import (
	"slices"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/quota"
)

// This file has the bounds on what a lead may do within their own teams.

// mayAsAdministrator refuses a lead something that is about their team, but reaches beyond it.
func (p Principal) mayAsAdministrator(what string) error {
	if p.IsLead() {
		return problem.Forbidden("only an administrator can %s", what)
	}
	return p.Check(Change)
}

// checkReachBeyondTeam refuses a lead a change to a client that others would pay for.
func checkReachBeyondTeam(who Principal, before, after access.ClientSettings) error {
	if !sameNames(before.Providers, after.Providers) {
		return who.mayAsAdministrator("change which providers a client may reach")
	}
	if max(after.Weight, 1) != max(before.Weight, 1) {
		return who.mayAsAdministrator("change a client's weight, which is its share against other teams")
	}
	return nil
}

// checkWithinBudget refuses a lead who would lift a member's limit above the team's own of the same kind.
// The team's limit would bind all the same, so the member would be promised what they cannot have.
func (s *Service) checkWithinBudget(who Principal, team string, before, after []quota.Limit) error {
	if !who.IsLead() {
		return nil
	}
	now := s.now()
	budget := s.enforcer.Limits(quota.Owner{Scope: quota.Team, Name: team})
	for _, limit := range after {
		amount := limit.AmountAt(now)
		if old := indexOfSame(before, limit); old >= 0 && !amount.GreaterThan(before[old].AmountAt(now)) {
			continue
		}
		at := indexOfSame(budget, limit)
		if at >= 0 && limit.Action == quota.Block && amount.GreaterThan(budget[at].AmountAt(now)) {
			return problem.Invalid("", "%s is more than the whole of team %q has: a %s; ask an administrator to raise that",
				limit.Dimension.Format(amount), team, budget[at].Describe(now))
		}
	}
	return nil
}

// checkNameIsFree refuses a lead the name of another team's client, past or
// present. A new client continues the usage, and shows the old keys, of one that had its name.
func (s *Service) checkNameIsFree(who Principal, name string) error {
	if !who.IsLead() {
		return nil
	}
	team, wasUsed := s.directory.LastTeamOf(name)
	if wasUsed && !who.covers(team) {
		return problem.Conflict("name", "is taken; choose another")
	}
	return nil
}

// checkMayNameUser refuses a lead a key for someone whose keys and own client are all outside
// their teams. The key would spend that person's limits, and show their usage.
func (s *Service) checkMayNameUser(who Principal, user string) error {
	if !who.IsLead() || access.Fold(user) == "" {
		return nil
	}
	var teams []string
	if person, known := s.directory.PersonNamed(user); known {
		if own, found := s.directory.ClientOf(person); found {
			teams = append(teams, own.Team)
		}
	}
	for _, client := range s.directory.Clients() {
		namesUser := func(key access.Key) bool { return access.Fold(key.User) == access.Fold(user) }
		if slices.ContainsFunc(s.directory.Keys(client.Name), namesUser) {
			teams = append(teams, client.Team)
		}
	}
	if len(teams) > 0 && !slices.ContainsFunc(teams, who.covers) {
		return problem.Conflict("user", "is taken outside your teams; ask an administrator to make this key")
	}
	return nil
}

package access

import (
	"slices"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// Role says what an administrator or an API token may do.
type Role string

// The roles.
const (
	RoleAdmin  Role = "admin"  // An admin reads and changes everything.
	RoleViewer Role = "viewer" // A viewer reads everything.
	RoleLead   Role = "lead"   // A lead reads and changes what belongs to some teams, and nothing else.
)

// Describe names the role, with the teams of a lead: "lead of Payments, Search".
func (r Role) Describe(teams []string) string {
	switch {
	case r != RoleLead:
		return string(r)
	case len(teams) == 0:
		return "lead of no team"
	}
	return "lead of " + strings.Join(teams, ", ")
}

// checkRole reports a role that cannot have these teams. It returns them in order, as they are stored.
func checkRole(tx *store.Tx, role Role, teams []string) ([]string, error) {
	switch {
	case role != RoleAdmin && role != RoleViewer && role != RoleLead:
		return nil, problem.Invalid("role", "must be admin, viewer or lead")
	case role == RoleLead && len(teams) == 0:
		return nil, problem.Invalid("teams", "a lead needs at least one team")
	case role != RoleLead && len(teams) > 0:
		return nil, problem.Invalid("teams", "only a lead is limited to teams; the role %s covers them all", role)
	}
	var spelled []string
	for _, name := range teams {
		team, found, err := teamTable.Get(tx, Fold(name))
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, problem.Invalid("teams", "there is no team named %q", name)
		}
		spelled = append(spelled, team.Name)
	}
	slices.Sort(spelled)
	return slices.Compact(spelled), nil
}

// dropTeamFromLeads takes a deleted team from its leads, so that they do not get a later team of the same name.
func dropTeamFromLeads(tx *store.Tx, team string) error {
	admins, err := adminTable.All(tx)
	if err != nil {
		return err
	}
	for name, admin := range admins {
		at := slices.Index(admin.Teams, team)
		if at < 0 {
			continue
		}
		admin.Teams = slices.Delete(admin.Teams, at, at+1)
		admin.Revision++
		if err := adminTable.Put(tx, name, admin); err != nil {
			return err
		}
	}
	tokens, err := tokenTable.All(tx)
	if err != nil {
		return err
	}
	for digest, token := range tokens {
		at := slices.Index(token.Teams, team)
		if at < 0 {
			continue
		}
		token.Teams = slices.Delete(token.Teams, at, at+1)
		if err := tokenTable.Put(tx, digest, token); err != nil {
			return err
		}
	}
	return nil
}

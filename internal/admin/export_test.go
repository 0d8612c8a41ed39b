package admin

import "launchpad/internal/access"

// LimitedTo returns the principal with its rights limited to some teams.
func (p Principal) LimitedTo(teams ...string) Principal {
	p.role = access.RoleLead
	p.teams = teams
	return p
}

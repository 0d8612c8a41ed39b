package admin

// LimitedTo returns the principal with its rights limited to some teams.
func (p Principal) LimitedTo(teams ...string) Principal {
	p.teams = teams
	return p
}

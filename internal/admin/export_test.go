package admin

import "launchpad/internal/access"

// LimitedTo returns the principal with its rights limited to some teams.
func (p Principal) LimitedTo(teams ...string) Principal {
	p.role = access.RoleLead
	p.teams = teams
	return p
}

// SignedIn returns a key holder's principal as single sign-on makes it, which names no key.
func (p Principal) SignedIn() Principal {
	p.caller = new(*p.caller)
	p.caller.KeyID = ""
	return p
}

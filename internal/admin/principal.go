package admin

import (
	"slices"

	"launchpad/internal/access"
	"launchpad/internal/access/sso"
	"launchpad/internal/base/problem"
)

// Right is a kind of thing that a principal may do.
type Right int

// The rights.
const (
	// Connect is the right to learn how to connect an agent, and to see the notices that every page shows.
	Connect Right = iota
	// View is the right to read settings, clients, usage and the box's condition.
	View
	// Change is the right to change something, to run a model, or to take a copy of the store.
	Change
)

// roleKeyHolder is the role of a developer who has shown a client key. No account or token has it.
const roleKeyHolder access.Role = "key holder"

// rightsOf says what each role may do. A lead may do it only to what belongs to their teams.
var rightsOf = map[access.Role][]Right{
	access.RoleAdmin:  {Connect, View, Change},
	access.RoleViewer: {Connect, View},
	access.RoleLead:   {Connect, View, Change},
	sso.RoleDeveloper: {Connect},
	roleKeyHolder:     {Connect},
}

// Principal is who asks for an operation. Only this package makes one, and the zero value may do nothing.
type Principal struct {
	// name is the actor in the audit log.
	name string
	role access.Role
	// teams lists the only teams to which a lead's rights apply.
	teams []string
	// caller is the client key that a key holder has shown. For a person, it stands in for their own client.
	caller *access.Caller
	// person is the ID of someone who has signed in through the identity provider.
	person string
	// tokenMaker names whom an API token goes back to.
	tokenMaker string
}

// CommandLine returns the principal of a command that is run on the box, which the socket's permissions vouch for.
func CommandLine() Principal { return Principal{name: "the command line", role: access.RoleAdmin} }

// Name is what the audit log calls the principal.
func (p Principal) Name() string { return p.name }

// IsPerson reports whether the principal has signed in through the identity provider.
func (p Principal) IsPerson() bool { return p.person != "" }

// AsDeveloper returns a person with no rights beyond their own page.
func (p Principal) AsDeveloper() Principal {
	p.role = sso.RoleDeveloper
	p.teams = nil
	return p
}

// IsLead reports whether the principal's rights apply only to some teams.
func (p Principal) IsLead() bool { return p.role == access.RoleLead }

// Teams lists the teams of a lead.
func (p Principal) Teams() []string { return slices.Clone(p.teams) }

// Check refuses a principal who has the right nowhere. It lets a caller hide a
// control, or refuse a request before reading it. Each operation still decides for itself.
func (p Principal) Check(right Right) error {
	if slices.Contains(rightsOf[p.role], right) {
		return nil
	}
	if p.role == access.RoleViewer {
		return problem.Forbidden("a viewer can see everything, but change nothing")
	}
	return problem.Forbidden("only an administrator can do this")
}

// may is the one rule of authorization. It refuses a principal who lacks the
// right over what belongs to team, or over the wholeAppliance.
func (p Principal) may(right Right, team string) error {
	if err := p.Check(right); err != nil {
		return err
	}
	if !p.covers(team) {
		// This is the same for another team's thing, for the appliance's, and for one that does not exist.
		return problem.Forbidden("this does not belong to one of your teams; ask an administrator")
	}
	return nil
}

// covers reports whether the principal's rights apply to what belongs to team.
func (p Principal) covers(team string) bool {
	if !p.IsLead() {
		return true
	}
	return slices.ContainsFunc(p.teams, func(own string) bool { return access.Fold(own) == access.Fold(team) })
}

// visible keeps the items that a principal may view. It may overwrite items.
func visible[T any](who Principal, items []T, teamOf func(T) string) ([]T, error) {
	if err := who.Check(View); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item T) bool { return !who.covers(teamOf(item)) }), nil
}

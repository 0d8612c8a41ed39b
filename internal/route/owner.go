package route

import (
	"launchpad/internal/access"
	"launchpad/quota"
)

// Owner is whose route it is: a client's, a team's, or the WholeBox's.
func (r Route) Owner() quota.Owner {
	if owner := tierOwner(r.Client); owner.Scope == quota.Team {
		return owner
	}
	return tierOwner(tierKey(r.Client))
}

func tierKey(client string) string { return clientTierPrefix + client }

// tier is ruleFor, for a client with no team.
func (r *Router) tier(client, name string) Rule {
	return r.ruleFor(&access.Caller{Client: client}, name)
}

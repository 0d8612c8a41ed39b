package access

import (
	"slices"
	"time"

	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// Policy is what a team, or the whole box, gives each of its clients for as long as they belong to it.
type Policy struct {
	Models    []string      `json:"models" doc:"The only models that its clients may use. A team's list replaces the box's. Empty is no list."`
	Providers []string      `json:"providers" doc:"The providers that all its clients may reach."`
	Limits    []quota.Limit `json:"limits" doc:"The limits that each of its clients has for itself."`
}

var policySettings = setting.Definition[Policy]{
	Table:   "policies",
	Default: Policy{Models: []string{}, Providers: []string{}, Limits: []quota.Limit{}},
}

// policyKey is where a team's policy is stored. The box's own is that of the team "".
func policyKey(team string) string { return "/" + Fold(team) }

// Policy returns a copy of a team's policy, or of the box's for "".
func (d *Directory) Policy(team string) setting.Current[Policy] {
	return setting.Convert(d.policies.Get(policyKey(team)), Policy.clean)
}

// clean returns a copy with its names in order.
func (p Policy) clean() Policy {
	return Policy{Models: sortedSet(p.Models), Providers: sortedSet(p.Providers), Limits: append([]quota.Limit{}, p.Limits...)}
}

// SetPolicy replaces a team's policy, or the box's for "". Each member's next request sees it.
// The caller checks that the team, the models and the providers exist.
func (d *Directory) SetPolicy(change *setting.Change, seen setting.Revision, team string, policy Policy) error {
	if err := quota.CheckLimits("each member", policy.Limits, time.Now()); err != nil {
		return err
	}
	writesBefore := change.Writes()
	if err := d.policies.Set(change, seen, policyKey(team), policy.clean()); err != nil {
		return err
	}
	if change.Writes() > writesBefore {
		change.TryAfterCommit(func() error { return d.putPolicyInForce(team) })
	}
	return nil
}

func (d *Directory) putPolicyInForce(team string) error {
	var members []Client
	for _, client := range d.Clients() {
		if team == "" || Fold(client.Team) == Fold(team) {
			members = append(members, client)
		}
	}
	// The limits come first, so that no request reaches a new provider before its cap.
	err := d.passOnLimits(members...)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, client := range members {
		d.publishLocked(d.keysOf[Fold(client.Name)]...)
	}
	return err
}

// InheritedLimits lists the limits that each client gets from its policies, for quota.Open.
func (d *Directory) InheritedLimits() []quota.Owned { return d.inheritedBy(d.Clients()) }

// PassLimitsTo has the enforcer told whenever InheritedLimits changes. Call it before anything is changed.
func (d *Directory) PassLimitsTo(enforcer *quota.Enforcer) { d.enforcer = enforcer }

func (d *Directory) passOnLimits(clients ...Client) error {
	if d.enforcer == nil {
		return nil
	}
	return d.enforcer.Inherit(d.inheritedBy(clients), time.Now())
}

// dropInheritedLimits is passOnLimits for a client that was deleted.
func (d *Directory) dropInheritedLimits(client string) error {
	if d.enforcer == nil {
		return nil
	}
	return d.enforcer.Inherit([]quota.Owned{{Owner: quota.Owner{Scope: quota.Client, Name: client}}}, time.Now())
}

func (d *Directory) inheritedBy(clients []Client) []quota.Owned {
	all := make([]quota.Owned, len(clients))
	for i, client := range clients {
		all[i] = quota.Owned{Owner: quota.Owner{Scope: quota.Client, Name: client.Name}, Limits: d.MemberLimits(client.Team)}
	}
	return all
}

// MemberLimits lists the limits that a client of a team inherits. One of the team's replaces the box's of the same kind.
func (d *Directory) MemberLimits(team string) (limits []quota.Limit) {
	teamPolicy, boxPolicy := d.policiesOver(team)
	for _, limit := range teamPolicy.Limits {
		limit.From = quota.Team
		limits = append(limits, limit)
	}
	for _, limit := range boxPolicy.Limits {
		limit.From = quota.Appliance
		if !slices.ContainsFunc(limits, func(other quota.Limit) bool { return other.Same(&limit) }) {
			limits = append(limits, limit)
		}
	}
	return limits
}

// policiesOver returns the two policies that apply to a client of a team, which may be "". They are shared, and must not be changed.
func (d *Directory) policiesOver(team string) (teamPolicy, boxPolicy Policy) {
	if team != "" {
		teamPolicy = d.policies.Get(policyKey(team)).Value
	}
	return teamPolicy, d.policies.Get(policyKey("")).Value
}

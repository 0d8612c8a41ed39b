package console

import (
	"github.com/a-h/templ"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
	"launchpad/quota"
	"launchpad/web/ui"
)

const policyView = "policy"

// policyPath is the page of a team's policy, or of the box's for "".
func policyPath(team string) string {
	return address("/clients", nil, "view", policyView, "team", team)
}

type memberPolicyView struct {
	*visit
	// team is "" for the box.
	team     string
	policy   access.Policy
	revision setting.Revision
	// box is the policy of the whole box, which a team's builds on.
	box access.Policy
	// budget is the limits that the team's clients share.
	budget []gauge
}

// policyTeam is the team whose policy the page is about. A lead starts at their first team.
func (v *visit) policyTeam() string {
	if teams := v.who.Teams(); v.c.Query("team") == "" && len(teams) > 0 {
		return teams[0]
	}
	return v.c.Query("team")
}

func showMemberPolicy(v *visit) (templ.Component, error) {
	current, err := v.service.MemberPolicy(v.who, v.policyTeam())
	if err != nil {
		return nil, err
	}
	page := &memberPolicyView{visit: v, policy: current.Value, revision: current.Revision}
	if v.policyTeam() == "" {
		return memberPolicyPage(page), nil
	}
	page.team = lookUpBy(v, v.service.Team, v.policyTeam()).Name
	page.box = lookUpBy(v, v.service.MemberPolicy, "").Value
	page.budget, err = v.gauges(page.owner())
	return memberPolicyPage(page), err
}

func (p *memberPolicyView) owner() quota.Owner { return quota.Owner{Scope: quota.Team, Name: p.team} }

func (p *memberPolicyView) ownerOptions() []ui.Option {
	options := teamOptions(lookUp(p.visit, p.service.Teams))
	if p.who.IsLead() {
		return options[1:]
	}
	options[0].Label = "The whole appliance"
	return options
}

// members says whom the policy is for.
func (p *memberPolicyView) members() string {
	if p.team == "" {
		return "every client"
	}
	return "every client of " + p.team
}

// modelsInForce is the policy's list of models, or else the box's.
func (p *memberPolicyView) modelsInForce() (summary, help string) {
	if len(p.policy.Models) == 0 && len(p.box.Models) > 0 {
		return modelsSummary(p.box.Models), "From the appliance’s policy. A list of the team’s own would replace it."
	}
	return modelsSummary(p.policy.Models), "A client’s own list can only narrow this."
}

func (v *visit) changePolicy(edit admin.PolicyChange) (outcome, error) {
	return notice("Policy saved.", v.service.ChangeMemberPolicy(v.who, v.seen(), v.policyTeam(), edit))
}

var memberPolicyActions = map[string]action{
	"policy-models": func(v *visit) (outcome, error) {
		return v.changePolicy(admin.PolicyChange{Models: new(v.formList("models"))})
	},
	"policy-providers": func(v *visit) (outcome, error) {
		return v.changePolicy(admin.PolicyChange{Providers: new(v.formList("providers"))})
	},
	"add-member-limit": func(v *visit) (outcome, error) {
		return notice("Policy saved.", v.service.PutMemberLimit(v.who, v.seen(), v.policyTeam(), v.typedLimit()))
	},
	"edit-member-limit": func(v *visit) (outcome, error) {
		_, _, picked := pickedLimit(v.subject())
		limit := quota.TypedLimit{
			Target: picked.Target, Dimension: picked.Dimension, Window: picked.Window, Action: picked.Action, Basis: picked.Basis,
			Amount: v.form("amount"),
		}
		return notice("Policy saved.", v.service.PutMemberLimit(v.who, v.seen(), v.policyTeam(), limit))
	},
	"remove-member-limit": func(v *visit) (outcome, error) {
		_, _, selector := pickedLimit(v.subject())
		return notice("Policy saved.", v.service.RemoveMemberLimit(v.who, v.seen(), v.policyTeam(), selector))
	},
	"add-budget": func(v *visit) (outcome, error) { return v.addLimit(string(quota.Team), v.policyTeam()) },
}

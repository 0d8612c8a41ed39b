package api

import (
	"cmp"
	"net/http"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

type newPolicy struct {
	Models    *[]string   `json:"models,omitempty" doc:"The only models that its clients may use. A team's list replaces the box's. Empty is no list."`
	Providers *[]string   `json:"providers,omitempty" doc:"The providers that all its clients may reach."`
	Limits    *[]newLimit `json:"limits,omitempty" doc:"The limits that each of its clients has for itself."`
}

// change has only the parts that were given.
func (p newPolicy) change() admin.PolicyChange {
	change := admin.PolicyChange{Models: p.Models, Providers: p.Providers}
	if p.Limits != nil {
		change.Limits = new(typedLimits(*p.Limits))
	}
	return change
}

// replacement empties the parts that were left out.
func (p newPolicy) replacement() admin.PolicyChange {
	change := p.change()
	change.Models = cmp.Or(change.Models, new([]string))
	change.Providers = cmp.Or(change.Providers, new([]string))
	change.Limits = cmp.Or(change.Limits, new([]quota.TypedLimit))
	return change
}

// namedBody is a request with a name in its path, and a JSON body.
type namedBody[T any] struct {
	Name string `path:"name"`
	Body T
}

type currentPolicy = setting.Current[access.Policy]

func (a *api) boxPolicy() {
	route(a, operation{"GET /offering", "get-offering", http.StatusOK, admin.View, "List the models, aliases and providers that a policy can name"},
		func(c call, _ *none) (admin.Offering, error) {
			return a.service.Offering(c.who)
		})
	revised(a, operation{"GET /policy", "get-policy", http.StatusOK, admin.View, "Get the policy of the whole box"},
		func(c call, _ *none) (currentPolicy, error) {
			return a.policyAfter(c, "", nil)
		})
	revised(a, operation{"PUT /policy", "replace-policy", http.StatusOK, admin.Change, "Replace the policy of the whole box"},
		func(c call, in *body[newPolicy]) (currentPolicy, error) {
			return a.policyAfter(c, "", a.service.ChangeMemberPolicy(c.who, c.ifMatch, "", in.Body.replacement()))
		})
	revised(a, operation{"PATCH /policy", "change-policy", http.StatusOK, admin.Change, "Change parts of the policy of the whole box"},
		func(c call, in *body[newPolicy]) (currentPolicy, error) {
			return a.policyAfter(c, "", a.service.ChangeMemberPolicy(c.who, c.ifMatch, "", in.Body.change()))
		})
	revised(a, operation{"POST /policy/limits", "set-policy-limit", http.StatusOK, admin.Change, "Set a limit for each client"},
		func(c call, in *body[newLimit]) (currentPolicy, error) {
			return a.policyAfter(c, "", a.service.PutMemberLimit(c.who, c.ifMatch, "", in.Body.typed()))
		})
	revised(a, operation{"POST /policy/limits/remove", "remove-policy-limit", http.StatusOK, admin.Change, "Remove a limit for each client"},
		func(c call, in *body[admin.LimitSelector]) (currentPolicy, error) {
			return a.policyAfter(c, "", a.service.RemoveMemberLimit(c.who, c.ifMatch, "", in.Body))
		})
}

func (a *api) teamPolicies() {
	revised(a, operation{"GET /teams/{name}/policy", "get-team-policy", http.StatusOK, admin.View, "Get a team's policy"},
		func(c call, in *named) (currentPolicy, error) {
			return a.policyAfter(c, in.Name, nil)
		})
	revised(a, operation{"PUT /teams/{name}/policy", "replace-team-policy", http.StatusOK, admin.Change, "Replace a team's policy"},
		func(c call, in *namedBody[newPolicy]) (currentPolicy, error) {
			return a.policyAfter(c, in.Name, a.service.ChangeMemberPolicy(c.who, c.ifMatch, in.Name, in.Body.replacement()))
		})
	revised(a, operation{"PATCH /teams/{name}/policy", "change-team-policy", http.StatusOK, admin.Change, "Change parts of a team's policy"},
		func(c call, in *namedBody[newPolicy]) (currentPolicy, error) {
			return a.policyAfter(c, in.Name, a.service.ChangeMemberPolicy(c.who, c.ifMatch, in.Name, in.Body.change()))
		})
	revised(a, operation{"POST /teams/{name}/policy/limits", "set-team-policy-limit", http.StatusOK, admin.Change, "Set a limit for each member of a team"},
		func(c call, in *namedBody[newLimit]) (currentPolicy, error) {
			return a.policyAfter(c, in.Name, a.service.PutMemberLimit(c.who, c.ifMatch, in.Name, in.Body.typed()))
		})
	revised(a, operation{"POST /teams/{name}/policy/limits/remove", "remove-team-policy-limit", http.StatusOK, admin.Change, "Remove a limit for each member of a team"},
		func(c call, in *namedBody[admin.LimitSelector]) (currentPolicy, error) {
			return a.policyAfter(c, in.Name, a.service.RemoveMemberLimit(c.who, c.ifMatch, in.Name, in.Body))
		})
}

// policyAfter answers with a team's policy, or the box's for "", unless a change has failed with changeErr.
func (a *api) policyAfter(c call, team string, changeErr error) (currentPolicy, error) {
	policy, err := a.service.MemberPolicy(c.who, team)
	return policy, cmp.Or(changeErr, err)
}

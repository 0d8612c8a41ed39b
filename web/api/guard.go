package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/guard"
	"launchpad/internal/store/setting"
)

type teamGuardUpdate struct {
	Name string `path:"name"`
	Body guard.Policy
}

func (a *api) guard() {
	type current = setting.Current[guard.Policy]
	replace := func(c call, team string, policy guard.Policy) (current, error) {
		return a.service.EditGuardPolicy(c.who, c.ifMatch, team, func(guard.Policy) guard.Policy { return policy })
	}
	revised(a, operation{"GET /guard", "get-guard-policy", http.StatusOK, admin.View, "Get what may not leave the appliance"},
		func(c call, _ *none) (current, error) { return a.service.GuardPolicy(c.who, "") })
	revised(a, operation{"PUT /guard", "replace-guard-policy", http.StatusOK, admin.Change, "Replace what may not leave the appliance"},
		func(c call, in *body[guard.Policy]) (current, error) { return replace(c, "", in.Body) })
	revised(a, operation{"GET /teams/{name}/guard", "get-team-guard-policy", http.StatusOK, admin.View, "Get what a team adds to the guard"},
		func(c call, in *named) (current, error) { return a.service.GuardPolicy(c.who, in.Name) })
	revised(a, operation{"PUT /teams/{name}/guard", "replace-team-guard-policy", http.StatusOK, admin.Change, "Replace what a team adds to the guard"},
		func(c call, in *teamGuardUpdate) (current, error) { return replace(c, in.Name, in.Body) })
}

package api

import (
	"net/http"

	"launchpad/internal/admin"
	routing "launchpad/internal/route"
)

type tierMap struct {
	Rules []routing.Rule `json:"rules" nullable:"false" doc:"The most specific pattern that matches wins. A client's rules come before the box's."`
}

type clientTiers struct {
	Name string `path:"name"`
	Body tierMap
}

func (a *api) tiers() {
	answer := func(rules []routing.Rule, err error) (tierMap, error) { return tierMap{rules}, err }
	route(a, operation{"GET /tier-map", "get-tier-map", http.StatusOK, admin.View, "Get the tier map"},
		func(c call, _ *none) (tierMap, error) {
			return answer(a.service.Tiers(c.who, ""))
		})
	route(a, operation{"PUT /tier-map", "replace-tier-map", http.StatusOK, admin.Change, "Replace the tier map"},
		func(c call, in *body[tierMap]) (tierMap, error) {
			return answer(a.service.SetTiers(c.who, "", in.Body.Rules))
		})
	route(a, operation{"GET /clients/{name}/tier-map", "get-client-tier-map", http.StatusOK, admin.View, "Get a client's tier map"},
		func(c call, in *named) (tierMap, error) {
			return answer(a.service.Tiers(c.who, in.Name))
		})
	route(a, operation{"PUT /clients/{name}/tier-map", "replace-client-tier-map", http.StatusOK, admin.Change, "Replace a client's tier map"},
		func(c call, in *clientTiers) (tierMap, error) {
			return answer(a.service.SetTiers(c.who, in.Name, in.Body.Rules))
		})
}

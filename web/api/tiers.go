package api

import routing "launchpad/internal/route"

type tierMap struct {
	Rules []routing.Rule `json:"rules" nullable:"false" doc:"The most specific pattern that matches wins. A client's rules come before the box's."`
}

type clientTiers struct {
	Name string `path:"name"`
	Body tierMap
}

func (a *api) tiers() {
	answer := func(rules []routing.Rule, err error) (tierMap, error) { return tierMap{rules}, err }
	route(a, "GET /tier-map", "Get the tier map", func(string, *none) (tierMap, error) {
		return answer(a.Tiers(""))
	})
	route(a, "PUT /tier-map", "Replace the tier map", func(by string, in *body[tierMap]) (tierMap, error) {
		return answer(a.SetTiers(by, "", in.Body.Rules))
	})
	route(a, "GET /clients/{name}/tier-map", "Get a client's tier map", func(_ string, in *named) (tierMap, error) {
		return answer(a.Tiers(in.Name))
	})
	route(a, "PUT /clients/{name}/tier-map", "Replace a client's tier map", func(by string, in *clientTiers) (tierMap, error) {
		return answer(a.SetTiers(by, in.Name, in.Body.Rules))
	})
}

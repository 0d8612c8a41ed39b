package api

import (
	"net/http"

	"launchpad/internal/admin"
	routing "launchpad/internal/route"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

type tierMap struct {
	Rules []routing.Rule `json:"rules" nullable:"false" doc:"The most specific pattern that matches wins. A client's rules come first, then its team's, then the box's."`
}

func (a *api) tiers() {
	revised(a, operation{"GET /tier-map", "get-tier-map", http.StatusOK, admin.View, "Get the tier map"},
		func(c call, _ *none) (setting.Current[tierMap], error) {
			return taggedTiers(a.service.Tiers(c.who, routing.WholeBox))
		})
	revised(a, operation{"PUT /tier-map", "replace-tier-map", http.StatusOK, admin.Change, "Replace the tier map"},
		func(c call, in *body[tierMap]) (setting.Current[tierMap], error) {
			return taggedTiers(a.service.EditTiers(c.who, c.ifMatch, routing.WholeBox, in.Body.replace))
		})
	revised(a, operation{"GET /clients/{name}/tier-map", "get-client-tier-map", http.StatusOK, admin.View, "Get a client's tier map"},
		func(c call, in *named) (setting.Current[tierMap], error) {
			return taggedTiers(a.service.Tiers(c.who, quota.Owner{Scope: quota.Client, Name: in.Name}))
		})
	revised(a, operation{"PUT /clients/{name}/tier-map", "replace-client-tier-map", http.StatusOK, admin.Change, "Replace a client's tier map"},
		func(c call, in *namedBody[tierMap]) (setting.Current[tierMap], error) {
			return taggedTiers(a.service.EditTiers(c.who, c.ifMatch, quota.Owner{Scope: quota.Client, Name: in.Name}, in.Body.replace))
		})
	revised(a, operation{"GET /teams/{name}/tier-map", "get-team-tier-map", http.StatusOK, admin.View, "Get a team's tier map"},
		func(c call, in *named) (setting.Current[tierMap], error) {
			return taggedTiers(a.service.Tiers(c.who, quota.Owner{Scope: quota.Team, Name: in.Name}))
		})
	revised(a, operation{"PUT /teams/{name}/tier-map", "replace-team-tier-map", http.StatusOK, admin.Change, "Replace a team's tier map"},
		func(c call, in *namedBody[tierMap]) (setting.Current[tierMap], error) {
			return taggedTiers(a.service.EditTiers(c.who, c.ifMatch, quota.Owner{Scope: quota.Team, Name: in.Name}, in.Body.replace))
		})
}

// replace is the edit that puts these rules in place of any others.
func (m tierMap) replace([]routing.Rule) []routing.Rule { return m.Rules }

func taggedTiers(rules setting.Current[[]routing.Rule], err error) (setting.Current[tierMap], error) {
	return at(rules.Revision, tierMap{rules.Value}), err
}

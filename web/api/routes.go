package api

import (
	"net/http"

	"launchpad/internal/admin"
	routing "launchpad/internal/route"
)

type aliasList struct {
	Aliases []routing.Alias `json:"aliases"`
}

func (a *api) aliases() {
	route(a, operation{"GET /aliases", "list-aliases", http.StatusOK, admin.View, "List aliases"},
		func(c call, _ *none) (aliasList, error) {
			aliases, err := a.service.Aliases(c.who)
			return aliasList{aliases}, err
		})
	route(a, operation{"PUT /aliases", "set-alias", http.StatusOK, admin.Change, "Set an alias"},
		func(c call, in *body[routing.Alias]) (routing.Alias, error) {
			return a.service.SetAlias(c.who, in.Body)
		})
	command(a, operation{"DELETE /aliases/{name}", "delete-alias", http.StatusNoContent, admin.Change, "Delete an alias"},
		func(c call, in *named) error {
			return a.service.DeleteAlias(c.who, in.Name)
		})
}

func (a *api) responseCache() {
	route(a, operation{"GET /response-cache", "get-response-cache-settings", http.StatusOK, admin.View, "Get the response cache's settings"},
		func(c call, _ *none) (admin.CacheSettings, error) {
			return a.service.CacheSettings(c.who)
		})
	route(a, operation{"PUT /response-cache", "change-response-cache-settings", http.StatusOK, admin.Change, "Change the response cache's settings"},
		func(c call, in *body[admin.CacheSettings]) (admin.CacheSettings, error) {
			return a.service.SetCache(c.who, in.Body)
		})
	command(a, operation{"DELETE /response-cache/answers", "empty-response-cache", http.StatusNoContent, admin.Change, "Empty the response cache"},
		func(c call, _ *none) error {
			return a.service.ClearCache(c.who)
		})
}

package api

import (
	"launchpad/internal/admin"
	routing "launchpad/internal/route"
)

type aliasList struct {
	Aliases []routing.Alias `json:"aliases"`
}

func (a *api) aliases() {
	route(a, "GET /aliases", "List aliases", func(string, *none) (aliasList, error) {
		return aliasList{append([]routing.Alias{}, a.Router.Aliases()...)}, nil
	})
	route(a, "PUT /aliases", "Set an alias", func(by string, in *body[routing.Alias]) (routing.Alias, error) {
		return a.SetAlias(by, in.Body)
	})
	command(a, "DELETE /aliases/{name}", "Delete an alias", func(by string, in *named) error {
		return a.DeleteAlias(by, in.Name)
	})
}

func (a *api) responseCache() {
	route(a, "GET /response-cache", "Get the response cache's settings", func(string, *none) (admin.CacheSettings, error) {
		return a.CacheSettings(), nil
	})
	route(a, "PUT /response-cache", "Change the response cache's settings", func(by string, in *body[admin.CacheSettings]) (admin.CacheSettings, error) {
		return a.SetCache(by, in.Body)
	})
	command(a, "DELETE /response-cache/answers", "Empty the response cache", func(by string, _ *none) error {
		return a.ClearCache(by)
	})
}

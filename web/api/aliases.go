package api

import (
	"net/http"

	"launchpad/internal/admin"
	routing "launchpad/internal/route"
	"launchpad/internal/store/setting"
)

type aliasList struct {
	Aliases   []routing.Alias             `json:"aliases"`
	Revisions map[string]setting.Revision `json:"revisions" doc:"Each alias's revision, by its name. That of one which is not here is unset."`
}

func (a *api) aliases() {
	a.dependents("/aliases", admin.NamedAlias)
	route(a, operation{"GET /routes", "list-routes", http.StatusOK, admin.View, "List aliases and rules, with what is wrong with each"},
		func(c call, _ *none) (admin.RouteList, error) {
			return a.service.Routes(c.who)
		})
	route(a, operation{"GET /aliases", "list-aliases", http.StatusOK, admin.View, "List aliases"},
		func(c call, _ *none) (aliasList, error) {
			aliases, err := a.service.Aliases(c.who)
			list := aliasList{Aliases: []routing.Alias{}, Revisions: map[string]setting.Revision{}}
			for _, alias := range aliases {
				list.Aliases = append(list.Aliases, alias.Value)
				list.Revisions[alias.Value.Name] = alias.Revision
			}
			return list, err
		})
	revised(a, operation{"PUT /aliases", "set-alias", http.StatusOK, admin.Change, "Set an alias"},
		func(c call, in *body[routing.Alias]) (setting.Current[routing.Alias], error) {
			return a.service.SetAlias(c.who, c.ifMatch, in.Body)
		})
	command(a, operation{"DELETE /aliases/{name}", "delete-alias", http.StatusNoContent, admin.Change, "Delete an alias"},
		func(c call, in *named) error {
			return a.service.DeleteAlias(c.who, c.ifMatch, in.Name)
		}, takesIfMatch)
}

package api

import (
	"net/http"

	"launchpad/internal/admin"
)

type dependentList struct {
	Dependents []admin.Dependent `json:"dependents"`
}

// dependents adds the route that says what removing one of a collection would affect.
func (a *api) dependents(collection string, kind admin.RemovableKind) {
	pattern := "GET " + collection + "/{name}/dependents"
	route(a, operation{pattern, "list-" + string(kind) + "-dependents", http.StatusOK, admin.View, "List what removing this " + string(kind) + " would affect"},
		func(c call, in *named) (dependentList, error) {
			dependents, err := a.service.Dependents(c.who, admin.Removal{Kind: kind, Name: in.Name})
			return dependentList{dependents}, err
		})
}

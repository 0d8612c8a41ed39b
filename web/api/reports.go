package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/store/audit"
)

func (a *api) status() {
	route(a, operation{"GET /status", "get-status", http.StatusOK, admin.View, "Get the status"},
		func(c call, _ *none) (admin.Appliance, error) {
			return a.service.Status(c.who)
		})
}

type eventPage struct {
	Before uint64 `query:"before" doc:"Lists the events older than the one with this ID."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type eventList struct {
	Events []audit.Event `json:"events" doc:"Newest first."`
}

func (a *api) activity() {
	route(a, operation{"GET /activity", "list-changes", http.StatusOK, admin.View, "List changes"},
		func(c call, in *eventPage) (eventList, error) {
			events, err := a.service.Activity(c.who, in.Before, in.Limit)
			return eventList{events}, err
		})
}

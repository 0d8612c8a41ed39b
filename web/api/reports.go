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

type eventList struct {
	Events []audit.Event `json:"events" doc:"Newest first."`
}

func (a *api) activity() {
	route(a, operation{"GET /activity", "list-changes", http.StatusOK, admin.View, "List changes"},
		func(c call, in *admin.ActivityQuery) (eventList, error) {
			events, err := a.service.SearchActivity(c.who, *in)
			return eventList{events}, err
		})
}

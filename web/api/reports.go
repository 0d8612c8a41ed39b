package api

import (
	"launchpad/internal/access"
	"launchpad/internal/admin"
)

func (a *api) status() {
	route(a, "GET /status", "Get the status", func(string, *none) (admin.Appliance, error) { return a.Status(), nil })
}

type eventPage struct {
	Before uint64 `query:"before" doc:"Lists the events older than the one with this ID."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type eventList struct {
	Events []access.Event `json:"events" doc:"Newest first."`
}

func (a *api) activity() {
	route(a, "GET /activity", "List changes", func(_ string, in *eventPage) (eventList, error) {
		events, err := a.Directory.Events(in.Before, in.Limit)
		return eventList{events}, err
	})
}

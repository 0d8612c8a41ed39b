package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/ops/capacity"
)

type capacityQuery struct {
	Days int `query:"days" default:"7" doc:"The length of the history, from 1 to 30. The headroom does not depend on it."`
}

func (a *api) capacity() {
	route(a, operation{"GET /capacity", "get-capacity", http.StatusOK, admin.View, "Get each model's load and headroom"},
		func(c call, in *capacityQuery) (capacity.Report, error) {
			return a.service.Capacity(c.who, in.Days)
		})
}

package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/ops/health"
	"launchpad/internal/ops/incident"
)

type attention struct {
	Concerns []health.Concern `json:"concerns" doc:"The critical come first."`
}

type incidentList struct {
	Incidents []incident.Incident `json:"incidents" doc:"Newest first."`
}

func (a *api) health(group *gin.RouterGroup) {
	route(a, operation{"GET /status/summary", "get-box-at-glance", http.StatusOK, admin.View, "Get the box at a glance"},
		func(c call, _ *none) (admin.Summary, error) {
			return a.service.Summary(c.ctx, c.who)
		})
	route(a, operation{"GET /status/attention", "list-what-needs-attention", http.StatusOK, admin.View, "List what needs attention"},
		func(c call, _ *none) (attention, error) {
			concerns, err := a.service.Attention(c.ctx, c.who)
			return attention{concerns}, err
		})
	route(a, operation{"GET /incidents", "list-incidents", http.StatusOK, admin.View, "List incidents"},
		func(c call, in *incident.Query) (incidentList, error) {
			incidents, err := a.service.Incidents(c.who, *in)
			return incidentList{incidents}, err
		})
	route(a, operation{"GET /doctor", "check-box", http.StatusOK, admin.View, "Check the box"},
		func(c call, _ *none) (health.Report, error) {
			return a.service.Examine(c.ctx, c.who)
		})
	// Prometheus looks here unless it is told otherwise.
	group.GET("/metrics", a.authenticate, a.metrics)
}

func (a *api) metrics(c *gin.Context) {
	handler, err := a.service.Metrics(principalOf(c.Request.Context()))
	if err != nil {
		refuse(c, a.explain(err))
		return
	}
	handler.ServeHTTP(c.Writer, c.Request)
}

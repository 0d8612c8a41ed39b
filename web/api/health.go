package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/ops/doctor"
)

type attention struct {
	Concerns []admin.Concern `json:"concerns" doc:"The critical come first."`
}

func (a *api) health(group *gin.RouterGroup) {
	route(a, "GET /status/summary", "Get the box at a glance", func(string, *none) (admin.Summary, error) { return a.Summary() })
	route(a, "GET /status/attention", "List what needs attention", func(string, *none) (attention, error) {
		concerns, err := a.Attention()
		return attention{concerns}, err
	})
	huma.Register(a.huma, operation("GET /doctor", "Check the box"), func(ctx context.Context, _ *none) (*body[doctor.Report], error) {
		return &body[doctor.Report]{a.Examine(ctx)}, nil
	})
	// Prometheus looks here unless it is told otherwise.
	group.GET("/metrics", a.authorize, gin.WrapH(a.Metrics))
}

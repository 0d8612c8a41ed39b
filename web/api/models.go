package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/internal/admin"
)

type logQuery struct {
	Name  string `path:"name"`
	After uint64 `query:"after" doc:"An earlier answer's next."`
}

type defaultModel struct {
	Model string `json:"model"`
}

type modelCatalog struct {
	Models []deploy.CatalogEntry `json:"models"`
}

type newPull struct {
	Source string `json:"source" doc:"A hub name, or a name from the catalog."`
	Engine string `json:"engine,omitempty"`
}

type pullList struct {
	Pulls []deploy.PullJob `json:"pulls"`
}

func (a *api) models() {
	route(a, "GET /models", "List hosted models", func(string, *none) (admin.ModelList, error) { return a.ListModels(), nil })
	route(a, "GET /models/{name}", "Get a hosted model", func(_ string, in *named) (admin.ModelDetail, error) {
		return a.ShowModel(in.Name)
	})
	route(a, "GET /models/{name}/logs", "Read a model's logs", func(_ string, in *logQuery) (engine.LogPage, error) {
		return a.ModelLogs(in.Name, in.After)
	})
	command(a, "POST /models/{name}/restart", "Restart a model", func(by string, in *named) error { return a.RestartModel(by, in.Name) })
	command(a, "DELETE /models/{name}", "Remove a model", func(by string, in *named) error { return a.RemoveModel(by, in.Name) })
	command(a, "PUT /default-model", "Choose the default model", func(by string, in *body[defaultModel]) error {
		return a.SetDefaultModel(by, in.Body.Model)
	})
	route(a, "GET /model-catalog", "List suggested models", func(string, *none) (modelCatalog, error) {
		return modelCatalog{a.ModelCatalog()}, nil
	})
	route(a, "GET /pulls", "List pulls", func(string, *none) (pullList, error) { return pullList{a.ModelPulls()}, nil })
	route(a, "POST /pulls", "Pull a model", func(by string, in *body[newPull]) (deploy.PullJob, error) {
		return a.PullModel(by, in.Body.Source, in.Body.Engine)
	})

	// These two may ask the hub, for as long as their caller waits.
	huma.Register(a.huma, operation("POST /model-previews", "Preview a deployment"), func(ctx context.Context, in *body[engine.Spec]) (*body[admin.ModelPreview], error) {
		preview, err := a.PreviewModel(ctx, in.Body)
		return &body[admin.ModelPreview]{preview}, a.explain(err)
	})
	op := operation("POST /models", "Deploy or replace a model")
	op.DefaultStatus = http.StatusAccepted
	huma.Register(a.huma, op, func(ctx context.Context, in *body[engine.Spec]) (*body[admin.ModelDetail], error) {
		model, err := a.DeployModel(ctx, actor(ctx), in.Body)
		return &body[admin.ModelDetail]{model}, a.explain(err)
	})
}

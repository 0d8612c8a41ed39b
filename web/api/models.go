package api

import (
	"net/http"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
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
	a.dependents("/models", admin.HostedModel)
	route(a, operation{"GET /models", "list-hosted-models", http.StatusOK, admin.View, "List hosted models"},
		func(c call, _ *none) (admin.ModelList, error) {
			return a.service.ListModels(c.who)
		})
	revised(a, operation{"GET /models/{name}", "get-hosted-model", http.StatusOK, admin.View, "Get a hosted model"},
		func(c call, in *named) (setting.Current[admin.ModelDetail], error) {
			model, err := a.service.ShowModel(c.who, in.Name)
			return at(model.Revision, model), err
		})
	route(a, operation{"GET /models/{name}/logs", "read-model-logs", http.StatusOK, admin.View, "Read a model's logs"},
		func(c call, in *logQuery) (engine.LogPage, error) {
			return a.service.ModelLogs(c.who, in.Name, in.After)
		})
	command(a, operation{"DELETE /models/{name}/failed-replacement", "dismiss-failed-replacement", http.StatusNoContent, admin.Change, "Dismiss a failed replacement"},
		func(c call, in *named) error {
			return a.service.DismissFailure(c.who, in.Name)
		})
	command(a, operation{"POST /models/{name}/restart", "restart-model", http.StatusNoContent, admin.Change, "Restart a model"},
		func(c call, in *named) error {
			return a.service.RestartModel(c.who, in.Name)
		})
	command(a, operation{"DELETE /models/{name}", "remove-model", http.StatusNoContent, admin.Change, "Remove a model"},
		func(c call, in *named) error {
			return a.service.RemoveModel(c.who, c.ifMatch, in.Name)
		}, takesIfMatch)
	command(a, operation{"PUT /default-model", "choose-default-model", http.StatusNoContent, admin.Change, "Choose the default model"},
		func(c call, in *body[defaultModel]) error {
			return a.service.SetDefaultModel(c.who, c.ifMatch, in.Body.Model)
		}, takesIfMatch)
	route(a, operation{"GET /model-catalog", "list-suggested-models", http.StatusOK, admin.View, "List suggested models"},
		func(c call, _ *none) (modelCatalog, error) {
			catalog, err := a.service.ModelCatalog(c.who)
			return modelCatalog{catalog}, err
		})
	route(a, operation{"GET /pulls", "list-pulls", http.StatusOK, admin.View, "List pulls"},
		func(c call, _ *none) (pullList, error) {
			pulls, err := a.service.ModelPulls(c.who)
			return pullList{pulls}, err
		})
	route(a, operation{"POST /pulls", "pull-model", http.StatusOK, admin.Change, "Pull a model"},
		func(c call, in *body[newPull]) (deploy.PullJob, error) {
			return a.service.PullModel(c.who, in.Body.Source, in.Body.Engine)
		})
	route(a, operation{"POST /model-previews", "preview-deployment", http.StatusOK, admin.Change, "Preview a deployment"},
		func(c call, in *body[engine.Spec]) (admin.ModelPreview, error) {
			return a.service.PreviewModel(c.ctx, c.who, in.Body)
		})
	route(a, operation{"POST /model-attachments", "test-and-attach-server", http.StatusOK, admin.Change, "Test a running server, and attach it only if it passes"},
		func(c call, in *body[engine.Spec]) (admin.ModelDetail, error) {
			return a.service.AttachModel(c.ctx, c.who, c.ifMatch, in.Body)
		}, takesIfMatch)
	route(a, operation{"POST /models", "deploy-or-replace-model", http.StatusAccepted, admin.Change, "Deploy or replace a model"},
		func(c call, in *body[engine.Spec]) (admin.ModelDetail, error) {
			return a.service.DeployModel(c.ctx, c.who, c.ifMatch, in.Body)
		}, takesIfMatch)
}

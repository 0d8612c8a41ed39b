package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/internal/admin/playground"
	"launchpad/internal/gateway"
)

func (a *api) playground() {
	longBody := func(op *huma.Operation) { op.MaxBodyBytes = playground.MaxBytes }
	route(a, operation{"GET /playground/models", "list-playground-models", http.StatusOK, admin.View, "List the Playground's models"},
		func(c call, _ *none) ([]string, error) {
			return a.service.PlaygroundModels(c.who)
		})
	route(a, operation{"POST /playground/preview", "preview-prompt", http.StatusOK, admin.Change, "Preview a prompt"},
		func(c call, in *body[playground.Conversation]) (gateway.Preview, error) {
			return a.service.PreviewPrompt(c.ctx, c.who, in.Body)
		}, longBody)
	route(a, operation{"POST /playground/proposals", "propose-shorter-prompt", http.StatusOK, admin.Change, "Propose a shorter prompt"},
		func(c call, in *body[playground.Brief]) (playground.Proposal, error) {
			return a.service.ProposePrompt(c.ctx, c.who, in.Body)
		}, longBody)
	stream(a, operation{"POST /playground/runs", "run-prompt", http.StatusOK, admin.Change, "Run a prompt"},
		func(c call, in *body[playground.Run]) (http.HandlerFunc, error) {
			run, err := a.service.PrepareRun(c.who, in.Body)
			return func(w http.ResponseWriter, _ *http.Request) { run(c.ctx, w) }, err
		}, longBody, func(op *huma.Operation) {
			op.Description = "The answer streams as OpenAI chat does, and so do the gateway's refusals. Its X-Request-Id header names its receipt."
		})
}

package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"launchpad/internal/admin"
	"launchpad/internal/admin/manifest"
	"launchpad/web/serve"
)

type settingsFile struct {
	admin.ApplyOptions
	RawBody []byte `contentType:"application/yaml"`
}

func (a *api) settings() {
	route(a, operation{"GET /settings", "get-settings", http.StatusOK, admin.View, "Get the box's settings, without their secrets"},
		func(c call, _ *none) (*manifest.Manifest, error) {
			return a.service.ExportSettings(c.who)
		})
	stream(a, operation{"GET /settings.yaml", "export-settings", http.StatusOK, admin.View, "Export the box's settings as YAML"},
		func(c call, _ *none) (http.HandlerFunc, error) {
			settings, err := a.service.ExportSettings(c.who)
			return func(w http.ResponseWriter, _ *http.Request) { serve.Settings(w, settings) }, err
		}, answersWithFile("application/yaml", "The file."))
	route(a, operation{"POST /settings/apply", "apply-settings", http.StatusOK, admin.Change, "Apply a file of settings, all or nothing"},
		func(c call, in *settingsFile) (admin.Applied, error) {
			return a.service.ApplySettings(c.ctx, c.who, in.RawBody, in.ApplyOptions)
		}, func(op *huma.Operation) {
			op.MaxBodyBytes = manifest.MaxBytes + 1
		})
}

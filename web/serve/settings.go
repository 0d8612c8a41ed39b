package serve

import (
	"net/http"

	"launchpad/internal/admin/manifest"
)

// Settings answers with a box's settings as a YAML file.
func Settings(w http.ResponseWriter, settings *manifest.Manifest) {
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Content-Disposition", `attachment; filename="launchpad-settings.yaml"`)
	_ = settings.Write(w) // This fails only when the caller has gone.
}

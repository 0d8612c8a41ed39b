package deploy

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/weights/hub"
	"launchpad/internal/base/problem"
)

// complete fills in what an administrator may leave out, and refuses what only the config file may set.
func (r *Registry) complete(ctx context.Context, spec engine.Spec) (engine.Spec, error) {
	for _, field := range []*string{&spec.Name, &spec.Engine, &spec.Source, &spec.URL, &spec.APIKey} {
		*field = strings.TrimSpace(*field)
	}
	spec.Engine = strings.ToLower(strings.ReplaceAll(spec.Engine, ".", "")) // People write "Llama.cpp".
	if spec.Engine == "" && spec.URL != "" {
		spec.Engine = driver.Attached
	}
	spec = FromCatalog(spec, r.deps.HasGPU(), r.deps.Fleet.GPUs())
	if m, ok := r.deps.Fleet.Model(spec.Name); ok {
		spec = spec.Unredacted(m.Spec())
	}
	if spec.Engine == "" {
		spec.Engine = driver.Choose(ctx, r.deps.StateDir, withOnlyToken(spec), r.deps.HasGPU())
	}

	if err := driver.ValidateUntrusted(spec); err != nil {
		return spec, err
	}
	_, onHub := hub.ParseRef(spec.Source)
	if !driver.Named(spec.Engine).External && !onHub && !filepath.IsAbs(spec.Source) {
		return spec, problem.Invalid("source", "%q is not in the catalog, a hub name such as org/model, or an absolute path", spec.Source)
	}
	return spec, nil
}

// withOnlyToken returns spec with no variable but HF_TOKEN, so that one which is not yet validated cannot choose the hub.
func withOnlyToken(spec engine.Spec) engine.Spec {
	spec.Env = slices.DeleteFunc(slices.Clone(spec.Env), func(entry string) bool { return !strings.HasPrefix(entry, "HF_TOKEN=") })
	return spec
}

package deploy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"launchpad/configs"
	"launchpad/engine"
	"launchpad/engine/weights/hub"
	"launchpad/internal/base/problem"
)

// CatalogEntry is a model that suits coding agents.
type CatalogEntry struct {
	Spec     engine.Spec `json:"spec" doc:"Ready to deploy."`
	MemoryGB uint64      `json:"memory_gb" doc:"An estimate, with the cache."`
	About    string      `json:"about"`
	Pulled   bool        `json:"pulled"`
}

// Catalog lists the models that are built in.
func (r *Registry) Catalog() (entries []CatalogEntry) {
	for _, m := range configs.Models() {
		spec := engine.CatalogSpec(m)
		_, pulled := engine.Weights{StateDir: r.deps.StateDir, Spec: spec}.Local()
		entries = append(entries, CatalogEntry{spec, m.MemoryGB, m.About, pulled})
	}
	return entries
}

// complete fills in what an administrator may leave out, and refuses what only the config file may set.
func (r *Registry) complete(ctx context.Context, spec engine.Spec) (engine.Spec, error) {
	for _, field := range []*string{&spec.Name, &spec.Engine, &spec.Source, &spec.URL, &spec.APIKey} {
		*field = strings.TrimSpace(*field)
	}
	if spec.Engine = strings.ToLower(strings.ReplaceAll(spec.Engine, ".", "")); spec.URL != "" {
		spec.Engine = cmp.Or(spec.Engine, engine.Attached)
	}
	usual := engine.LlamaCpp
	if ref, _ := hub.ParseRef(spec.Source); r.deps.HasGPU() && ref.Quant == "" && !strings.Contains(strings.ToLower(spec.Source), "gguf") {
		usual = engine.VLLM
	}
	if entry, ok := lookUp(cmp.Or(spec.Source, spec.Name), spec.Engine, usual); ok {
		spec.Engine, spec.Source = entry.Engine, entry.Source
		spec.ContextTokens, spec.MaxConcurrency = cmp.Or(spec.ContextTokens, entry.ContextTokens), cmp.Or(spec.MaxConcurrency, entry.MaxConcurrency)
	}
	guessed := spec.Engine == ""
	spec.Engine = cmp.Or(spec.Engine, usual)
	if m, ok := r.deps.Fleet.Model(spec.Name); ok {
		spec = spec.Unredacted(m.Spec())
	}
	if guessed && usual == engine.VLLM && (engine.Weights{StateDir: r.deps.StateDir, Spec: trusted(spec)}).OnlyGGUF(ctx) {
		spec.Engine = engine.LlamaCpp
	}
	if err := spec.ValidateUntrusted(); err != nil {
		return spec, err
	}
	if _, onHub := hub.ParseRef(spec.Source); spec.Engine != engine.Attached && !onHub && !strings.HasPrefix(spec.Source, "/") {
		return spec, problem.Invalid("source", "%q is not in the catalog, a hub name such as org/model, or an absolute path", spec.Source)
	}
	return spec, nil
}

// trusted is spec with no variable but its token, so that one not yet validated cannot choose the hub.
func trusted(spec engine.Spec) engine.Spec {
	spec.Env = slices.DeleteFunc(slices.Clone(spec.Env), func(entry string) bool { return !strings.HasPrefix(entry, "HF_TOKEN=") })
	return spec
}

// lookUp finds a catalog entry by name, for the engine that was asked for or else preferably the usual one.
func lookUp(name, asked, usual string) (engine.Spec, bool) {
	for _, wanted := range []string{cmp.Or(asked, usual), asked} {
		models := configs.Models()
		if i := slices.IndexFunc(models, func(m configs.Model) bool {
			return strings.EqualFold(m.Name, name) && m.Engine == cmp.Or(wanted, m.Engine)
		}); i >= 0 {
			return engine.CatalogSpec(models[i]), true
		}
	}
	return engine.Spec{}, false
}

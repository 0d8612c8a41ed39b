package deploy

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/configs"
	"launchpad/engine"
	"launchpad/engine/driver"
)

// CatalogEntry is a model that suits coding agents.
type CatalogEntry struct {
	Spec     engine.Spec `json:"spec" doc:"Ready to deploy."`
	MemoryGB uint64      `json:"memory_gb" doc:"An estimate, with the cache."`
	About    string      `json:"about"`
	Pulled   bool        `json:"pulled"`
}

// Catalog lists the models that are built in.
func (r *Registry) Catalog() []CatalogEntry {
	var entries []CatalogEntry
	for _, m := range configs.Models() {
		spec := driver.CatalogSpec(m)
		_, pulled := driver.Weights(r.deps.StateDir, spec).Local()
		entries = append(entries, CatalogEntry{Spec: spec, MemoryGB: m.MemoryGB, About: m.About, Pulled: pulled})
	}
	return entries
}

// lookUp finds a catalog entry by name. If an engine was asked for, the entry
// must be for it. Otherwise one for the usual engine is preferred.
func lookUp(name, asked, usual string) (engine.Spec, bool) {
	entries := slices.DeleteFunc(configs.Models(), func(m configs.Model) bool { return !strings.EqualFold(m.Name, name) })
	for _, m := range entries {
		if m.Engine == cmp.Or(asked, usual) {
			return driver.CatalogSpec(m), true
		}
	}
	if asked == "" && len(entries) > 0 {
		return driver.CatalogSpec(entries[0]), true
	}
	return engine.Spec{}, false
}

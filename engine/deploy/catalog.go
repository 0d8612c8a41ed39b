package deploy

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/configs"
	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/placement"
	"launchpad/gpu"
)

// CatalogEntry is a model that suits coding agents.
type CatalogEntry struct {
	Spec        engine.Spec `json:"spec" doc:"Ready to deploy on this box."`
	MemoryGB    uint64      `json:"memory_gb" doc:"An estimate for all its cards together, with the cache."`
	About       string      `json:"about"`
	Pulled      bool        `json:"pulled"`
	Fits        bool        `json:"fits" doc:"This box's GPUs would hold it, if nothing else ran on them."`
	Recommended bool        `json:"recommended" doc:"It is the strongest model that fits."`
}

// Catalog lists the models that are built in, the strongest first.
func (r *Registry) Catalog() []CatalogEntry {
	gpus := r.deps.Fleet.GPUs()
	var entries []CatalogEntry
	hasRecommended := false
	for _, m := range configs.Models() {
		entry := CatalogEntry{Spec: driver.CatalogSpec(m), MemoryGB: m.MemoryGB, About: m.About}
		entry.Spec.GPUs, entry.Fits = cardsFor(m, gpus)
		_, entry.Pulled = driver.Weights(r.deps.StateDir, entry.Spec).Local()
		entry.Recommended = entry.Fits && !m.Starter && !hasRecommended
		hasRecommended = hasRecommended || entry.Recommended
		entries = append(entries, entry)
	}
	return entries
}

// cardsFor returns the fewest cards that hold a model, or else the fewest that it
// could ever use. One card is returned as 0, which is how a Spec leaves the number out.
func cardsFor(m configs.Model, gpus gpu.Snapshot) (count int, fits bool) {
	counts := m.GPUs
	if len(counts) == 0 {
		counts = []int{1}
	}
	i := slices.IndexFunc(counts, func(count int) bool {
		return countSuitable(m, gpus, m.MemoryGB*1e9/uint64(count)) >= count
	})
	count = counts[max(i, 0)]
	if count == 1 {
		count = 0
	}
	return count, i >= 0
}

// countSuitable counts the cards and MIG slices that can run a model's kernels, and have so many bytes.
func countSuitable(m configs.Model, gpus gpu.Snapshot, bytes uint64) int {
	count := 0
	for _, card := range gpus.Devices {
		if card.ComputeCapability != nil && !m.RunsOn(*card.ComputeCapability) {
			continue
		}
		for _, device := range placement.Devices(gpu.Snapshot{Devices: []gpu.Device{card}}) {
			if device.MemoryTotalBytes != nil && *device.MemoryTotalBytes >= bytes {
				count++
			}
		}
	}
	return count
}

// FromCatalog fills in a Spec whose source, or else whose name, is in the catalog, for
// a box with these GPUs. What the Spec sets itself stands. Any other Spec is returned as it is.
func FromCatalog(spec engine.Spec, hasGPU bool, gpus gpu.Snapshot) engine.Spec {
	m, ok := lookUp(cmp.Or(spec.Source, spec.Name), spec.Engine, driver.DefaultFor(spec.Source, hasGPU))
	if !ok {
		return spec
	}
	if !driver.ChoosesCards(spec) {
		spec.GPUs, _ = cardsFor(m, gpus)
	}
	entry := driver.CatalogSpec(m)
	spec.Engine = entry.Engine
	spec.Source = entry.Source
	spec.Args = slices.Concat(entry.Args, spec.Args) // Of two equal flags, an engine takes the later.
	spec.ContextTokens = cmp.Or(spec.ContextTokens, entry.ContextTokens)
	spec.MaxConcurrency = cmp.Or(spec.MaxConcurrency, entry.MaxConcurrency)
	return spec
}

// lookUp finds a catalog entry by name. If an engine was asked for, the entry
// must be for it. Otherwise one for the usual engine is preferred.
func lookUp(name, asked, usual string) (configs.Model, bool) {
	entries := slices.DeleteFunc(configs.Models(), func(m configs.Model) bool { return !strings.EqualFold(m.Name, name) })
	for _, m := range entries {
		if m.Engine == cmp.Or(asked, usual) {
			return m, true
		}
	}
	if asked == "" && len(entries) > 0 {
		return entries[0], true
	}
	return configs.Model{}, false
}

// Package configs holds the files that are built into the binary.
package configs

import (
	_ "embed"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed models.yaml
var modelsYAML []byte

// Model is an entry of the model catalog.
type Model struct {
	Name           string   `yaml:"name" json:"name"`
	Engine         string   `yaml:"engine" json:"engine"`
	Source         string   `yaml:"source" json:"source"`
	Args           []string `yaml:"args" json:"args,omitempty"`
	ContextTokens  int64    `yaml:"context_tokens" json:"context_tokens"`
	MaxConcurrency int      `yaml:"max_concurrency" json:"max_concurrency,omitempty"`
	MemoryGB       uint64   `yaml:"memory_gb" json:"memory_gb"`
	// GPUs lists the numbers of cards that the model can be split over, the least first. If it is empty, it takes one.
	GPUs []int `yaml:"gpus" json:"gpus,omitempty"`
	// ComputeCapability holds the oldest generation of GPU that it runs on, and then perhaps the newest.
	ComputeCapability []float64 `yaml:"compute_capability" json:"compute_capability,omitempty"`
	// Starter marks a model to run when none is configured.
	Starter bool   `yaml:"starter" json:"starter"`
	About   string `yaml:"about" json:"about"`
}

// RunsOn reports whether the model's kernels run on a generation of GPU.
func (m Model) RunsOn(capability float64) bool {
	bounds := m.ComputeCapability
	isTooOld := len(bounds) > 0 && capability < bounds[0]
	isTooNew := len(bounds) > 1 && capability > bounds[1]
	return !isTooOld && !isTooNew
}

type modelCatalog struct {
	Models []Model
}

var loadModels = sync.OnceValue(func() (c modelCatalog) {
	if err := yaml.Unmarshal(modelsYAML, &c); err != nil {
		panic("configs/models.yaml: " + err.Error())
	}
	return c
})

// Models lists the catalog. The models, and then the starters, are in order of preference.
func Models() []Model { return slices.Clone(loadModels().Models) }

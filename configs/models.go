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
	Name           string `yaml:"name" json:"name"`
	Engine         string `yaml:"engine" json:"engine"`
	Source         string `yaml:"source" json:"source"`
	ContextTokens  int64  `yaml:"context_tokens" json:"context_tokens"`
	MaxConcurrency int    `yaml:"max_concurrency" json:"max_concurrency,omitempty"`
	MemoryGB       uint64 `yaml:"memory_gb" json:"memory_gb"`
	// Starter marks a model to run when none is configured.
	Starter bool   `yaml:"starter" json:"starter"`
	About   string `yaml:"about" json:"about"`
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

// Models lists the catalog. Starters are in order of preference.
func Models() []Model { return slices.Clone(loadModels().Models) }

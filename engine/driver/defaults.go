package driver

import (
	"context"
	"slices"
	"strings"

	"launchpad/configs"
	"launchpad/engine/spec"
	"launchpad/engine/weights/hub"
)

// These are the engines for a model that names none.
const (
	// DefaultOnGPU needs a GPU and safetensors weights.
	DefaultOnGPU = VLLM
	// DefaultAnywhere runs on any machine, from GGUF weights.
	DefaultAnywhere = LlamaCpp
)

// DefaultFor returns the engine for a source, as far as its name tells.
func DefaultFor(source string, hasGPU bool) string {
	ref, _ := hub.ParseRef(source)
	looksLikeGGUF := ref.Quant != "" || strings.Contains(strings.ToLower(source), "gguf")
	if hasGPU && !looksLikeGGUF {
		return DefaultOnGPU
	}
	return DefaultAnywhere
}

// Choose returns the engine for a Spec that names none. Unlike DefaultFor, it
// looks at which files the source has, and may ask the hub.
func Choose(ctx context.Context, stateDir string, s spec.Spec, hasGPU bool) string {
	s.Engine = DefaultFor(s.Source, hasGPU)
	if s.Engine == DefaultOnGPU && Weights(stateDir, s).OnlyGGUF(ctx) {
		return DefaultAnywhere
	}
	return s.Engine
}

// CatalogSpec returns the settings that run an entry of the catalog.
func CatalogSpec(m configs.Model) spec.Spec {
	s := spec.Spec{Name: m.Name, Engine: m.Engine, Source: m.Source, Args: slices.Clone(m.Args), MaxConcurrency: m.MaxConcurrency}
	if Named(m.Engine).needsWindow {
		s.ContextTokens = m.ContextTokens
	}
	return s
}

// ChoosesCards reports whether a Spec says over how many cards its engine is spread.
func ChoosesCards(s spec.Spec) bool { return s.GPUs != 0 || parallelism(s) > 1 }

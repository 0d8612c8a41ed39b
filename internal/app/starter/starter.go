// Package starter gets a machine with no configured model ready to serve one.
package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"launchpad/configs"
	"launchpad/engine"
	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/install"
	"launchpad/gpu"
)

// Prepare finds or installs an engine, pulls a small model for it, and returns
// the Spec that runs the two. Once it has succeeded it needs no network, and
// writes nothing to progress.
func Prepare(ctx context.Context, stateDir string, progress io.Writer) (engine.Spec, error) {
	return prepare(ctx, stateDir, progress, gpu.NewMonitor(gpu.Options{}).Once)
}

func prepare(ctx context.Context, stateDir string, progress io.Writer, readGPUs func(context.Context) gpu.Snapshot) (engine.Spec, error) {
	var choices []configs.Model
	if _, err := install.VLLM.Find(stateDir); err == nil {
		if gpus := readGPUs(ctx).Devices; len(gpus) > 0 && gpus[0].MemoryTotalBytes != nil {
			choices = slices.DeleteFunc(starters(engine.VLLM), func(m configs.Model) bool { return m.MemoryGB*1e9 > *gpus[0].MemoryTotalBytes })
		}
	}
	if len(choices) == 0 {
		choices = starters(engine.LlamaCpp)
		if _, err := install.LlamaCpp.Find(stateDir); err != nil {
			if _, err := install.LlamaCpp.Install(ctx, stateDir, progress); err != nil {
				return engine.Spec{}, err
			}
		}
	}
	for _, m := range choices {
		if _, ok := (engine.Weights{StateDir: stateDir, Spec: engine.CatalogSpec(m)}).Local(); ok {
			return engine.CatalogSpec(m), nil
		}
	}
	return pullFirst(ctx, stateDir, choices, progress)
}

// pullFirst moves on only when the hub refuses a model. Any other failure may
// pass, and should not leave the machine with a lesser model for good.
func pullFirst(ctx context.Context, stateDir string, choices []configs.Model, progress io.Writer) (_ engine.Spec, err error) {
	for _, m := range choices {
		if err != nil {
			fmt.Fprintf(progress, "Trying another model, because %v\n", err)
		}
		fmt.Fprintf(progress, "Pulling %s. %s\n", m.Source, m.About)
		bar := NewBar(progress)
		_, err = engine.Weights{StateDir: stateDir, Spec: engine.CatalogSpec(m), Progress: bar.Set, Notes: progress}.Fetch(ctx)
		bar.End()
		if err == nil {
			return engine.CatalogSpec(m), nil
		}
		if !errors.Is(err, hub.ErrRefused) {
			break
		}
	}
	return engine.Spec{}, fmt.Errorf("%w\nRun again to resume, or name a local model under models in a config file", err)
}

func starters(engineName string) []configs.Model {
	return slices.DeleteFunc(configs.Models(), func(m configs.Model) bool { return !m.Starter || m.Engine != engineName })
}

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
	"launchpad/engine/driver"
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
	choices := gpuStarters(ctx, stateDir, readGPUs)
	if len(choices) == 0 {
		choices = starters(driver.DefaultAnywhere)
		if err := ensureInstalled(ctx, driver.DefaultAnywhere, stateDir, progress, readGPUs); err != nil {
			return engine.Spec{}, err
		}
	}
	for _, m := range choices {
		spec := driver.CatalogSpec(m)
		if _, ok := driver.Weights(stateDir, spec).Local(); ok {
			return spec, nil
		}
	}
	return pullFirst(ctx, stateDir, choices, progress)
}

// gpuStarters lists the starter models that fit on the first GPU. There are none
// unless their engine is here already, because it is too large to install unasked.
func gpuStarters(ctx context.Context, stateDir string, readGPUs func(context.Context) gpu.Snapshot) []configs.Model {
	if _, err := driver.Named(driver.DefaultOnGPU).Package.Find(stateDir); err != nil {
		return nil
	}
	gpus := readGPUs(ctx).Devices
	if len(gpus) == 0 || gpus[0].MemoryTotalBytes == nil {
		return nil
	}
	return slices.DeleteFunc(starters(driver.DefaultOnGPU), func(m configs.Model) bool { return m.MemoryGB*1e9 > *gpus[0].MemoryTotalBytes })
}

func ensureInstalled(ctx context.Context, engineName, stateDir string, progress io.Writer, readGPUs func(context.Context) gpu.Snapshot) error {
	program := driver.Named(engineName).Package
	if _, err := program.Find(stateDir); err == nil {
		return nil
	}
	hasGPU := install.Machine{GPUs: readGPUs(ctx)}.HasNVIDIACard()
	_, err := program.InstallFor(ctx, hasGPU, stateDir, progress)
	return err
}

// pullFirst pulls the first of the choices that the hub does not refuse. It stops
// at any other failure, which may pass, and should not leave the machine with a
// lesser model for good.
func pullFirst(ctx context.Context, stateDir string, choices []configs.Model, progress io.Writer) (engine.Spec, error) {
	var err error
	for _, m := range choices {
		if err != nil {
			fmt.Fprintf(progress, "Trying another model, because %v\n", err)
		}
		err = pull(ctx, stateDir, m, progress)
		if err == nil {
			return driver.CatalogSpec(m), nil
		}
		if !errors.Is(err, hub.ErrRefused) {
			break
		}
	}
	return engine.Spec{}, fmt.Errorf("%w\nRun again to resume, or name a local model under models in a config file", err)
}

func pull(ctx context.Context, stateDir string, m configs.Model, progress io.Writer) error {
	fmt.Fprintf(progress, "Pulling %s. %s\n", m.Source, m.About)
	bar := NewBar(progress)
	defer bar.End()
	source := driver.Weights(stateDir, driver.CatalogSpec(m))
	source.Progress = bar.Set
	source.Notes = progress
	_, err := source.Fetch(ctx)
	return err
}

func starters(engineName string) []configs.Model {
	return slices.DeleteFunc(configs.Models(), func(m configs.Model) bool { return !m.Starter || m.Engine != engineName })
}

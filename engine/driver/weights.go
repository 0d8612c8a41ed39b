package driver

import (
	"context"

	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/engine/weights"
)

// Weights returns a model's weights, in the format of its engine. The engine must have a Package.
func Weights(stateDir string, s spec.Spec) weights.Source {
	return weights.Source{StateDir: stateDir, Name: s.Source, Format: Named(s.Engine).weightFormat, LookupEnv: s.LookupEnv}
}

// WeightsArgument returns what to give the engine as its weights. It reports
// false if they must be fetched first. A driver with no Package needs none.
func (d *Driver) WeightsArgument(stateDir string, s spec.Spec) (string, bool) {
	if d.Package == nil {
		return "", true
	}
	source := Weights(stateDir, s)
	if path, ok := source.Local(); ok {
		return path, true
	}
	if ref, onHub := source.HubRef(); onHub && d.downloadsWeights {
		return ref.String(), true // They may be in the engine's own cache.
	}
	return "", false
}

// Footprint measures the weights that are on disk. It is zero if they are not.
func (d *Driver) Footprint(stateDir string, s spec.Spec) placement.Footprint {
	if d.Package == nil {
		return placement.Footprint{}
	}
	path, ok := Weights(stateDir, s).Local()
	if !ok {
		return placement.Footprint{}
	}
	return d.footprint(s, path)
}

// Estimate is Footprint, or a guess from the hub's listing. It also returns the bytes that are still to download.
func (d *Driver) Estimate(ctx context.Context, stateDir string, s spec.Spec) (placement.Footprint, int64, error) {
	if d.Package == nil {
		return placement.Footprint{}, 0, nil
	}
	source := Weights(stateDir, s)
	if path, ok := source.Local(); ok {
		return d.footprint(s, path), 0, nil
	}
	download, err := source.DownloadBytes(ctx)
	return placement.RoughFootprint(uint64(download)), download, err
}

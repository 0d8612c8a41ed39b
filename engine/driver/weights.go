package driver

import (
	"cmp"
	"context"

	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/engine/weights"
	"launchpad/engine/weights/hub"
)

// Weights returns a model's weights, in the format of its engine. The engine must have a Package.
func Weights(stateDir string, s spec.Spec) weights.Source {
	return weights.Source{StateDir: stateDir, Name: s.Source, Format: Named(s.Engine).weightFormat, Options: hubOptions(s), LookupEnv: s.LookupEnv}
}

// hubOptions says which of a repository's files the engine would load, if it had them all.
func hubOptions(s spec.Spec) hub.Options {
	loadFormat := cmp.Or(s.FlagValue("--load-format"), "auto")
	prefersOwnFormat := s.Engine == VLLM && loadFormat == "auto" && s.FlagValue("--config-format") != "hf"
	return hub.Options{
		PreferConsolidated: prefersOwnFormat || loadFormat == "mistral",
		RemoteCode:         s.HasFlag("--trust-remote-code"),
	}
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

// Estimate is Footprint for weights that may still be on the hub, which it then
// asks. It also returns the bytes that are still to download. It fails if the source holds no weights.
func (d *Driver) Estimate(ctx context.Context, stateDir string, s spec.Spec) (placement.Footprint, int64, error) {
	if d.Package == nil {
		return placement.Footprint{}, 0, nil
	}
	source := Weights(stateDir, s)
	if err := source.CheckPath(); err != nil {
		return placement.Footprint{}, 0, err
	}
	if path, ok := source.Local(); ok {
		return d.footprint(s, path), 0, nil
	}
	size, err := source.SizeOnHub(ctx)
	if err != nil || size.Weights == 0 {
		return placement.Footprint{}, size.Download, err
	}
	if d.weightFormat == hub.GGUF {
		// Without a header, as for a model that is yet to be converted, the size alone gives a rough figure.
		if header, _ := source.GGUFOnHub(ctx); header != nil {
			return footprintFromHeader(s, header, size.Weights), size.Download, nil
		}
		return placement.RoughFootprint(size.Weights), size.Download, nil
	}
	// A gated model is listed for anyone, so this is where a missing token shows.
	dir, err := source.Metadata(ctx)
	if err != nil {
		return placement.RoughFootprint(size.Weights), size.Download, err
	}
	return pythonFootprint(s, size.Weights, dir), size.Download, nil
}

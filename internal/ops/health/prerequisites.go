package health

import (
	"context"
	"slices"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/weights/install"
)

// checkPrerequisites finds what would stop vLLM or SGLang only after a long download or load.
// It runs Python, so it is for the doctor alone.
func checkPrerequisites(ctx context.Context, box Box) []result {
	machine := install.Machine{StateDir: box.Config.StateDir, GPUs: box.GPUs}
	var results []result
	for _, spec := range enginesToCheck(box) {
		d := driver.Named(spec.Engine)
		program, _ := d.FindProgram(machine.StateDir, spec)
		lacks := d.Package.Lacks(ctx, machine, program)
		if len(lacks) == 0 {
			results = append(results, passed(d.Title, "has what it needs of this machine")...)
		}
		for _, lack := range lacks {
			found := result{grade: Warn, subject: d.Title, text: "needs " + lack.Need, fix: lack.Fix}
			isMeantToRun := spec.Name != "" || program != ""
			if lack.Impact > install.Degrades && isMeantToRun && !isServing(box, spec.Engine) {
				found.grade = Fail
			}
			results = append(results, found)
		}
	}
	return results
}

// enginesToCheck returns one Spec for each Python engine that a model uses. On a
// GPU box with no model yet, it returns one without a name for the engine that a first model would get.
func enginesToCheck(box Box) []engine.Spec {
	specs := slices.Clone(box.Config.Models)
	if box.Daemon != nil {
		for _, model := range box.Daemon.Models {
			specs = append(specs, engine.Spec{Name: model.Name, Engine: model.Engine})
		}
	}
	if len(specs) == 0 && len(box.GPUs.Devices) > 0 {
		return []engine.Spec{{Engine: driver.DefaultOnGPU}}
	}
	var distinct []engine.Spec
	for _, spec := range specs {
		program := driver.Named(spec.Engine).Package
		isListed := slices.ContainsFunc(distinct, func(other engine.Spec) bool { return other.Engine == spec.Engine })
		if program != nil && program.IsPython() && !isListed {
			distinct = append(distinct, spec)
		}
	}
	return distinct
}

// isServing reports whether an engine is up, which shows that nothing it lacks stops it.
func isServing(box Box, engineName string) bool {
	return box.Daemon != nil && slices.ContainsFunc(box.Daemon.Models, func(model engine.Status) bool {
		return model.Engine == engineName && model.State == engine.StateReady
	})
}

package bundle

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"launchpad/engine/driver"
	"launchpad/engine/spec"
	"launchpad/engine/weights/install"
)

// Order says what to put in a bundle.
type Order struct {
	// StateDir keeps what is downloaded, so that a second bundle need not fetch it again.
	StateDir string
	// Models must have sources on the hub. Each is listed under its Name.
	Models []spec.Spec
	// Engines names drivers that have a Package.
	Engines []string
	// Python is the box's version, such as 3.12, or "" for this machine's own.
	Python string
	// ForCPU says that the box has no NVIDIA GPU.
	ForCPU      bool
	SkipKernels bool
}

// Create fetches what the order names, and writes the bundle to out.
func Create(ctx context.Context, out io.Writer, order Order, report Report) (Manifest, error) {
	for _, model := range order.Models {
		if _, onHub := driver.Weights(order.StateDir, model).HubRef(); !onHub {
			return Manifest{}, fmt.Errorf("%q is not in the catalog, or a hub name such as org/model; copy weights of your own to the box as they are", model.Source)
		}
	}
	scratch, cleanUp, err := openScratch(ctx, order.StateDir)
	if err != nil {
		return Manifest{}, err
	}
	defer cleanUp()

	contents := packingList{manifest: Manifest{Format: format, Arch: runtime.GOARCH}, sources: map[string]string{}}
	for _, model := range order.Models {
		if err := contents.addModel(ctx, order.StateDir, model, report); err != nil {
			return Manifest{}, err
		}
	}
	for _, name := range order.Engines {
		if err := contents.addEngine(ctx, order, name, scratch, report); err != nil {
			return Manifest{}, err
		}
	}
	return contents.manifest, contents.write(ctx, out, report.Step("Writing the bundle"))
}

func (l *packingList) addModel(ctx context.Context, stateDir string, model spec.Spec, report Report) error {
	source := driver.Weights(stateDir, model)
	source.Progress = report.Step("Pulling " + model.Source)
	source.Notes = report.Notes
	if _, err := source.Fetch(ctx); err != nil {
		return err
	}
	for _, file := range source.Files() {
		name, err := filepath.Rel(stateDir, file)
		if err != nil {
			return err
		}
		if err := l.add(path.Join(stateFolder, name), file); err != nil {
			return err
		}
	}
	l.manifest.Models = append(l.manifest.Models, Model{Name: model.Name, Source: model.Source, Engine: model.Engine})
	return nil
}

func (l *packingList) addEngine(ctx context.Context, order Order, name, scratch string, report Report) error {
	program := driver.Named(name).Package
	engine := Engine{Name: name}
	var folder string
	if program.IsPython() {
		fmt.Fprintf(report.Notes, "Fetching %s and all that it depends on\n", program.Version())
		wanted := install.Wheels{Dir: filepath.Join(scratch, name), Python: order.Python}
		wheels, err := program.SaveWheels(ctx, wanted, !order.SkipKernels, report.Notes)
		if err != nil {
			return fmt.Errorf("bundle %s: %w", name, err)
		}
		folder = wheels.Dir
		engine.Python = wheels.Python
	} else {
		// A box with no network cannot put a CPU build right later, so there is no falling back to one.
		program = program.BuildFor(!order.ForCPU)
		if _, err := program.Install(ctx, order.StateDir, report.Notes); err != nil {
			return err
		}
		folder = program.Folder(order.StateDir)
	}
	engine.Version = program.Version()
	l.manifest.Engines = append(l.manifest.Engines, engine)
	return filepath.WalkDir(folder, func(file string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return l.add(path.Join(enginesFolder, name, file[len(folder):]), file)
	})
}

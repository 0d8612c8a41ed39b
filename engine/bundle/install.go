package bundle

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"launchpad/engine/driver"
	"launchpad/engine/weights/download"
	"launchpad/engine/weights/install"
)

// Install puts a bundle's engines and weights where Launchpad finds them, without
// the network. It changes nothing until it has read the whole bundle and found it sound.
func Install(ctx context.Context, in io.Reader, stateDir string, report Report) (Manifest, error) {
	archive := tar.NewReader(in)
	manifest, err := readManifest(archive)
	if err != nil {
		return manifest, err
	}
	for _, engine := range manifest.Engines {
		if err := checkEngine(ctx, manifest, engine); err != nil {
			return manifest, err
		}
	}
	scratch, cleanUp, err := openScratch(ctx, stateDir)
	if err != nil {
		return manifest, err
	}
	defer cleanUp()
	if err := download.CheckSpace(scratch, manifest.Bytes); err != nil {
		return manifest, err
	}
	if err := unpack(ctx, archive, scratch, &counter{total: manifest.Bytes, progress: report.Step("Unpacking the bundle")}); err != nil {
		return manifest, err
	}

	for _, engine := range manifest.Engines {
		if err := installEngine(ctx, engine, filepath.Join(scratch, enginesFolder, engine.Name), stateDir, report.Notes); err != nil {
			return manifest, err
		}
	}
	return manifest, moveFiles(filepath.Join(scratch, stateFolder), stateDir)
}

// packageOf returns the build that an engine of a bundle is, or nil if this Launchpad has none such.
func packageOf(engine Engine) *install.Package {
	program := driver.Named(engine.Name).Package
	if program == nil {
		return nil
	}
	for _, hasGPU := range []bool{true, false} {
		if build := program.BuildFor(hasGPU); build.Version() == engine.Version {
			return build
		}
	}
	return nil
}

// checkEngine finds what would stop an engine's installation, before the long copy.
func checkEngine(ctx context.Context, manifest Manifest, engine Engine) error {
	program := packageOf(engine)
	switch {
	case program == nil:
		return fmt.Errorf("this Launchpad does not run its engine %.100q; use the same version on both machines", engine.Version)
	case manifest.Arch != runtime.GOARCH:
		return fmt.Errorf("its engine is for %.20s, and this machine is %s", manifest.Arch, runtime.GOARCH)
	case !program.IsPython():
		return nil
	}
	if err := (install.Wheels{Python: engine.Python}).CheckPython(ctx); err != nil {
		return fmt.Errorf("%w; or make the bundle again, with --python and this machine's version", err)
	}
	return nil
}

func installEngine(ctx context.Context, engine Engine, folder, stateDir string, notes io.Writer) error {
	program := packageOf(engine)
	if program.IsPython() {
		_, err := program.InstallWheels(ctx, install.Wheels{Dir: folder, Python: engine.Python}, stateDir, notes)
		return err
	}
	_, err := program.InstallFolder(ctx, folder, stateDir, notes)
	return err
}

// moveFiles moves every file under one folder to the same place under another. If it
// stops halfway, no model counts as pulled, because a receipt counts only with all its files.
func moveFiles(from, to string) error {
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		return nil // The bundle has no weights.
	}
	return filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(to, file[len(from):])
		if entry.IsDir() {
			return os.MkdirAll(target, 0o750)
		}
		return os.Rename(file, target)
	})
}

// openScratch returns an empty folder on the disk of the weights, which nobody else uses until cleanUp.
func openScratch(ctx context.Context, stateDir string) (dir string, cleanUp func(), err error) {
	dir, err = filepath.Abs(filepath.Join(stateDir, "bundle"))
	if err != nil {
		return "", nil, err
	}
	unlock, err := download.Lock(ctx, dir)
	if err != nil {
		return "", nil, err
	}
	cleanUp = func() {
		_ = os.RemoveAll(dir)
		unlock()
	}
	// A run that was killed may have left its files.
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o750)); err != nil {
		cleanUp()
		return "", nil, err
	}
	return dir, cleanUp, nil
}

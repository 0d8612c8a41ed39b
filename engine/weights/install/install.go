// Package install finds engines, says what they need of the machine, and installs
// pinned ones under the state directory. It also converts safetensors weights for llama.cpp.
package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"launchpad/engine/weights/download"
)

// A Package is something that can be installed.
type Package struct {
	// engine is the name that "launchpad engine install" knows it by.
	engine string
	// dir is the package's folder under tools/.
	dir     string
	program string
	// requirement is what pip is asked for, if the package is a Python engine.
	requirement string
	// methods are tried in order.
	methods []method
	// check holds the arguments with which a sound installation exits 0. They go
	// to checkProgram, which is beside the program, or else to the program itself.
	check        []string
	checkProgram string
	// advice says what to do when no method works.
	advice string
	// gpuBuild, if set, is the package to prefer on a machine with an NVIDIA GPU.
	gpuBuild *Package
}

// A method puts a package's program somewhere in the job's folder, and returns its path.
type method struct {
	name    string
	install func(ctx context.Context, j job) (string, error)
}

// marker names the file that is written last, and holds the program's path within the folder.
// Conda and Python environments cannot be built elsewhere and renamed.
const marker = ".installed"

// Program is the name of the package's executable.
func (p Package) Program() string { return p.program }

// IsPython reports whether the package is installed from Python wheels.
func (p Package) IsPython() bool { return p.requirement != "" }

// Version names the pinned build.
func (p Package) Version() string { return p.dir }

// BuildFor returns the package's build for a machine with or without an NVIDIA GPU.
func (p Package) BuildFor(hasGPU bool) *Package {
	if hasGPU && p.gpuBuild != nil {
		return p.gpuBuild
	}
	return &p
}

// Folder is where Install puts the program and all that it needs.
func (p Package) Folder(stateDir string) string { return filepath.Join(stateDir, "tools", p.dir) }

// Find returns the package's program, from PATH or else from an earlier Install.
func (p Package) Find(stateDir string) (string, error) {
	if path, err := exec.LookPath(p.program); err == nil {
		return path, nil
	}
	if path, ok := p.Installed(stateDir); ok {
		return path, nil
	}
	return "", fmt.Errorf(`%s was not found; run "launchpad engine install %s", or %s, or set binary`, p.program, p.engine, p.advice)
}

// Installed returns the program of an earlier Install.
func (p Package) Installed(stateDir string) (string, bool) {
	if p.gpuBuild != nil {
		if path, ok := p.gpuBuild.installedHere(stateDir); ok {
			return path, true
		}
	}
	return p.installedHere(stateDir)
}

func (p Package) installedHere(stateDir string) (string, bool) {
	name, err := os.ReadFile(filepath.Join(p.Folder(stateDir), marker))
	if err != nil {
		return "", false
	}
	path, err := exec.LookPath(filepath.Join(p.Folder(stateDir), string(name)))
	return path, err == nil
}

// InstallFor is Install for a machine that may have an NVIDIA GPU. If the build
// for that cannot be had, it says so and installs the plain one. The next call tries again.
func (p Package) InstallFor(ctx context.Context, hasGPU bool, stateDir string, notes io.Writer) (string, error) {
	if hasGPU && p.gpuBuild != nil {
		path, err := p.gpuBuild.Install(ctx, stateDir, notes)
		if err == nil || ctx.Err() != nil {
			return path, err
		}
		fmt.Fprintf(notes, "Warning: %s for CUDA could not be installed, so it may run on the CPU alone. Install the engine again to retry.\n", p.dir)
	}
	return p.Install(ctx, stateDir, notes)
}

// Install puts the pinned version under stateDir, unless it is there, and
// returns its program. It tells notes what it is doing.
func (p Package) Install(ctx context.Context, stateDir string, notes io.Writer) (string, error) {
	dir, err := filepath.Abs(p.Folder(stateDir))
	if err != nil {
		return "", err
	}
	unlock, err := download.Lock(ctx, dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	if path, ok := p.installedHere(stateDir); ok {
		return path, nil
	}
	var failures []error
	for _, m := range p.methods {
		fmt.Fprintf(notes, "Installing %s from %s into %s\n", p.dir, m.name, dir)
		path, err := p.installBy(ctx, m, job{dir: dir, program: p.program, notes: notes})
		if err == nil {
			return path, nil
		}
		_ = os.RemoveAll(dir)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		fmt.Fprintf(notes, "That did not work: %v\n", err)
		failures = append(failures, fmt.Errorf("from %s: %w", m.name, err))
	}
	return "", fmt.Errorf("cannot install %s %w\nIf that cannot be mended, %s", p.dir, errors.Join(failures...), p.advice)
}

func (p Package) installBy(ctx context.Context, m method, j job) (string, error) {
	if err := os.RemoveAll(j.dir); err != nil {
		return "", err
	}
	path, err := m.install(ctx, j)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(path); err != nil {
		return "", err
	}
	checker := path
	if p.checkProgram != "" {
		checker = filepath.Join(filepath.Dir(path), p.checkProgram)
	}
	if err := run(ctx, checker, p.check...); err != nil {
		return "", err
	}
	return path, renameio.WriteFile(filepath.Join(j.dir, marker), []byte(strings.TrimPrefix(path, j.dir)), 0o644)
}

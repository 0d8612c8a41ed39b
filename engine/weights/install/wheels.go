package install

// This file installs an engine on a machine with no network, from the wheels or the folder that another machine saved.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	kernelIndex = "https://flashinfer.ai/whl"
	// kernelCUDA is FlashInfer's name for the CUDA of the pinned wheels.
	kernelCUDA = "cu130"
)

// Wheels is a folder of wheels that suit one version of Python.
type Wheels struct {
	Dir string
	// Python is a version such as 3.12. SaveWheels chooses one if it is "".
	Python string
}

// pythonOf finds an interpreter of a version, or the best one for "".
func pythonOf(ctx context.Context, version string) (python, error) {
	tools := findPythonTools(ctx)
	found := tools.best()
	if version != "" {
		found = tools.first(func(p python) bool { return p.version() == version && p.HasVenv })
	}
	if found.suitsEngines() && found.HasVenv {
		return found, nil
	}
	minor, _ := strconv.Atoi(strings.TrimPrefix(version, "3."))
	if asked := (python{Minor: minor}); !asked.suitsEngines() {
		return python{}, fmt.Errorf("this needs Python 3.%d to 3.%d, with its venv module", oldestMinor, newestMinor)
	}
	return python{}, fmt.Errorf("this needs Python %s, with its venv module (apt install python%[1]s-venv python%[1]s-dev)", version)
}

// CheckPython fails unless this machine can install the wheels.
func (w Wheels) CheckPython(ctx context.Context) error {
	_, err := pythonOf(ctx, w.Python)
	return err
}

// SaveWheels fetches the engine and all that it depends on, and returns w with its Python filled in.
func (p Package) SaveWheels(ctx context.Context, w Wheels, withKernels bool, notes io.Writer) (Wheels, error) {
	base, err := pythonOf(ctx, w.Python)
	if err != nil {
		return w, err
	}
	w.Python = base.version()
	j := job{dir: w.Dir + ".venv", notes: notes}
	defer os.RemoveAll(j.dir)
	if err := j.run(ctx, base.Path, "-m", "venv", j.dir); err != nil {
		return w, err
	}
	// Unlike "pip download", this also builds the few packages that are published only as source.
	save := func(args ...string) error {
		command := []string{"-m", "pip", "wheel", "--disable-pip-version-check", "--progress-bar", "off", "--wheel-dir", w.Dir}
		return j.run(ctx, filepath.Join(j.dir, "bin", "python"), append(command, args...)...)
	}
	if err := save(p.requirement); err != nil {
		return w, err
	}
	flashinfer, _ := filepath.Glob(filepath.Join(w.Dir, "flashinfer_python-*.whl"))
	if !withKernels || len(flashinfer) == 0 {
		return w, nil
	}
	// These are the packages that AddKernels installs.
	version := strings.Split(filepath.Base(flashinfer[0]), "-")[1]
	err = errors.Join(
		save("--no-deps", "--index-url", kernelIndex, "flashinfer-cubin=="+version),
		save("--index-url", kernelIndex+"/"+kernelCUDA, "flashinfer-jit-cache=="+version+"+"+kernelCUDA),
	)
	if err != nil {
		return w, fmt.Errorf("fetch the compiled kernels, which --skip-kernels leaves out: %w", err)
	}
	return w, nil
}

// InstallWheels is Install from what SaveWheels fetched. It uses no network.
func (p Package) InstallWheels(ctx context.Context, w Wheels, stateDir string, notes io.Writer) (string, error) {
	p.methods = []method{{"the bundle", func(ctx context.Context, j job) (string, error) {
		base, err := pythonOf(ctx, w.Python)
		if err != nil {
			return "", err
		}
		entries, err := os.ReadDir(w.Dir)
		if err != nil {
			return "", err
		}
		args := []string{"--no-index", "--no-deps"}
		for _, entry := range entries {
			args = append(args, filepath.Join(w.Dir, entry.Name()))
		}
		return filepath.Join(j.dir, "bin", j.program), j.installWithPip(ctx, base, args...)
	}}}
	return p.Install(ctx, stateDir, notes)
}

// InstallFolder is Install from a copy of another machine's Folder, which it moves into place.
func (p Package) InstallFolder(ctx context.Context, copied, stateDir string, notes io.Writer) (string, error) {
	p.methods = []method{{"the bundle", func(_ context.Context, j job) (string, error) {
		program, err := os.ReadFile(filepath.Join(copied, marker))
		if err != nil {
			return "", err
		}
		// The marker is written again once the program has been seen to run here.
		if err := os.Remove(filepath.Join(copied, marker)); err != nil {
			return "", err
		}
		return filepath.Join(j.dir, string(program)), os.Rename(copied, j.dir)
	}}}
	return p.Install(ctx, stateDir, notes)
}

package install

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
)

// uvRequirement is installed if the machine has no uv, and no Python that suits the engines.
const uvRequirement = "uv==0.14.0"

func conda(specs ...string) method {
	return method{"conda-forge", func(ctx context.Context, j job) (string, error) {
		for _, name := range []string{"micromamba", "mamba", "conda"} {
			if manager, err := exec.LookPath(name); err == nil {
				args := []string{"create", "--yes", "--quiet", "--prefix", j.dir, "--override-channels", "--channel", "conda-forge"}
				return filepath.Join(j.dir, "bin", j.program), j.run(ctx, manager, append(args, specs...)...)
			}
		}
		return "", errors.New("none of micromamba, mamba and conda is on PATH")
	}}
}

// pip installs into a new virtual environment. It prefers uv, which is faster and can fetch a Python.
func pip(requirement string) method {
	return method{"PyPI", func(ctx context.Context, j job) (string, error) {
		program := filepath.Join(j.dir, "bin", j.program)
		tools := findPythonTools(ctx)
		switch {
		case tools.uv != "":
			return program, j.installWithUV(ctx, tools.uv, tools.best(), requirement)
		case tools.best().suitsEngines() && tools.best().HasVenv:
			return program, j.installWithPip(ctx, tools.best(), requirement)
		case tools.withVenv().Path == "":
			return "", errNoPython
		}
		// This Python is too old or too new for the engine, but it can install uv.
		uv := job{dir: filepath.Join(filepath.Dir(j.dir), "uv"), notes: j.notes}
		if err := uv.installWithPip(ctx, tools.withVenv(), uvRequirement); err != nil {
			return "", err
		}
		return program, j.installWithUV(ctx, filepath.Join(uv.dir, "bin", "uv"), tools.best(), requirement)
	}}
}

func (j job) installWithPip(ctx context.Context, base python, pipArgs ...string) error {
	if err := j.run(ctx, base.Path, "-m", "venv", j.dir); err != nil {
		return err
	}
	args := append([]string{"-m", "pip", "install", "--disable-pip-version-check", "--progress-bar", "off"}, pipArgs...)
	return j.run(ctx, filepath.Join(j.dir, "bin", "python"), args...)
}

func (j job) installWithUV(ctx context.Context, uv string, base python, requirement string) error {
	// A Python that uv fetches comes with its headers.
	choice := []string{"--managed-python", "--python", preferredPython}
	if base.suitsEngines() {
		choice = []string{"--python", base.Path}
	}
	// The environment gets pip too, because the kernels are installed with it.
	if err := j.run(ctx, uv, append([]string{"venv", "--no-project", "--seed", j.dir}, choice...)...); err != nil {
		return err
	}
	return j.run(ctx, uv, "pip", "install", "--python", filepath.Join(j.dir, "bin", "python"), requirement)
}

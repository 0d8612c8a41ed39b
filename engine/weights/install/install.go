// Package install finds engines, and installs pinned ones under the state
// directory. It also converts safetensors weights for llama.cpp.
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
	// dir is the package's folder under tools/.
	dir     string
	program string
	// methods are tried in order.
	methods []method
	// check holds the arguments with which a sound installation exits 0.
	check []string
	// advice says what to do when no method works.
	advice string
}

// A method puts a package's program somewhere in dir, and returns its path.
type method struct {
	name    string
	install func(ctx context.Context, dir, program string) (string, error)
}

// These are the engines.
var (
	LlamaCpp = Package{
		dir: "llama.cpp", program: "llama-server", check: []string{"--version"},
		methods: []method{conda("llama.cpp=9222"), llamaRelease()},
		advice:  "install llama.cpp (brew install llama.cpp, or conda install -c conda-forge llama.cpp) so that llama-server is on PATH",
	}
	VLLM = Package{
		dir: "vllm-0.36.0", program: "vllm", check: []string{"--version"},
		methods: []method{pip("vllm==0.36.0")},
		advice:  "install vLLM (pip install vllm==0.36.0, with Python 3.11 or later) so that vllm is on PATH",
	}
	SGLang = Package{
		dir: "sglang-1.0.1", program: "sglang", check: []string{"--help"},
		methods: []method{pip("sglang==1.0.1")},
		advice:  "install SGLang (pip install sglang==1.0.1, with Python 3.11 or later) so that sglang is on PATH",
	}
)

// marker names the file that is written last, and holds the program's path within the folder.
// Conda and Python environments cannot be built elsewhere and renamed.
const marker = ".installed"

// Program is the name of the package's executable.
func (p Package) Program() string { return p.program }

func (p Package) home(stateDir string) string { return filepath.Join(stateDir, "tools", p.dir) }

// Find returns the package's program, from PATH or else from an earlier Install.
func (p Package) Find(stateDir string) (string, error) {
	if path, err := exec.LookPath(p.program); err == nil {
		return path, nil
	}
	if path, ok := p.installed(stateDir); ok {
		return path, nil
	}
	return "", fmt.Errorf("%s was not found; %s, or set binary", p.program, p.advice)
}

func (p Package) installed(stateDir string) (string, bool) {
	name, err := os.ReadFile(filepath.Join(p.home(stateDir), marker))
	if err != nil {
		return "", false
	}
	path, err := exec.LookPath(filepath.Join(p.home(stateDir), string(name)))
	return path, err == nil
}

// Install puts the pinned version under stateDir, unless it is there, and
// returns its program. It tells notes what it is doing.
func (p Package) Install(ctx context.Context, stateDir string, notes io.Writer) (string, error) {
	dir, err := filepath.Abs(p.home(stateDir))
	if err != nil {
		return "", err
	}
	unlock, err := download.Lock(ctx, dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	if path, ok := p.installed(stateDir); ok {
		return path, nil
	}
	var failures []error
	for _, m := range p.methods {
		fmt.Fprintf(notes, "Installing %s from %s into %s\n", p.dir, m.name, dir)
		path, err := p.installBy(ctx, m, dir)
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
	return "", fmt.Errorf("cannot install %s; %s\n%w", p.dir, p.advice, errors.Join(failures...))
}

func (p Package) installBy(ctx context.Context, m method, dir string) (string, error) {
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	path, err := m.install(ctx, dir, p.program)
	if err != nil {
		return "", err
	}
	if err := run(ctx, path, p.check...); err != nil {
		return "", err
	}
	return path, renameio.WriteFile(filepath.Join(dir, marker), []byte(strings.TrimPrefix(path, dir)), 0o644)
}

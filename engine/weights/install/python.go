package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"
)

// The pinned engines take Python 3.11 to 3.14.
const (
	oldestMinor     = 11
	newestMinor     = 14
	preferredPython = "3.12"
)

// pythonNames are the programs to look for, in order of preference.
var pythonNames = []string{"python3", "python3.12", "python3.13", "python3.11", "python3.14"}

var errNoPython = errors.New("there is no uv, and no Python with its venv module")

// python is one interpreter. The zero python says that there is none.
type python struct {
	Path  string `json:"-"`
	Minor int    `json:"minor"`
	// HasVenv says that it can make an environment with pip in it. Debian packs that apart.
	HasVenv bool `json:"venv"`
	// HasHeaders says that Python.h is there, which Triton needs each time that it compiles a kernel.
	HasHeaders bool `json:"headers"`
}

const describeItself = `
import importlib.util, json, os, sys, sysconfig
scheme = "posix_prefix"  # Debian's own scheme names a folder that holds no headers.
print(json.dumps({
    "minor": sys.version_info.minor,
    "venv": importlib.util.find_spec("ensurepip") is not None,
    "headers": os.path.exists(os.path.join(sysconfig.get_paths(scheme)["include"], "Python.h")),
}))`

// askPython returns the zero python if the program cannot be run.
func askPython(ctx context.Context, program string) python {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	path, err := exec.LookPath(program)
	if err != nil {
		return python{}
	}
	output, err := runWith(ctx, io.Discard, nil, path, "-I", "-W", "ignore", "-c", describeItself)
	found := python{Path: path}
	if err != nil || json.Unmarshal([]byte(output), &found) != nil {
		return python{}
	}
	return found
}

func (p python) suitsEngines() bool { return p.Minor >= oldestMinor && p.Minor <= newestMinor }

func (p python) version() string { return fmt.Sprint("3.", p.Minor) }

// pythonTools is what the machine has for making a Python environment.
type pythonTools struct {
	// uv is that program's path, or "".
	uv      string
	pythons []python
}

func findPythonTools(ctx context.Context) pythonTools {
	var tools pythonTools
	if path, err := exec.LookPath("uv"); err == nil {
		tools.uv = path
	}
	for _, name := range pythonNames {
		if found := askPython(ctx, name); found.Path != "" {
			tools.pythons = append(tools.pythons, found)
		}
	}
	return tools
}

// best returns the first Python that has all that an engine needs, or else the first that has the most of it.
func (t pythonTools) best() python {
	for _, isEnough := range []func(python) bool{
		func(p python) bool { return p.HasVenv && p.HasHeaders },
		func(p python) bool { return p.HasVenv },
		func(python) bool { return true },
	} {
		if found := t.first(func(p python) bool { return p.suitsEngines() && isEnough(p) }); found.Path != "" {
			return found
		}
	}
	return python{}
}

// withVenv returns a Python of any version that can make an environment.
func (t pythonTools) withVenv() python {
	return t.first(func(p python) bool { return p.HasVenv })
}

func (t pythonTools) first(matches func(python) bool) python {
	if i := slices.IndexFunc(t.pythons, matches); i >= 0 {
		return t.pythons[i]
	}
	return python{}
}

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Building for another system takes a minute, so this catches the usual way to break it.
func TestTheClientImportsNothingOfTheDaemons(t *testing.T) {
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(os.Environ(), "GOOS=windows", "CGO_ENABLED=0")
	out, err := list.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, unixOnly := range []string{"launchpad/internal/store", "launchpad/engine", "launchpad/gpu", "github.com/google/renameio"} {
		if strings.Contains(string(out), unixOnly) {
			t.Errorf("the client depends on %s, which does not build for Windows", unixOnly)
		}
	}
}

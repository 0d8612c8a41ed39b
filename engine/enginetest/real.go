package enginetest

import (
	"os"
	"os/exec"
	"testing"
)

// Program finds a real program on PATH. Without it the test is skipped, or fails in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s on PATH", name)
	} else if err != nil {
		t.Skipf("%s is not on PATH", name)
	}
	return path
}

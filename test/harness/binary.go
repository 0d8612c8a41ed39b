package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// binaryVariable names a launchpad to test in place of this tree's, such as a released one.
const binaryVariable = "LAUNCHPAD_TEST_BINARY"

var (
	buildPlain    = sync.OnceValues(func() (string, error) { return build(filepath.Join("bin", "test")) })
	buildWithRace = sync.OnceValues(func() (string, error) { return build(filepath.Join("bin", "test", "race"), "-race") })
)

// Binary builds launchpad, once, and returns its path. It has the race detector if the test has.
func Binary(t testing.TB) string {
	t.Helper()
	return binary(t, raceEnabled)
}

func binary(t testing.TB, withRace bool) string {
	t.Helper()
	if path := os.Getenv(binaryVariable); path != "" {
		return path
	}
	buildOnce := buildPlain
	if withRace {
		buildOnce = buildWithRace
	}
	path, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build compiles launchpad into a folder of the repository, with the tags that it ships with.
func build(folder string, flags ...string) (string, error) {
	tags, err := os.ReadFile(filepath.Join(Root(), "build-tags.txt"))
	if err != nil {
		return "", err
	}
	path := filepath.Join(Root(), folder, "launchpad")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side, and each of them builds.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	args := []string{"build", "-C", Root(), "-tags", strings.TrimSpace(string(tags)), "-ldflags", "-w", "-o", path}
	args = append(args, flags...)
	args = append(args, "./cmd/launchpad")
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build launchpad: %w: %s", err, out)
	}
	return path, nil
}

package gpu

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestABuildWithoutCgoSaysThatItCannotReadGPUs(t *testing.T) {
	sampler := exec.CommandContext(t.Context(), "go", "run", "./testdata/sampler")
	sampler.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := sampler.CombinedOutput(); err != nil || !strings.Contains(string(out), "built without cgo") {
		t.Errorf("%v: %s", err, out)
	}
}

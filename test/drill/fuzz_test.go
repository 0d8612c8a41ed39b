//go:build drill

package drill

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"launchpad/test/harness"
)

// TestEachParserSurvivesFuzzing runs every fuzz target, two at a time, for a minute or for LAUNCHPAD_FUZZ_TIME.
func TestEachParserSurvivesFuzzing(t *testing.T) {
	found, err := exec.Command("grep", "-rHo", "--include=*_test.go", "--exclude-dir=.*", "--exclude-dir=node_modules", `^func Fuzz\w*`, harness.Root()).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range regexp.MustCompile(`(?m)^(.*)/[^/]*:func (\w+)$`).FindAllStringSubmatch(string(found), -1) {
		t.Run(target[2], func(t *testing.T) {
			t.Parallel()
			out, err := exec.Command("go", "test", "-C", target[1], "-run=^$", "-fuzz=^"+target[2]+"$", "-parallel=1", "-fuzzminimizetime=1s",
				"-fuzztime="+cmp.Or(os.Getenv("LAUNCHPAD_FUZZ_TIME"), "1m")).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			last, _, _ := strings.Cut(string(out[strings.LastIndex(string(out), "fuzz: elapsed"):]), "\n")
			t.Log(last)
		})
	}
}

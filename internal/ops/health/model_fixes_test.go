package health

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

func TestDamagedWeightsAreBlamedOnTheWeights(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.gguf")
	if err := os.WriteFile(path, []byte("not GGUF"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{driver.LlamaCpp, driver.VLLM, driver.Command} {
		if fix := engineFix(name, failure.DamagedWeights, path); !strings.Contains(fix, "delete the weights") || strings.Contains(fix, "install") {
			t.Errorf("%s: %s", name, fix)
		}
	}
}

func TestOnlyANoticeWithAFixNeedsAttention(t *testing.T) {
	replica := engine.ReplicaStatus{Notices: []engine.Notice{{Text: "It has none."}, {Text: "It failed.", Fix: "restart it"}}}
	results := checkNotices(engine.Status{Name: "coder", Replicas: []engine.ReplicaStatus{replica, replica}})
	if len(results) != 1 || results[0].severity != Warning || results[0].fix != "restart it" {
		t.Errorf("got %+v", results)
	}
}

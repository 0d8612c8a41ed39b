package health

import (
	"strings"
	"testing"

	"launchpad/engine"
	"launchpad/engine/driver"
)

func TestTheDoctorFindsADriverThatIsTooOldForTheEngine(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("LD_LIBRARY_PATH", "")
	for name, c := range map[string]struct {
		models []engine.Status
		want   Grade
	}{
		"a model that failed": {[]engine.Status{{Name: "m", Engine: driver.VLLM, State: engine.StateFailed}}, Fail},
		"a model that serves": {[]engine.Status{{Name: "m", Engine: driver.SGLang, State: engine.StateReady}}, Warn},
		"no model yet":        {nil, Warn},
		"only llama.cpp":      {[]engine.Status{{Name: "m", Engine: driver.LlamaCpp}}, ""},
	} {
		box := wellBox(t)
		box.GPUs.Driver = "535.183.01"
		box.Daemon.Models = c.models
		var got Grade
		for _, finding := range Examine(t.Context(), box).Findings {
			if finding.Check == "prerequisites" && strings.Contains(finding.Detail, "driver 580") {
				got = finding.Grade
			}
		}
		if got != c.want {
			t.Errorf("%s: the grade is %q", name, got)
		}
	}
}

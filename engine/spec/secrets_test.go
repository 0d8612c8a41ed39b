package spec

import (
	"fmt"
	"strings"
	"testing"
)

func TestARedactedSpecHoldsNoCredentials(t *testing.T) {
	spec := Spec{APIKey: "private1", Env: []string{"HF_TOKEN=private2", "HF_HOME=/srv"}, Command: []string{"x", "--api-key=private1"}}
	if shown := fmt.Sprint(spec.Redacted()); strings.Contains(shown, "private") || !strings.Contains(shown, "/srv") || spec.Env[0] != "HF_TOKEN=private2" {
		t.Errorf("shown as %s", shown)
	}
}

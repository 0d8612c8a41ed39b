package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestAModelWhoseDriverComesUpLateServesWithoutARestart(t *testing.T) {
	t.Parallel()
	driverIsUp := filepath.Join(t.TempDir(), "driver")
	script := []string{"sh", "-c", `test -f "$0" && exec "$@"; echo "Found no NVIDIA driver"; exit 1`, driverIsUp}
	command, err := json.Marshal(append(script, enginetest.Child{}.Command(t)...))
	must(t, err)
	d := harness.New(t, fmt.Sprintf("models: [{name: coder, engine: command, command: %s}]", command))
	d.Launch()
	key := d.Client("ci")
	model := func() harness.Response { return d.Admin(http.MethodGet, "/models/coder", nil) }

	harness.Eventually(t, "the model has failed", func() bool { return model().Get("state").Str == "failed" })
	equal(t, "kind of cause", model().Get("cause_kind").Str, "no_gpu")
	equal(t, "a next try is given", model().Get("next_try").Exists(), true)
	want(t, d.Do(http.MethodPost, messagesPath, key, turn("hi", 100, true)), http.StatusServiceUnavailable)

	must(t, os.WriteFile(driverIsUp, nil, 0o600))
	harness.Eventually(t, "the model is ready", func() bool { return model().Get("state").Str == "ready" })
	want(t, d.Do(http.MethodPost, messagesPath, key, turn("hi", 100, true)), http.StatusOK, "message_stop")
}

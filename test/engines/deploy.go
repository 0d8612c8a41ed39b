package engines

import (
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine"
	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// StartDaemon launches a daemon that can run vLLM. Its one model, "placeholder", is a fake that keeps the starter away.
func StartDaemon(t testing.TB, env ...string) *harness.Daemon {
	t.Helper()
	fake := enginetest.New(t, enginetest.Options{})
	d := harness.New(t, "models:\n  - {name: placeholder, engine: attached, url: "+fake.URL+"}\n")
	d.Env = append(append(d.Env, VLLMEnv()...), env...)
	d.Launch()
	d.AwaitReady()
	return d
}

// Deploy deploys a model named coder, and returns its status once the deployment has ended, well or not.
func Deploy(t testing.TB, d *harness.Daemon, spec engine.Spec) gjson.Result {
	t.Helper()
	spec.Name = "coder"
	d.Admin(http.MethodPost, "/models", spec)
	// vLLM's first start compiles its modules, which takes longer than harness.Eventually waits.
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		status := gjson.Parse(d.Admin(http.MethodGet, "/models/coder", nil).Body)
		if engine.Stage(status.Get("deployment.stage").Str).Ended() {
			return status
		}
	}
	t.Fatal("the deployment did not end")
	return gjson.Result{}
}

// MustDeploy is Deploy, and must succeed. The model becomes the default.
func MustDeploy(t testing.TB, d *harness.Daemon, spec engine.Spec) gjson.Result {
	t.Helper()
	status := Deploy(t, d, spec)
	if status.Get("deployment.stage").Str != string(engine.StageDone) {
		t.Fatalf("it was not deployed: %s", status.Get("deployment"))
	}
	d.Run("model", "default", "coder")
	return status
}

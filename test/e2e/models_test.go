package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/engine/weights/hub/hubtest"
	"launchpad/test/harness"
)

func hasAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestAnAdministratorPullsDeploysReplacesAndRemovesAModel(t *testing.T) {
	enginetest.Program(t, "llama-server")
	weights, err := os.ReadFile(filepath.Join(harness.Root(), "testdata", "tiny.gguf"))
	must(t, err)
	hubtest.Serve(t, hubtest.Repos{"org/tiny": {"tiny.gguf": string(weights)}})
	d := harness.New(t, "models: []")
	d.Launch()
	key := d.Client("ci")
	ask := func() int {
		return d.Do(http.MethodPost, messagesPath, key, `{"model":"claude-sonnet-4-5","max_tokens":2,"messages":[{"role":"user","content":"Hi"}]}`).Status
	}
	refused := func(args ...string) string {
		out, err := d.Command(args...).CombinedOutput()
		if err == nil {
			t.Errorf("%q succeeded: %s", args, out)
		}
		return string(out)
	}
	deploy := []string{"model", "deploy", "acme/tiny", "org/tiny", "--engine", "llamacpp", "--context-tokens", "4096"}

	hasAll(t, d.Run(append(deploy, "--dry-run")...), "Download: 114 KiB", "--ctx-size 8192")
	hasAll(t, refused("model", "deploy", "x", "org/none", "--engine", "llamacpp"), "the hub refused")
	hasAll(t, d.Run("model", "pull", "org/tiny", "--engine", "llamacpp"), "tiny.gguf\n")
	hasAll(t, d.Run(append(deploy, "--", "-t", "1")...), "generation     passed", "cached_tokens  passed", "acme/tiny is ready")
	equal(t, "status", ask(), http.StatusOK)

	hasAll(t, refused(append(deploy, "--", "-ctk", "nonsense")...), "bad flag", "keeps its earlier settings, and is ready")
	hasAll(t, d.Run("model", "logs", "acme/tiny"), "nonsense", "listening")
	hasAll(t, d.Run(append(deploy, "--replicas", "2", "--idle-unload", "1h", "--", "-t", "1")...), "acme/tiny#2")

	d.Signal(syscall.SIGTERM)
	d.Wait()
	d.Launch()
	d.AwaitReady()
	hasAll(t, d.Run("model", "list"), "acme/tiny (default)", "admin")
	equal(t, "idle_unload", gjson.Get(d.Run("model", "list", "--json"), "models.0.spec.idle_unload").Str, "1h0m0s")
	d.Run("model", "restart", "acme/tiny")
	equal(t, "status", ask(), http.StatusOK)
	d.Run("model", "remove", "acme/tiny")
	equal(t, "status", ask(), http.StatusNotFound)
	hasAll(t, d.Admin(http.MethodGet, "/activity", nil).Body, "model.pull", "model.deploy", "model.restart", "model.remove")
}

func TestDeployedModelsLiveBesideThoseOfTheFile(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	const secret = "engine-key-for-tests"
	other := enginetest.New(t, enginetest.Options{APIKey: secret})
	call := func(method, path string, body any) harness.Response {
		return b.Do(method, "/api/v1"+path, harness.AdminToken, body)
	}
	deploy := func(spec any) {
		b.Admin(http.MethodPost, "/models", spec)
		harness.Eventually(t, "it is deployed", func() bool { return call(http.MethodGet, "/models/other", nil).Get("deployment.stage").Str == "done" })
	}
	defaultModel := func() string { return call(http.MethodGet, "/models", nil).Get("default_model").Str }
	reloads := 0
	reload := func(config string) {
		b.Configure(config)
		b.Signal(syscall.SIGHUP)
		reloads++
		harness.Eventually(t, "it is reloaded", func() bool { return strings.Count(b.Output(), "config reloaded") == reloads })
	}

	want(t, call(http.MethodDelete, "/models/coder", nil), http.StatusConflict)
	want(t, call(http.MethodPost, "/models", map[string]string{"name": "coder", "url": other.URL}), http.StatusConflict)
	for _, body := range []string{
		`{"name":"x","engine":"command","command":["true","{port}"]}`, `{"name":"x","source":"org/m","binary":"true"}`,
		`{"name":"x","source":"org/m","env":["LD_PRELOAD=x"]}`, `{"name":"x","source":"org/m","idle_unload":"5"}`, `{"name":"x","sorce":"org/m"}`, `{"name":"x"}`,
	} {
		want(t, call(http.MethodPost, "/models", body), http.StatusUnprocessableEntity)
	}

	deploy(map[string]string{"name": " other ", "url": other.URL, "api_key": secret})
	deploy(call(http.MethodGet, "/models/other", nil).Get("spec").Raw) // as it was shown, with its key hidden
	equal(t, "default", defaultModel(), "coder")
	b.Run("model", "default", "other")
	reload(harness.Attached(b.engine.URL) + "default_model: coder")
	want(t, call(http.MethodPut, "/default-model", `{"model":"other"}`), http.StatusConflict)
	equal(t, "default", defaultModel(), "coder")
	reload(strings.Replace(harness.Attached(b.engine.URL), "coder", "other", 1))
	equal(t, "owners", call(http.MethodGet, "/models", nil).Get("models.#.file_owned").Raw, "[true]")
	reload(harness.Attached(b.engine.URL))

	b.Signal(syscall.SIGTERM)
	b.Wait()
	b.Launch()
	b.AwaitReady()
	equal(t, "default", defaultModel(), "other")
	list := call(http.MethodGet, "/models", nil)
	equal(t, "owners", list.Get("models.#.file_owned").Raw, "[true,false]")
	files, _ := filepath.Glob(filepath.Join(b.StateDir, "*.db"))
	stored, err := os.ReadFile(files[0])
	must(t, err)
	if strings.Contains(list.Body+b.Output()+string(stored), secret) {
		t.Error("the engine's key is shown, logged or stored in the clear")
	}
	b.Run("model", "remove", "other")
	equal(t, "default", defaultModel(), "coder")
}

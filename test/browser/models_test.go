package browser_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"launchpad/engine/enginetest"
	"launchpad/engine/weights/hub/hubtest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

// pressInRow is press for the row of a table whose heading begins with a name.
func (b *tab) pressInRow(name, text string) {
	b.t.Helper()
	row := `[...document.querySelectorAll("tr")].find(row => row.innerText.trim().startsWith(` + quote(name) + `))`
	control := `[...` + row + `.querySelectorAll("a, button")].find(e => e.innerText.trim() === ` + quote(text) + `)`
	b.load("press "+text, chromedp.Click(chromedp.JSPath(control)))
}

func TestAFirstRunLeadsFromNoModelToAnAnswer(t *testing.T) {
	enginetest.Program(t, "llama-server")
	repos := hubtest.Repos{
		"org/Tiny":             {"tiny.gguf": string(must(os.ReadFile(filepath.Join(harness.Root(), "testdata", "tiny.gguf"))))},
		"Qwen/Qwen3-1.7B-GGUF": {"stalls-Q8_0.gguf": strings.Repeat("x", 1<<20)},
	}
	hubtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "stalls-Q8_0.gguf") {
			repos.ServeHTTP(w, r)
			return
		}
		_, _ = w.Write(make([]byte, 1<<19))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	d := harness.New(t, "models: []")
	d.Launch()
	b := openTab(t, d)
	b.setPassword(b.SetupLink())
	b.inspect("first-run")
	b.press("Choose a model")
	b.pressInRow("qwen3-1.7b", "Download")
	b.awaits("50% of 1.00 MiB")
	b.photograph("models-none")
	b.pressInRow("qwen3-1.7b", "Deploy")
	b.fill("Weights", "org/none", "Name", "", "Context, in tokens", "lots")
	b.press("Check the fit")
	b.sees("Context, in tokens must be a whole number")
	b.fill("Context, in tokens", "4,096")
	b.press("Check the fit")
	b.sees("none cannot be deployed")
	b.fill("Weights", " org/Tiny ")
	b.press("Check the fit")
	b.sees("tiny fits", "114 KiB")

	b.open("Placement and flags")
	b.fill("Engine flags", "-t 1")
	b.press("Deploy model") // what was not previewed is previewed first
	b.sees("tiny fits", "-t 1")
	b.inspect("deploy-preview")
	b.press("Deploy model")
	b.awaits("It takes traffic")
	b.sees("Ready", "Generates", "Passed", "model loaded", "the default model")
	b.inspect("model-deployed")

	b.press("Overview")
	b.press("Create a client")
	b.open("New client")
	b.fill("Name", "ci")
	b.press("Create client and key")
	key := b.secret()
	b.press("Overview")
	b.sees("Get a first answer")
	b.ask(key, http.StatusOK)
	b.awaits("Spend today")

	b.press("tiny")
	b.open("Restart")
	b.press("Restart model")
	b.awaits("Ready")
	b.open("Remove")
	b.press("Remove model")
	b.awaits("No models yet")
}

func TestAServerIsAttachedMadeTheDefaultAndReplaced(t *testing.T) {
	const name, secret = "acme/other", "engine-key-for-tests"
	b, other := signedIn(t), enginetest.New(t, enginetest.Options{APIKey: secret})
	b.press("Models")
	b.press("coder")
	b.sees("The config file declares this model")
	if strings.Contains(b.text(), "Replace") {
		t.Error("a model of the file can be replaced")
	}
	b.press("Models")
	b.press("Attach a server")
	b.fill("Name", "coder", "URL", other.URL, "API key", secret)
	b.press("Test and attach")
	b.sees("A model named coder exists")
	b.hides(secret)
	b.inspect("attach-refused")
	b.fill("Name", name, "API key", "not-its-key")
	b.press("Test and attach")
	b.sees("The server failed its test, so nothing was changed")
	b.photograph("attach-failed")
	if got := b.Do(http.MethodGet, "/api/v1/models/acme%2Fother", harness.AdminToken, nil).Status; got != http.StatusNotFound {
		t.Errorf("a server that failed its test is still there: %d", got)
	}
	b.fill("API key", secret)
	b.press("Test and attach")
	b.awaits("It takes traffic")
	b.open("Make default")
	b.press("Make default")
	b.sees("the default model")

	b.press("Replace")
	b.hides(secret)
	b.Admin(http.MethodPost, "/models", map[string]any{"name": name, "url": other.URL, "api_key": secret, "hang_timeout": "5m"})
	detail := func() harness.Response { return b.Admin(http.MethodGet, "/models/acme%2Fother", nil) }
	harness.Eventually(t, "the other change is in force", func() bool { return detail().Get("spec.hang_timeout").Exists() })
	b.fill("Requests at once", "3")
	b.press("Test and attach")
	b.sees("Someone else just changed this")
	b.press("Test and attach")
	b.awaits("Of 3 slots")
	b.sees(`hang_timeout: "5m0s"`)
	b.ask(b.Client("ci"), http.StatusOK)
	b.press("Activity")
	b.sees("Deployed the model "+name, "Set the default model to "+name)

	b.visit("/models/acme%2Fother?view=replace")
	b.fill("URL", enginetest.New(t, enginetest.Options{}).URL)
	b.tick("Remove the stored key")
	b.press("Test and attach")
	if key := detail().Get("spec.api_key"); key.Exists() {
		t.Errorf("the key is still %s", key)
	}
}

func TestAProviderIsAddedAllowedStoppedAndRemoved(t *testing.T) {
	b, mock := signedIn(t), providertest.New(t, provider.Anthropic)
	key := b.Client("ci")
	asks := func(status int) {
		t.Helper()
		r := b.Do(http.MethodPost, "/v1/messages", key, `{"model":"anthropic/claude-opus-5-5","max_tokens":100,"messages":[{"role":"user","content":"Hi"}]}`)
		if r.Status != status {
			t.Fatalf("a request got %d %s, want %d", r.Status, r.Body, status)
		}
	}
	b.visit("/settings/configurations")
	b.open("Add provider")
	b.fill("API key", providertest.Key, "Base URL", "not an address")
	b.press("Add provider")
	b.sees("Base URL must be an address such as")
	b.hides(providertest.Key)
	b.inspect("provider-refused")
	b.fill("API key", providertest.Key, "Base URL", mock.URL)
	b.press("Add provider")
	asks(http.StatusForbidden)

	b.visit("/clients/ci")
	b.open("Allow")
	b.press("Allow provider")
	b.open("Edit")
	b.press("Save") // which leaves the grant alone
	b.visit("/settings/configurations")
	b.open("Edit")
	b.fill("Only these models", "claude-opus-5-5, claude-haiku-4-5")
	b.press("Save provider")
	b.sees("Only claude-opus-5-5, claude-haiku-4-5")
	asks(http.StatusOK)

	b.open("Stop all egress")
	b.press("Stop all egress")
	asks(http.StatusForbidden)
	b.press("Overview")
	b.sees("Egress is stopped")
	b.press("See providers")
	b.press("Resume egress")
	asks(http.StatusOK)
	b.open("Remove")
	b.press("Remove provider")
	b.sees("No providers")
}

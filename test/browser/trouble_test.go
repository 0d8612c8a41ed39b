package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func (b *tab) value(label string) string { return eval[string](b, field(label)+".value") }

func (b *tab) tick(label string) {
	b.t.Helper()
	run(b, "tick "+label, chromedp.Click(chromedp.JSPath(field(label))))
}

func TestAKilledEngineAndABrokenDriverAreSeenAndRemembered(t *testing.T) {
	d, driver := gpuDaemon(t)
	driver.Upgrade()
	loaded := filepath.Join(t.TempDir(), "loaded")
	must(0, os.WriteFile(loaded, nil, 0o600))
	d.Configure(fmt.Sprintf("models: [{name: coder, engine: command, command: %s}]", must(json.Marshal(enginetest.Child{LoadedFile: loaded}.Command(t)))))
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.awaits("The GPUs cannot be used: the NVIDIA library and kernel module differ")
	b.sees("Needs attention")

	must(0, os.Remove(loaded))
	must(0, syscall.Kill(int(b.Admin(http.MethodGet, "/models/coder", nil).Get("replicas.0.pid").Int()), syscall.SIGKILL))
	b.awaits("killed by SIGKILL")
	b.visit("/models/coder")
	b.sees("It is starting again", "coder#1 went down: killed by SIGKILL", "Ongoing", "coder#1 is down: killed by SIGKILL")
	b.inspect("model-killed")
	if !strings.Contains(b.Output(), `msg="engine is down"`) {
		t.Error("the daemon's log does not say that the engine died")
	}

	must(0, os.WriteFile(loaded, nil, 0o600))
	b.visit("/")
	b.awaits("coder serves now, after 1 outage in the last hour")
	b.photograph("overview-after-outage")

	b.visit("/account") // This page does not refresh itself while the daemon is away.
	b.Signal(syscall.SIGTERM)
	b.Wait()
	b.Launch()
	b.visit("/activity?view=incidents")
	b.sees("coder#1 went down: killed by SIGKILL")
	b.lacks("Ongoing")
	b.inspect("incidents")
}

func TestARemovedModelLeavesRoutesThatAreMarkedAndMended(t *testing.T) {
	b := signedIn(t)
	b.visit("/models?view=attach")
	small := enginetest.New(t, enginetest.Options{})
	b.fill("Name", "small", "URL", small.URL)
	b.press("Test and attach")
	key := b.Client("ci")
	b.Admin(http.MethodPut, "/tier-map", `{"rules":[{"pattern":"claude-x*","model":"small"},{"pattern":"coder","model":"small"}]}`)
	b.Admin(http.MethodPut, "/aliases", `{"name":"either","models":["small","coder"]}`)
	b.visit("/models/small")
	b.open("Remove")
	b.sees("The tier map’s rule for claude-x* would lead to no model", "The alias either would lead only to coder")
	b.inspect("remove-model")
	b.press("Remove model")
	b.sees("Dead", "It leads to small, which no longer exists")
	b.ask(key, http.StatusNotFound)

	b.press("Overview")
	b.sees("Needs attention")
	b.press("The tier map’s rule for claude-x*")
	b.sees("never applies, since a model has that name", "It skips what no longer exists: small")
	b.inspect("dead-routes")
	b.open("Edit")
	b.fill("Served by", "coder")
	b.press("Save rule")
	b.lacks("Dead")
	b.ask(key, http.StatusOK)

	b.open("Add alias")
	b.fill("Name", "eager", "First choice", "coder", "Seconds to wait", "0")
	b.press("Save alias")
	b.sees("Seconds to wait must be from 1 to 200")

	b.Admin(http.MethodPut, "/routing/models", `{"model":"coder","tier":"advanced"}`)
	b.visit("/settings/routing")
	b.open("Add model")
	b.fill("Model", "coder")
	b.press("Save tier")
	b.sees("already has a tier", "Advanced")

	b.visit("/activity")
	b.fill("Search", "removed SMALL")
	b.press("Search")
	b.sees("Removed the model small")
	b.lacks("Set the alias")
	b.inspect("activity-search")
}

func TestRefusedAndStaleFormsLoseNothing(t *testing.T) {
	const secret = "provider-key-for-tests"
	b := signedIn(t)
	b.visit("/settings/configurations")
	b.open("Add provider")
	run(b, "choose", choice("Provider", "compatible"))
	b.fill("Name", "lab", "API key", secret, "Base URL", "nowhere")
	b.press("Add provider")
	b.hides(secret)
	b.fill("Base URL", "http://127.0.0.1/v1")
	b.press("Add provider")
	if !b.Admin(http.MethodGet, "/providers/lab", nil).Get("has_key").Bool() {
		t.Error("the key was dropped")
	}

	b.open("Edit")
	b.Admin(http.MethodPatch, "/providers/lab", `{"models":["theirs"]}`)
	b.tick("Remove the stored key")
	b.press("Save provider")
	b.sees("Someone else changed this from nothing")
	b.inspect("stale-edit")
	b.press("Save provider")
	if got := b.Admin(http.MethodGet, "/providers/lab", nil).Get("[models,has_key]").Raw; got != `[["theirs"],false]` {
		t.Errorf("the provider has %s", got)
	}

	b.press("Back up now")
	b.sees("Manual", "Download", "Not in any backup")
	b.inspect("backups")

	b.open("Remove")
	eval[bool](b, `fetch("/sign-out", {method: "POST"}).then(() => true)`)
	b.press("Remove provider")
	b.sees("your last change was not made")
	b.fill("Name", "admin", "Password", password)
	b.press("Sign in")
	b.sees("your last change was not made", "Only theirs")

	eval[bool](b, `fetch("/sign-out", {method: "POST"}).then(() => true)`)
	b.press("Download")
	b.sees("nothing was downloaded")
	b.fill("Name", "admin", "Password", password)
	b.press("Sign in")
	b.press("admin")
	b.inspect("account")
}

func TestAFailedReplacementKeepsItsFormAndItsLogApart(t *testing.T) {
	enginetest.Program(t, "llama-server")
	d := harness.New(t, "models: []")
	d.Launch()
	d.Run("model", "deploy", "tiny", filepath.Join(harness.Root(), "testdata", "tiny.gguf"), "--context-tokens", "4096", "--", "-t", "1")
	b := openTab(t, d)
	b.setPassword(b.SetupLink())
	b.visit("/models/tiny")
	b.press("Replace")
	b.fill("Engine flags", "-t several", "Environment", "HF_TOKEN=hf_only_for_tests")
	b.press("Check the fit")
	b.press("Replace model")
	b.awaits("The replacement that failed")
	logOf := func(label string) string {
		return eval[string](b, `document.querySelector('.log[aria-label="`+label+`"]').innerText`)
	}
	if !strings.Contains(logOf("Output of the replacement that failed"), "-t several") || strings.Contains(logOf("Logs"), "-t several") {
		t.Errorf("the logs are mixed:\n%s", b.text())
	}
	b.inspect("replacement-failed")

	b.press("Correct and try again")
	b.hides("hf_only_for_tests")
	if got := b.value("Engine flags") + " " + b.value("Environment"); got != "-t several HF_TOKEN=[as last tried]" {
		t.Errorf("the form has %q", got)
	}
	b.press("Activity")
	b.sees("Failed to deploy the model tiny", `args ["-t","1"] → args ["-t","several"]`)
	b.press("Overview")
	b.sees("Serving, with warnings", "was not replaced")
	b.press("tiny")
	b.press("Dismiss")
	b.lacks("The replacement that failed")
	b.press("Overview")
	b.lacks("was not replaced")
}

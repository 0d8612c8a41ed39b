package browser_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// withSmallModel is signedIn with a second, cheaper model, "small", and a client's key.
func withSmallModel(t *testing.T) (b *tab, key string) {
	engine := enginetest.New(t, enginetest.Options{ContextTokens: 32768, Default: enginetest.Reply{Usage: &enginetest.Usage{Prompt: 10_000, Completion: 500}}})
	b = launch(t, harness.New(t, harness.Attached(engine.URL)+fmt.Sprintf("  - {name: small, engine: attached, url: %s}\ndefault_model: coder\n", engine.URL)))
	b.setPassword(b.SetupLink())
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"3","output_per_million":"15"}`)
	return b, b.Client("ci")
}

// say asks for a name, wants it served by a model, and returns the answer's headers.
func (b *tab) say(key, name, text, model string) http.Header {
	b.t.Helper()
	r := b.Do(http.MethodPost, "/v1/chat/completions", key, fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%q}]}`, name, text))
	if got := r.Header.Get("X-Launchpad-Model"); got != model {
		b.t.Fatalf("%s was served by %q, want %q: %s", name, got, model, r.Body)
	}
	return r.Header
}

func TestRoutingIsSetUpTriedShadowedAndTurnedOn(t *testing.T) {
	b, key := withSmallModel(t)
	b.visit("/settings/routing")
	b.press("Run in shadow")
	b.sees("needs a model with a quality tier")
	for model, tier := range map[string]string{"coder": "advanced", "small": "standard"} {
		b.open("Add model")
		b.fill("Model", " "+model)
		b.choose("Tier", tier)
		b.press("Save tier")
	}
	b.open("Add rule")
	b.fill("Name", "<Hard> work", "Phrases", "Prove, race condition,", "Least prompt tokens", "many")
	b.press("Save rule")
	b.inspect("routing-rule-refused")
	b.fill("Least prompt tokens", "")
	b.press("Save rule")
	b.open("Add rule")
	b.fill("Name", "Long", "Least prompt tokens", "20,000 tokens")
	b.press("Save rule")
	b.press("Move up")
	b.sees("Requests of at least 20000 tokens", "Requests that say “prove” or “race condition”")
	b.open("Change classifier")
	b.choose("Hosted model", "small")
	b.fill("Confidence floor", "85 %")
	b.press("Save classifier")
	b.sees("at least 85%")

	b.open("Try a decision")
	b.fill("Message", "Find the race condition")
	b.press("Decide")
	b.sees("It would go to coder", `The rule "<Hard> work"`, "Below advanced")
	b.inspect("routing-trial")
	b.open("Try a decision")
	b.fill("Other prompt tokens", "25,000")
	b.press("Decide")
	b.sees(`The rule "Long"`)

	b.press("Run in shadow")
	b.say(key, "auto", "Hi", "coder")
	b.visit("/savings")
	b.press("Turn on automatic routing")
	b.open("Turn on")
	b.say(key, "auto", "Hello", "coder")
	b.press("Turn routing on")
	b.visit("/requests/" + b.say(key, "auto", "Hi", "small").Get("X-Request-Id"))
	b.sees("The default tier", "The cheapest at or above standard", "No cheaper than the choice", "$0.0357", "Headroom")
	b.inspect("routing-receipt")
	b.press("Activity")
	b.sees("routing shadow → routing on")
}

func TestNamesAreMappedAndGivenFallbacks(t *testing.T) {
	b, key := withSmallModel(t)
	b.visit("/settings/names")
	b.open("Add alias")
	b.fill("Name", "quick", "First choice", "small", "Fallback 1", "codr")
	b.press("Save alias")
	b.sees(`no model named "codr"`)
	b.inspect("names-alias-refused")
	b.fill("Fallback 1", "coder")
	b.press("Save alias")
	b.open("Add rule")
	b.fill("Requested name", "claude-haiku-*", "Served by", "quick")
	b.press("Add rule")
	b.sees("small, then coder", "Falls back when down, busy, over a limit")
	b.inspect("names")
	b.say(key, "claude-haiku-5", "Hi", "small")

	run(b, "edit the alias", chromedp.Click(chromedp.JSPath(`document.querySelector('[aria-label="Aliases"] button[data-open]')`)))
	b.fill("First choice", "")
	b.press("Save alias")
	b.say(key, "claude-haiku-5", "Hi", "coder")
	b.open("Remove")
	b.press("Remove rule")
	b.open("Remove")
	b.press("Remove alias")
	b.say(key, "quick", "Hi", "")
}

func TestARecommendationLeadsToTheResponseCache(t *testing.T) {
	b, key := withSmallModel(t)
	b.say(key, "coder", "Hi", "coder")
	b.say(key, "coder", "Hi", "coder")
	b.visit("/savings")
	b.sees("1 request repeated an identical one", "$1.13")
	b.inspect("recommendations")
	b.press("Turn on the response cache")
	b.open("Turn cache on")
	b.press("Turn it on")
	b.open("Change lifetime")
	b.fill("Minutes", "1,440")
	b.press("Save lifetime")
	b.sees("1,440 minutes")
	b.load("reload", chromedp.Reload())
	b.inspect("response-cache")
	b.say(key, "coder", "Hi", "coder")
	if got := b.say(key, "coder", "Hi", "coder").Get("X-Launchpad-Cache"); got != "hit" {
		t.Errorf("a repeat was a %q", got)
	}

	b.visit("/savings")
	b.sees("Nothing to recommend", "Optimization results by day")
	b.press("Week")
	b.sees("Week of ", "$0.04")
	b.press("Month")
	b.sees("Optimization results by month")
}

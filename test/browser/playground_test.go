package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func inPlayground(t *testing.T) (*tab, *enginetest.Engine) {
	engine := enginetest.New(t, enginetest.Options{ContextTokens: 131072, OwnedBy: "vllm", Tokenize: true})
	b := launch(t, harness.New(t, harness.Attached(engine.URL)))
	b.setPassword(b.SetupLink())
	b.visit("/playground")
	return b, engine
}

func lastMessages(engine *enginetest.Engine) string {
	requests := engine.Requests()
	return gjson.GetBytes(requests[len(requests)-1].Body, `messages.#(role!="system")#.content`).Raw
}

func TestAChatStreamsStopsAndShowsItsCost(t *testing.T) {
	b, engine := inPlayground(t)
	b.inspect("playground-empty")
	engine.Queue(
		enginetest.Reply{Reasoning: []string{"Hm."}, Text: []string{"<img src=x> is **bold**:\n", "```\nx = 1\n```"}, Usage: &enginetest.Usage{Prompt: 10_000, Cached: 9600, Completion: 60}},
		enginetest.Reply{Text: []string{"Once upon"}, Stall: make(chan struct{})},
	)
	b.fill("Prompt", "Please show <b>code</b>")
	b.awaits("estimate $0.000")
	b.sees("coder on this appliance", "removed by the rules")
	b.open("Send")
	b.awaits("cost $0.00024")
	b.sees("Please show <b>code</b>", "<img src=x> is bold", "x = 1", "10,000 in (9,600 cached) → 60 out")

	run(b, "switch off", chromedp.Click(chromedp.JSPath(field("Prompt optimization"))))
	b.fill("Prompt", "Please go on\r")
	b.awaits("Once upon")
	b.open("Stop")
	b.awaits("Stopped.")
	harness.Eventually(t, "the engine is stopped and the run settled", func() bool { return engine.Cancelled() == 1 && strings.Count(b.text(), "Receipt") == 2 })
	if got := gjson.Parse(lastMessages(engine)).Array(); len(got) != 3 || got[2].Str != "Please go on" {
		t.Errorf("the engine got %v", got)
	}
	b.inspect("playground-chat")
	if usage := b.Admin(http.MethodGet, "/usage", nil); usage.Get("totals.requests").Int() != 0 {
		t.Errorf("production figures count the Playground: %s", usage.Body)
	}

	b.open("New chat")
	b.fill("Prompt", "Hi\r")
	b.awaits("Hello")
	if got := lastMessages(engine); got != `["Hi"]` {
		t.Errorf("a new chat sent %s", got)
	}
}

func TestARewriteIsComparedAndThenRun(t *testing.T) {
	const padded, short = "Hello there, could you maybe describe zebras in 12 words? Thanks so much!", "Describe zebras in 12 words."
	b, engine := inPlayground(t)
	engine.Queue(enginetest.Reply{Text: []string{"Describe zebras."}}, enginetest.Reply{Text: []string{short}})
	b.fill("Prompt", padded)
	b.open("Optimize prompt")
	b.awaits("it loses 12")
	b.sees("Rejected", "recorded as overhead", "Run original")
	b.inspect("playground-rejected")

	b.open("Optimize prompt")
	b.awaits("Passed the checks")
	b.sees(short, "cannot guarantee")
	if removed := eval[string](b, `document.querySelector("del").textContent`); removed != "Hello there, could you maybe describe" {
		t.Errorf("the diff removes %q", removed)
	}
	b.inspect("playground-comparison")

	prompt := chromedp.JSPath(field("Prompt"))
	run(b, "edit", chromedp.SendKeys(prompt, "!"))
	b.awaits("no longer applies")
	if !eval[bool](b, find("button", "Run optimized")+".disabled") {
		t.Error("a stale proposal can be run")
	}
	run(b, "undo the edit", chromedp.SendKeys(prompt, "\b"))
	b.open("Run optimized")
	b.awaits("tokens removed")
	if got := lastMessages(engine); got != `["`+short+`"]` {
		t.Errorf("the engine got %s", got)
	}
	b.visit(eval[string](b, find("a", "Receipt")+".pathname"))
	b.sees("Prompt optimization", "Rewritten by")
	b.inspect("playground-receipt")
}

func TestAClientsPageTurnsOptimizationOnAndOff(t *testing.T) {
	b := signedIn(t)
	b.Client("ci")
	for _, want := range []bool{true, false} {
		b.visit("/clients/ci")
		b.open("Edit")
		run(b, "toggle optimization", chromedp.Click(chromedp.JSPath(`document.querySelector("[name=optimize]")`)))
		b.press("Save")
		if got := b.Admin(http.MethodGet, "/clients/ci", nil).Get("optimize_prompts"); !got.Exists() || got.Bool() != want {
			t.Errorf("the setting is %s, want %t", got.Raw, want)
		}
	}
}

// Package browser_test uses the console as an administrator does: in a real
// Chromium, against the real daemon.
package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const password = "correct horse battery"

// tab is a browser tab on a daemon. Any error in its console fails the test.
type tab struct {
	*harness.Daemon
	t   *testing.T
	ctx context.Context
}

// newDaemon prepares a daemon whose engine counts 400 fresh tokens, 9,600 cached and 60 of output.
func newDaemon(t *testing.T) *harness.Daemon {
	engine := enginetest.New(t, enginetest.Options{
		ContextTokens: 131072, OwnedBy: "vllm",
		Default: enginetest.Reply{Usage: &enginetest.Usage{Prompt: 10_000, Cached: 9600, Completion: 60}},
	})
	return harness.New(t, harness.Attached(engine.URL))
}

// signedIn starts a daemon, and sets its admin's password in a new tab.
func signedIn(t *testing.T) *tab {
	b := launch(t, newDaemon(t))
	b.setPassword(b.SetupLink())
	return b
}

func launch(t *testing.T, d *harness.Daemon) *tab {
	d.Launch()
	d.AwaitReady()
	return openTab(t, d)
}

func openTab(t *testing.T, d *harness.Daemon, more ...chromedp.ExecAllocatorOption) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(enginetest.Program(t, "chromium")), chromedp.WindowSize(1280, 900))
	options = append(options, more...)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == chromedp.ConsoleError) {
				t.Errorf("the console shows %s (%s)", message, message.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		watching.Wait()
	})
	return &tab{d, t, ctx}
}

func run[T any](b *tab, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
	return result
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	return run(b, "evaluate", chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

// find is a script for the visible element that matches selector and has the
// given text, in the open dialog if there is one.
func find(selector, text string) string {
	return fmt.Sprintf(`[...(document.querySelector("dialog[open]") ?? document).querySelectorAll(%s)]
		.find(e => e.checkVisibility() && (e.querySelector(":scope > span") ?? e).textContent.trim() === %s)`, quote(selector), quote(text))
}

func field(label string) string { return find("label", label) + "?.control" }

func (b *tab) visit(path string) {
	b.t.Helper()
	b.load("visit "+path, chromedp.Navigate(b.URL+path))
}

// load does something that leads to a new page, and waits until that has loaded.
func (b *tab) load(what string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	eval[bool](b, `window.left = true`)
	run(b, what, action)
	harness.Eventually(b.t, what+" has loaded a page", func() bool {
		loaded, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`!window.left && document.readyState === "complete"`)) // fails between pages
		return loaded
	})
}

// open clicks a button that stays on the page.
func (b *tab) open(text string) {
	b.t.Helper()
	run(b, "click "+text, chromedp.Click(chromedp.JSPath(find("button, summary", text))))
}

// press clicks a link or a button that leads to a page.
func (b *tab) press(text string) {
	b.t.Helper()
	b.load("press "+text, chromedp.Click(chromedp.JSPath(find("a, button[type=submit]", text))))
}

// fill types into fields, given as label and text pairs.
func (b *tab) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		input := field(pairs[i])
		eval[string](b, `(e => e.value = "")(`+input+`)`)
		run(b, "fill "+pairs[i], chromedp.SendKeys(chromedp.JSPath(input), pairs[i+1]))
	}
}

func choice(label, value string) chromedp.Action[chromedp.Void] {
	return chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`(e => { e.value = %s; e.dispatchEvent(new Event("change", {bubbles: true})) })(%s)`, quote(value), field(label)))
}

func (b *tab) text() string { return eval[string](b, `document.body.innerText`) }

func (b *tab) sees(texts ...string) {
	b.t.Helper()
	page := b.text()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.t.Fatalf("%q is not on the page:\n%s", text, page)
		}
	}
}

// hides wants a secret to be nowhere in the page's source.
func (b *tab) hides(secret string) {
	b.t.Helper()
	if strings.Contains(eval[string](b, `document.documentElement.outerHTML`), secret) {
		b.t.Errorf("the page holds %q", secret)
	}
}

func (b *tab) awaits(text string) {
	b.t.Helper()
	harness.Eventually(b.t, "the page shows "+text, func() bool { return strings.Contains(b.text(), text) })
}

// tile returns the figure of the tile with the given label.
func (b *tab) tile(label string) string {
	return eval[string](b, find("dt", label)+`.nextElementSibling.innerText`)
}

// secret returns what the page shows only once.
func (b *tab) secret() string {
	return eval[string](b, `document.querySelector(".reveal pre").textContent`)
}

func (b *tab) setPassword(link string) {
	b.t.Helper()
	b.visit(strings.TrimPrefix(link, b.URL))
	b.fill("Password", password, "Password again", password)
	b.press("Set password and sign in")
}

// ask sends a request with a client's key, and wants the given status.
func (b *tab) ask(key string, status int) {
	b.t.Helper()
	r := b.Do(http.MethodPost, "/v1/messages", key, `{"model":"claude-x","max_tokens":100,"messages":[{"role":"user","content":"Hi"}]}`)
	if r.Status != status {
		b.t.Fatalf("a request got %d %s, want %d", r.Status, r.Body, status)
	}
}

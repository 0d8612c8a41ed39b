//go:build agents

package services

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// browser is one person's Chromium, which moves between the daemon and the identity provider.
type browser struct {
	t     *testing.T
	ctx   context.Context
	close func()
}

func newBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(enginetest.Program(t, "chromium")), chromedp.IgnoreCertErrors, chromedp.WindowSize(1280, 900))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx, close: func() {
		closeTab()
		stopBrowser()
	}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("a browser shows:\n%s", b.text())
		}
		b.close()
	})
	return b
}

func (b *browser) visit(address string) {
	b.t.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Navigate(address)); err != nil {
		b.t.Fatalf("visit %s: %v", address, err)
	}
}

// text is "" between pages.
func (b *browser) text() string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerText`))
	return text
}

func (b *browser) awaits(text string) {
	b.t.Helper()
	harness.Eventually(b.t, "the page shows "+text, func() bool { return strings.Contains(b.text(), text) })
}

// use waits until a loaded page has a visible element e that matches a selector and a condition, and runs a statement on it.
func (b *browser) use(selector, condition, statement string) {
	b.t.Helper()
	script := fmt.Sprintf(`(e => { if (!e || document.readyState !== "complete") return false; %s; return true })(
		[...(document.querySelector("dialog[open]") ?? document).querySelectorAll(%q)].find(e => e.checkVisibility() && %s))`, statement, selector, condition)
	harness.Eventually(b.t, "the page has an element with "+condition, func() bool {
		done, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script)) // It fails between pages.
		return done
	})
}

func (b *browser) press(text string) {
	b.t.Helper()
	b.use("a, button", fmt.Sprintf("e.textContent.trim() === %q", text), "e.click()")
}

// fill sets fields, given as name and value pairs.
func (b *browser) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.use("input, select", fmt.Sprintf("e.name === %q", pairs[i]), fmt.Sprintf("e.value = %q", pairs[i+1]))
	}
}

func (b *browser) signInAtProvider(account string) {
	b.t.Helper()
	b.fill("login", account, "password", "any")
	b.press("Sign-in")
	b.press("Continue")
}

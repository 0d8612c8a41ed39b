package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestTheKeyboardAloneSignsInAndMakesAClient(t *testing.T) {
	b := signedIn(t)
	b.press("Sign out")
	b.visit("/clients")
	keys := func(keys string) {
		t.Helper()
		run(b, "wait for the focus", chromedp.Poll[bool](`document.activeElement !== document.body`))
		b.load("type", chromedp.KeyEvent(keys))
	}
	keys("admin" + kb.Tab + "not the password" + kb.Enter)
	b.sees("The name or the password is wrong")
	keys(password + kb.Enter)
	run(b, "skip to the content", chromedp.KeyEvent(kb.Tab+kb.Enter))
	b.tabTo(find("a, button", "New client"))
	keys(kb.Enter + "ci" + kb.Enter)
	b.ask(b.secret(), http.StatusOK)
}

// tabTo presses Tab until the element that a script finds has the focus.
func (b *tab) tabTo(element string) {
	b.t.Helper()
	for range 100 {
		if b.focusIsOn(element) {
			return
		}
		run(b, "tab", chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("Tab does not lead to %s", element)
}

func (b *tab) focusIsOn(element string) bool {
	return eval[bool](b, `document.activeElement === `+element)
}

func TestTheKeyboardGoesOnFromWhereItSentAForm(t *testing.T) {
	b := signedIn(t)
	for _, name := range []string{"ann", "bob"} {
		b.ask(b.Client(name), http.StatusOK)
	}
	stays := func(element string) {
		t.Helper()
		if !b.focusIsOn(element) {
			t.Fatalf("the focus is on %.80s", eval[string](b, `document.activeElement.outerHTML`))
		}
	}
	b.visit("/usage")
	b.tabTo(field("Client"))
	run(b, "open the list", chromedp.KeyEvent(kb.ArrowDown))
	run(b, "wait for the list", chromedp.Poll[bool](`document.activeElement.matches(":open")`))
	b.load("choose", chromedp.KeyEvent(kb.End+kb.Enter))
	if got := run(b, "location", chromedp.Location()); got != b.URL+"/usage?client=bob" {
		t.Errorf("the address is %s", got)
	}
	stays(field("Client"))

	b.visit("/settings/configurations")
	opener := find("button", "Change retention")
	b.tabTo(opener)
	b.load("save", chromedp.KeyEvent(kb.Enter+"x"+kb.Enter))
	run(b, "wait for the refusal", chromedp.Poll[bool](`document.activeElement.ariaInvalid === "true"`))
	run(b, "cancel", chromedp.KeyEvent(kb.Escape))
	stays(opener)
	b.load("save", chromedp.KeyEvent(kb.Enter+kb.End+strings.Repeat(kb.Backspace, 9)+"30"+kb.Enter))
	b.sees("Kept for 30 days")
	stays(opener)
}

func TestTabReachesEveryControlOfEveryPageAndShowsIt(t *testing.T) {
	b := signedIn(t)
	b.ask(b.Client("ci"), http.StatusOK)
	b.Limit("ci", "day", "5")
	walk := func(path string) {
		controls := eval[int](b, `window.missed = new Set([...document.querySelectorAll("a, button, input, select, textarea, summary")].filter(e => e.checkVisibility() && !e.disabled))
			addEventListener("keyup", ({target}) => [target, target.parentElement].some(e => getComputedStyle(e).outlineStyle !== "none") && missed.delete(target))
			missed.size`)
		run(b, "tab", chromedp.KeyEvent(strings.Repeat(kb.Tab, controls+10))) // a scrolling table is a stop too
		if missed := eval[[]string](b, `[...missed].filter(e => e.isConnected).map(e => e.outerHTML)`); len(missed) > 0 {
			t.Errorf("on %s, Tab misses %q", path, missed)
		}
	}
	b.everyPage(walk)
	for _, path := range []string{"/clients/ci", "/models/coder", "/models?view=deploy", "/clients?view=import"} {
		b.visit(path)
		walk(path)
	}
}

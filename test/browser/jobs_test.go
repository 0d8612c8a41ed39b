package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestAFirstRunLeadsFromNothingToACappedClient(t *testing.T) {
	b := signedIn(t)
	b.sees("Overview", "coder", "Ready", "ANTHROPIC_BASE_URL="+b.URL)
	b.press("Get a key")
	b.open("New client")
	b.fill("Name", "ci")
	b.press("Create client and key")
	key := b.secret()
	b.sees("ANTHROPIC_AUTH_TOKEN=" + key)
	b.ask(key, http.StatusOK)

	b.load("reload", chromedp.Reload())
	if strings.Contains(b.text(), key) {
		t.Error("the key is shown a second time")
	}
	b.open("Add limit")
	b.fill("Amount", "$0.00024")
	run(b, "choose", choice("Per", "month"))
	b.press("Add limit")
	b.sees("$0.00024 per month", "$0.00 left")
	b.ask(key, http.StatusTooManyRequests)

	b.press("Overview")
	b.sees("ci has used up its cost limit of $0.00024 per month")
	b.press("ci")
	b.open("Remove")
	b.press("Remove limit")
	b.ask(key, http.StatusOK)
	b.press("Activity")
	b.sees("Created the client ci", "Created a key for ci", "cost limit of $0.00024 per month → none")
}

func TestARateChangedInTheBrowserPricesTheNextRequest(t *testing.T) {
	b := signedIn(t)
	key := b.Client("ci")
	costs := func(total string) {
		t.Helper()
		b.ask(key, http.StatusOK)
		if b.Usage("ci").Cost != total {
			t.Fatalf("the total is %s, want %s", b.Usage("ci").Cost, total)
		}
	}
	costs("0.00024")

	b.press("Settings")
	b.open("Edit")
	b.awaits("would cost $0.00024.")
	b.fill("Input", " $0,30 ", "Output", "1,500")
	b.press("Save rates")
	b.sees("1,500 is ambiguous")
	if got := eval[string](b, `[document.activeElement.value, `+field("Input")+`.value].join("|")`); got != "1,500| $0,30 " {
		t.Errorf("the focused field and the input rate hold %q", got)
	}
	b.fill("Output", "5", "Cache read", "0")
	b.awaits("would cost $0.00042.")
	b.press("Save rates")
	b.sees("Override")
	costs("0.00066")

	b.open("Edit")
	b.fill("Cache read", kb.Backspace)
	b.press("Save rates")
	costs("0.00396") // blank is the input rate: 10,000 × 0.30 + 60 × 5 more

	b.open("Reset")
	b.press("Reset rates")
	costs("0.0042")
}

func TestUsageShowsExactTokensAndKeepsItsFiltersInTheAddress(t *testing.T) {
	b := signedIn(t)
	ci := b.Client("ci")
	for _, key := range []string{ci, ci, b.Client("ann")} {
		b.ask(key, http.StatusOK)
	}
	tokens := func(want string) {
		t.Helper()
		if got := b.tile("Fresh input") + " " + b.tile("Cache reads") + " " + b.tile("Output"); got != want {
			t.Fatalf("the tiles show %s, want %s", got, want)
		}
	}
	b.press("Usage")
	tokens("1,200 28,800 180")
	b.load("filter", choice("Client", "ci"))
	tokens("800 19,200 120")
	if got := run(b, "location", chromedp.Location()); got != b.URL+"/usage?client=ci" {
		t.Errorf("the address is %s", got)
	}
	b.press("30 days")
	b.press("Key")
	b.sees("ci · laptop", "<$0.01")
	b.press("Custom")
	b.press("Apply")
	tokens("800 19,200 120")
	for range 5 {
		b.load("back", chromedp.Evaluate[chromedp.Void](`history.back()`))
	}
	tokens("1,200 28,800 180")
	if got := eval[string](b, field("Client")+".value"); got != "" {
		t.Errorf("after Back, the filter shows %q", got)
	}
}

func TestTheOverviewKeepsItselfUpToDate(t *testing.T) {
	b := signedIn(t)
	b.ask(b.Client("ci"), http.StatusOK)
	b.awaits("96%")
}

func TestAwkwardNamesWorkAndStayText(t *testing.T) {
	b := signedIn(t)
	for _, name := range []string{"<script>", "=1+1", "a/b c", `"><img src=x onerror=x()>`, "100%+/?#"} {
		b.press("Clients")
		b.open("New client")
		b.fill("Name", name)
		b.press("Create client and key")
		b.ask(b.secret(), http.StatusOK)
		b.open("Add limit")
		b.fill("Amount", "7")
		b.press("Add limit")
		b.sees(name, "$7.00 per day")
		b.press("View usage")
		b.press("Client")
		b.press(name)
		b.sees(name+" · first key", "9,600")
		b.press("Activity")
		b.sees("Created the client " + name)
		b.press("Clients")
		b.press(name)
		b.open("Delete")
		b.sees("Delete " + name + "?")
		b.press("Delete client")
		b.sees("No clients yet")
	}
}

func TestKeysAndClientsAreStoppedOnlyAfterAsking(t *testing.T) {
	b := signedIn(t)
	old := b.Client("ci")
	b.visit("/clients/ci")
	b.open("Revoke")
	b.open("Cancel")
	b.ask(old, http.StatusOK)

	b.open("Rotate")
	b.press("Rotate key")
	key := b.secret()
	b.ask(old, http.StatusUnauthorized)
	b.open("Suspend")
	b.press("Suspend")
	b.ask(key, http.StatusForbidden)
	b.open("Resume")
	b.press("Resume")
	b.ask(key, http.StatusOK)
	b.open("Revoke")
	b.press("Revoke key")
	b.ask(key, http.StatusUnauthorized)
}

func TestAViewerIsInvitedAndSeesNoControls(t *testing.T) {
	b := signedIn(t)
	b.Client("ci")
	b.visit("/settings/administrators")
	b.open("New token")
	b.fill("Name", "grafana")
	b.press("Create token")
	if got := b.Do(http.MethodGet, "/api/v1/clients", b.secret(), nil); got.Get("clients.0.name").Str != "ci" {
		t.Errorf("the token got %d %s", got.Status, got.Body)
	}
	b.open("New account")
	b.fill("Name", "bob")
	b.press("Create account")
	b.setPassword(b.secret())
	harmless := func(path string) {
		b.sees("Viewer")
		if controls := eval[[]string](b, `[...document.querySelectorAll("main :is(form[method=post], dialog, [data-open], a.primary)")].map(e => e.outerHTML)`); len(controls) > 0 {
			t.Errorf("%s shows a viewer %q", path, controls)
		}
	}
	b.everyPage(harmless)
	for _, path := range []string{"/clients/ci", "/models/coder", "/models?view=deploy", "/clients?view=import"} {
		b.visit(path)
		harmless(path)
	}
}

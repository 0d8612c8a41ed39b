package browser_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/test/harness"
)

var screenshots = flag.String("screenshots", "", "a directory in which to save a picture of every page")

func TestEmptyPagesAreAccessibleAndFitTheScreen(t *testing.T) {
	skipUnlessLooking(t)
	b := launch(t, newDaemon(t))
	b.visit("/")
	b.inspect("sign-in")
	b.visit(strings.TrimPrefix(b.SetupLink(), b.URL))
	b.inspect("password")
	b.setPassword(b.SetupLink())
	b.everyPage(func(path string) { b.inspect("empty" + path) })
	b.visit("/clients")
	b.open("New client")
	b.press("Create client and key")
	b.inspect("refused-client")
	b.fill("Name", "ci")
	b.press("Create client and key")
	b.inspect("new-client")
}

func TestFullPagesAreAccessibleAndFitTheScreen(t *testing.T) {
	skipUnlessLooking(t)
	d := newDaemon(t)
	clients := []string{"ci", "code-review", "docs-bot", "nightly-evals", "<script>", strings.Repeat("a-very-long-name", 6)}
	seedUsage(t, d.StateDir, clients)
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.Admin(http.MethodPost, "/teams", `{"name":"Platform","share_cache":true}`)
	for _, name := range clients {
		b.ask(b.Client(name), http.StatusOK)
	}
	b.Admin(http.MethodPatch, "/clients/ci", `{"team":"Platform","weight":2}`)
	b.Admin(http.MethodPatch, "/clients/docs-bot", `{"suspended":true}`)
	b.Admin(http.MethodPost, "/clients/ci/keys", `{"label":"runner","agent":"reviewer","environment":"staging","expires":"2099-01-01T00:00:00Z"}`)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"cost","window":"month","amount":"50"},
		{"dimension":"requests","window":"day","amount":"1","action":"warn"},{"dimension":"concurrency","amount":"4","target":"model:coder"}]}`)
	b.Limit("code-review", "week", "5")
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0.2","cache_read_per_million":"0.02","output_per_million":"1"}`)
	b.Admin(http.MethodPost, "/tokens", `{"name":"grafana","role":"viewer"}`)
	b.Admin(http.MethodPost, "/administrators", `{"name":"on-call","role":"viewer"}`)
	b.Admin(http.MethodPost, "/providers", providertest.New(t, provider.Anthropic).Settings("anthropic"))
	b.Admin(http.MethodPut, "/providers/anthropic/clients/ci", nil)
	b.Admin(http.MethodPut, "/aliases", `{"name":"smart","models":["coder","anthropic/claude-opus-5-5"]}`)

	b.everyPage(func(path string) { b.inspect("full" + path) })
	b.tour("full", "/clients/ci", "/models/coder", "/usage?range=30d&by=client&chart=cost&without=user")
	for _, dialog := range [][2]string{{"/settings/pricing", "Edit"}, {"/clients/ci", "Edit"}, {"/clients/ci", "Add limit"}, {"/clients/ci", "New key"}, {"/clients/ci", "Delete"}} {
		b.visit(dialog[0])
		b.open(dialog[1])
		b.inspect("dialog" + dialog[0] + "-" + dialog[1])
	}
}

// seedUsage writes a month of requests to a daemon's ledger, before it starts.
func seedUsage(t *testing.T, stateDir string, clients []string) {
	db := must(store.Open(stateDir))
	defer db.Close()
	ledger := must(meter.Open(db, slog.Default(), time.UTC))
	defer ledger.Close()
	random, rates := rand.New(rand.NewPCG(1, 2)), must(pricing.HostedDefaults(pricing.TypedRates{}))
	var commits sync.WaitGroup
	for range 2000 {
		row := &meter.Row{ID: meter.NewID(time.Now().Add(-time.Duration(random.Int64N(30*24*60)) * time.Minute)), Outcome: meter.Answered, Rates: rates}
		row.Labels[meter.Client], row.Labels[meter.Model] = clients[random.IntN(1+random.IntN(len(clients)))], "coder"
		row.Price(pricing.Tokens{Fresh: random.Int64N(30_000), CacheRead: random.Int64N(100_000), Output: random.Int64N(6000)}, meter.Computed)
		commits.Go(func() {
			if err := ledger.Commit(row); err != nil {
				t.Error(err)
			}
		})
	}
	commits.Wait()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// everyPage visits each page that the main navigation and the pages' tabs lead to.
func (b *tab) everyPage(look func(path string)) {
	b.t.Helper()
	paths, seen := []string{"/"}, map[string]bool{}
	for i := 0; i < len(paths); i++ {
		if seen[paths[i]] {
			continue
		}
		b.visit(paths[i])
		if at := eval[string](b, `location.pathname + location.search`); !seen[at] { // a link may redirect
			seen[at] = true
			look(at)
		}
		seen[paths[i]] = true
		paths = append(paths, eval[[]string](b, `[...document.querySelectorAll("#menu a, .tabs a:not([aria-current])")].map(a => a.getAttribute("href"))`)...)
	}
	if !seen["/settings/administrators"] {
		b.t.Fatalf("the navigation led only to %v", seen)
	}
}

func TestTheMenuOfAPhoneLeadsToEveryPage(t *testing.T) {
	b := signedIn(t)
	run(b, "emulate", chromedp.EmulateViewport(390, 640))
	b.open("Menu")
	if hidden := eval[[]string](b, `[...document.querySelectorAll("#menu a")].filter(a => {
		const box = a.getBoundingClientRect()
		return !a.contains(document.elementFromPoint(box.right - 4, box.bottom - 4))
	}).map(a => a.innerText)`); len(hidden) > 0 {
		t.Errorf("the menu does not show %q", hidden)
	}
	b.photograph("menu")
	b.press("Activity")
	b.sees("Set the password of admin")
}

func (b *tab) tour(state string, paths ...string) {
	b.t.Helper()
	for _, path := range paths {
		b.visit(path)
		b.inspect(state + path)
	}
}

// faults is a script that lists axe's serious findings, and whatever sticks out of the screen.
const faults = `axe.run({resultTypes: ["violations"]}).then(({violations}) => [
	...violations.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary),
	...[document.documentElement, ...document.querySelectorAll("dialog[open], .table")]
		.filter(e => e.checkVisibility() && e.scrollWidth > e.clientWidth).map(e => "too wide: " + (e.ariaLabel ?? e.tagName)),
])`

var checksLooks = flag.Bool("looks", false, "check each page's accessibility and width, which takes minutes")

func isLooking() bool { return *checksLooks || *screenshots != "" }

// skipUnlessLooking skips a test whose only purpose is to inspect pages.
func skipUnlessLooking(t *testing.T) {
	if !isLooking() {
		t.Skip("it needs -looks, which make e2e gives")
	}
}

// inspect checks the page, light and dark, wide and narrow, if that was asked for.
func (b *tab) inspect(name string) {
	b.t.Helper()
	if !isLooking() {
		return
	}
	axe, err := os.ReadFile(filepath.Join(harness.Root(), "node_modules", "axe-core", "axe.min.js"))
	if err != nil && os.Getenv("CI") != "" {
		b.t.Fatal(err)
	} else if err != nil {
		b.t.Skip("axe-core is not installed; run npm ci")
	}
	eval[chromedp.Void](b, string(axe))
	// Colours do not depend on the width, so two of the four looks show every fault.
	looks := []struct {
		scheme string
		width  int64
	}{{"light", 390}, {"dark", 1280}, {"dark", 390}, {"light", 1280}}
	if *screenshots == "" {
		looks = looks[2:]
	}
	for i, look := range looks {
		run(b, "emulate", chromedp.Steps(chromedp.EmulateViewport(look.width, 844), colorScheme(look.scheme)))
		if i >= len(looks)-2 {
			for _, fault := range eval[[]string](b, faults) {
				b.t.Errorf("%s, %s, %d px: %s", name, look.scheme, look.width, fault)
			}
		}
		b.photograph(fmt.Sprintf("%s-%s-%d", name, look.scheme, look.width))
	}
}

// photograph saves a picture of the page, if pictures were asked for.
func (b *tab) photograph(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	file := strings.NewReplacer("/", "-", "?", "-", "&", "-", " ", "-").Replace(name) + ".png"
	if err := os.WriteFile(filepath.Join(*screenshots, file), run(b, "screenshot", chromedp.FullScreenshot(100)), 0o644); err != nil {
		b.t.Fatal(err)
	}
}

func colorScheme(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	})
}

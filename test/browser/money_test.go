package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"launchpad/meter/metertest"
)

func (b *tab) upload(label, text string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.t.Fatal(err)
	}
	run(b, "choose a file", chromedp.SetUploadFiles(chromedp.JSPath(field(label)), []string{path}))
}

// download returns the file behind a link, byte order mark and all.
func (b *tab) download(link string) string {
	return eval[string](b, `fetch(`+find("a", link)+`.href).then(r => r.arrayBuffer()).then(data => new TextDecoder("utf-8", {ignoreBOM: true}).decode(data))`)
}

func TestARequestIsFoundAndItsReceiptExplainsEveryFigure(t *testing.T) {
	b := signedIn(t)
	key := b.Client("=1+1")
	answer := b.Do(http.MethodPost, "/v1/messages", key, `{"model":"coder","max_tokens":100,"messages":[{"role":"user","content":"Hi"}]}`)
	b.Limit("=1+1", "month", "0.0001")
	b.ask(key, http.StatusTooManyRequests)

	b.press("Requests")
	run(b, "type the id", chromedp.SendKeys(chromedp.JSPath(`document.querySelector("input[name=id]")`), " "+answer.Get("id").String()))
	b.press("Find receipt")
	b.sees(answer.Header.Get("Request-Id"), "=1+1", "9,600", "$0.000144", "$0.00024", "$0.001536", "$0.00806")

	b.press("← Requests")
	b.load("filter", choice("Outcome", "refused"))
	b.load("open", chromedp.Click(chromedp.JSPath(`document.querySelector("tbody a")`)))
	b.sees("429", "cost limit", "The request was refused")

	b.visit("/requests")
	if file := b.download("Export as CSV"); !strings.HasPrefix(file, "\ufefftime,id,") || strings.Count(file, ",'=1+1,") != 2 || !strings.Contains(file, ",0.00024,0.001536,") {
		t.Errorf("the export is %s", file)
	}
	b.press("Gateway health")
	if got := b.tile("Answered") + " " + b.tile("Refused"); got != "100% 1" {
		t.Errorf("the tiles show %s", got)
	}
}

func TestSavingsFollowTheChosenModelsAndAnImportedPrice(t *testing.T) {
	b := signedIn(t)
	key := b.Client("ci")
	b.ask(key, http.StatusOK)

	b.visit("/settings/pricing")
	b.open("Import")
	b.upload("File", "Model;Input per million;Output per million\nacme/big;1000;zwei")
	b.press("Preview")
	b.sees("Line 2", "is not a number")
	b.upload("File", strings.Repeat(" ", 6<<20)+`{"o":{"litellm_provider":"openai","input_cost_per_token":1e-6,"output_cost_per_token":2e-6},
		"openai/unpriced":{"litellm_provider":"openai"},"dall-e-3":{"litellm_provider":"openai","mode":"image_generation"},
		"elsewhere/`+strings.Repeat("long", 20)+`":{"litellm_provider":"elsewhere"}}`)
	b.press("Preview")
	b.sees("1 model to change", "openai/o", "left out")
	eval[bool](b, `document.querySelector("details[name^=skipped]").open = true`)
	b.inspect("pricing-skipped")
	b.press("Cancel")
	b.open("Import")
	b.upload("File", "Model;Input per million;Output per million\nacme/big;1000;2000,5\nopenai/gpt-5.4;0,0000025;0,000015")
	b.press("Preview")
	b.sees("2 models to change", "check the unit", "$2,000.50")
	b.inspect("pricing-preview")
	b.press("Import these prices")
	b.sees("Imported the list prices of 2 models", "History")

	b.open("Change models")
	run(b, "choose", chromedp.Steps(choice("Comparison model", "acme/big"), choice("Reference model", "acme/big")))
	b.press("Save models")
	if got := b.Admin(http.MethodGet, "/prices/baselines", nil).Get("reference_model").Str; got != "acme/big" {
		t.Errorf("the reference model is %q", got)
	}
	b.ask(key, http.StatusOK)
	b.press("Savings")
	// 0.00806 against the default model, and then 10.12003 less 0.00024. The tier map pins the model, so routing saves nothing.
	if got := b.tile("On-box savings") + " " + b.tile("Net savings"); got != "$10.13 $0.00" {
		t.Errorf("the tiles show %s", got)
	}
	b.press("Overview")
	if got := b.tile("Saved in 30 days"); got != "$10.13" {
		t.Errorf("the overview shows %s", got)
	}

	b.visit("/settings/configurations")
	b.open("Change retention")
	b.fill("Days", "30 days")
	b.press("Save retention")
	b.sees("Kept for 30 days")
	if !eval[bool](b, `document.getElementById("retention").getBoundingClientRect().top < innerHeight`) {
		t.Error("after saving, the page has lost its place")
	}
}

func TestTheMachinesCostsGiveFullyLoadedSavingsAndSuggestedRates(t *testing.T) {
	d, _ := gpuDaemon(t)
	metertest.Fill(t, d.StateDir, metertest.Shape{Rows: 3000, Days: 3, Clients: []string{"ci"}, Zone: time.UTC})
	seedEnergy(d.StateDir)
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.press("Savings")
	b.sees("have not been entered")
	b.press("Hardware and power costs")
	b.open("Enter costs")
	b.fill("Electricity", "0.12", "Hardware price", "30000", "Lifetime", "3")
	b.press("Save costs")

	b.press("Savings")
	saved := b.tile("Fully loaded on-box savings")
	payback := b.tile("Hardware payback")
	if !strings.Contains(saved, "$") || !strings.HasSuffix(payback, " months") {
		t.Errorf("the tiles show %s and %s", saved, payback)
	}
	b.inspect("savings-loaded")
	b.press("Settings")
	b.open("Suggest rates")
	b.press("Apply rates")
	b.sees("Override", "Input $0.15 → ")
}

func TestMoneyPagesAreAccessibleAndFitTheScreen(t *testing.T) {
	skipUnlessLooking(t)
	d := newDaemon(t)
	clients := append([]string{"ci", "code-review", "<script>", strings.Repeat("a-very-long-name", 6)}, metertest.Names(5)...)
	metertest.Fill(t, d.StateDir, metertest.Shape{Rows: 6000, Days: 30, Clients: clients, Zone: time.UTC})
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.Admin(http.MethodPut, "/prices", fmt.Sprintf(`{"model":%q,"input_per_million":"2","output_per_million":"12"}`, metertest.GPT))
	b.tour("money", "/", "/usage?range=30d", "/requests", "/requests?view=health&range=30d", "/savings?range=30d", "/savings?model="+metertest.GPT+"&by=client", "/settings/pricing")
	for _, kind := range []string{"retried", "cached", "refused"} {
		b.visit("/requests/" + b.Admin(http.MethodGet, "/requests?kind="+kind, nil).Get("requests.0.id").String())
		b.inspect("receipt-" + kind)
	}

	b.visit("/usage?range=30d")
	b.press("Client")
	first := func() string { return eval[string](b, `document.querySelector("#breakdown tbody th").innerText`) }
	b.load("sort", chromedp.Click(chromedp.JSPath(find("thead a", "Client"))))
	if got := first(); got != "<script>" {
		t.Errorf("by name, the first row is %s", got)
	}
	b.press("<script>")
	b.sees("Usage · <script>")
	b.inspect("usage-detail")
}

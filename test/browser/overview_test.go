package browser_test

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"launchpad/engine/enginetest"
	"launchpad/gpu/gputest"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/meter/metertest"
	"launchpad/pricing"
	"launchpad/test/harness"
)

// seedWorkdays writes a month of a growing team's traffic, busiest in office hours, at up to peak requests an hour.
func seedWorkdays(t *testing.T, stateDir string, clients []string, peak float64) {
	db := must(store.Open(stateDir))
	defer db.Close()
	ledger := must(meter.Open(db, slog.Default(), time.UTC))
	defer ledger.Close()
	book := must(pricing.OpenBook(db, must(pricing.HostedDefaults(pricing.TypedRates{}))))
	traffic, now := metertest.Traffic{Random: rand.New(rand.NewPCG(3, 4)), Book: book, Clients: clients}, time.Now().UTC()
	var commits sync.WaitGroup
	for at := now.AddDate(0, 0, -30); at.Before(now); {
		if row := traffic.Row(at); row.Outcome != meter.Failed || now.Sub(at) > time.Hour {
			commits.Go(func() {
				if err := ledger.Commit(row); err != nil {
					t.Error(err)
				}
			})
		}
		load := (0.1 + max(math.Sin(float64(at.Hour()-6)*math.Pi/14), 0)) * (1 - now.Sub(at).Hours()/1500)
		if day := at.Weekday(); (day == time.Saturday || day == time.Sunday) && now.Sub(at) > 24*time.Hour {
			load /= 3
		}
		at = at.Add(time.Duration(traffic.Random.ExpFloat64() * float64(time.Hour) / (peak * load)))
	}
	commits.Wait()
}

// With -screenshots, this also makes the README's pictures.
func TestTheOverviewFollowsABusyBox(t *testing.T) {
	answer := make(chan struct{})
	coder := enginetest.New(t, enginetest.Options{ContextTokens: 131072, OwnedBy: "vllm", Default: enginetest.Reply{Wait: answer}})
	d := harness.New(t, harness.Attached(coder.URL)+"    max_concurrency: 16\n")
	d.Env = append(d.Env, gputest.New(t).Env())
	peak := 2.0
	if *screenshots != "" {
		peak = 300
	}
	seedWorkdays(t, d.StateDir, []string{"platform", "code-review", "nightly-evals", "docs-bot", "mobile", "support"}, peak)
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	key := b.Client("platform")
	var asking sync.WaitGroup
	for i := range 19 {
		asking.Go(func() {
			b.Do(http.MethodPost, "/v1/messages", key, fmt.Sprintf(`{"model":"coder","max_tokens":9,"messages":[{"role":"user","content":"%d"}]}`, i))
		})
	}
	shows := func(load string) {
		harness.Eventually(t, "the load is "+load, func() bool { return b.tile("Running")+" and "+b.tile("Waiting") == load })
	}
	b.open("Codex")
	shows("16 and 3")
	b.sees("Serving", "H100", "Estimated on-box savings")
	if got := eval[string](b, `document.activeElement.closest("details[open]")?.firstElementChild.innerText`); got != "Codex" {
		t.Errorf("after a refresh, the focus is in %q", got)
	}
	if *screenshots != "" {
		for _, shot := range [][3]string{{"usage", "/usage?range=30d", "dark"}, {"overview", "/", "light"}} {
			run(b, "emulate", chromedp.Steps(chromedp.EmulateViewport(1280, 860), colorScheme(shot[2])))
			b.visit(shot[1])
			b.photograph("readme-" + shot[0])
		}
	}
	close(answer)
	asking.Wait()
	shows("0 and 0")
}

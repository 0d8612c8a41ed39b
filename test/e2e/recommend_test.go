package e2e

import (
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/test/harness"
)

func TestRecommendationsComeFromTheLedger(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.Attached(enginetest.New(t, enginetest.Options{ContextTokens: 32768}).URL))
	db, err := store.Open(d.StateDir)
	if err != nil {
		t.Fatal(err)
	}
	ledger, err := meter.Open(db, slog.Default(), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	rates, _ := pricing.HostedDefaults(pricing.TypedRates{Input: "3", Output: "15"})
	var commits sync.WaitGroup
	record := func(client, model string, daysAgo int, tokens pricing.Tokens, cache meter.Cache) {
		for range 25 {
			row := &meter.Row{ID: meter.NewID(time.Now().AddDate(0, 0, -daysAgo)), Outcome: meter.Answered, Rates: rates, Cache: cache}
			row.Labels[meter.Client], row.Labels[meter.Model], row.Labels[meter.Place] = client, model, meter.Local
			if strings.Contains(model, "/") {
				row.Labels[meter.Place] = meter.External
			}
			row.Price(tokens, meter.Computed)
			commits.Go(func() { equal(t, "commit", ledger.Commit(row), nil) })
		}
	}
	warm, cold := pricing.Tokens{Fresh: 1000, CacheRead: 9000, Output: 100}, pricing.Tokens{Fresh: 10_000, Output: 100}
	for daysAgo := range 6 {
		pick := func(now bool, a, b pricing.Tokens) pricing.Tokens {
			return map[bool]pricing.Tokens{true: a, false: b}[now]
		}
		record("broke", "coder", daysAgo, pick(daysAgo == 0, cold, warm), "")
		record("recovered", "coder", daysAgo, pick(daysAgo == 2, cold, warm), "")
		record("steady", "coder", daysAgo, warm, "")
		record("replayed", "coder", daysAgo, cold, map[bool]meter.Cache{true: meter.CacheHit}[daysAgo > 0])
	}
	record("ci", "cloud/big", 1, cold, "")
	record("ci", "cloud/big", 1, pricing.Tokens{Fresh: 100_000, Output: 100}, "")
	record("ci", "cloud/vectors", 1, pricing.Tokens{Fresh: 500}, "")
	commits.Wait()
	equal(t, "close", [2]error{ledger.Close(), db.Close()}, [2]error{})
	d.Launch()
	d.AwaitReady()
	for _, client := range []string{"broke", "recovered", "steady", "replayed"} {
		d.Client(client)
	}

	r := d.Admin(http.MethodGet, "/recommendations", nil)
	equal(t, "recommendations", r.Get("recommendations.#.[kind,subject,link]").Raw,
		`[["hosted_model","cloud/big","/settings/names#aliases"],["prefix_cache","broke","/clients/broke"]]`)
	want(t, r, http.StatusOK, "25 requests that fit its window cost $0.79 at the provider, and would cost $0.04 here", "from 90% of its prompts to 0%")
	equal(t, "a day's lost reads for 30 days", r.Get("recommendations.1.estimated_monthly_saving").String(), "0.91125")
}

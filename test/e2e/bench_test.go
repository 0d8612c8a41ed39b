package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestABenchmarkOfTheRealLlamaServerSpendsNoLimit(t *testing.T) {
	t.Parallel()
	d := startLlama(t, 2048)
	key := d.Client("ci")
	d.Admin(http.MethodPut, "/limits", `{"scope":"appliance","limits":[{"dimension":"tokens","window":"month","amount":"5000"}]}`)

	out, err := d.Command("model", "bench", "coder", "--developers", "2", "--json").Output()
	must(t, err)
	run := gjson.ParseBytes(out)
	equal(t, "developers carried", run.Get("developers_carried").Int(), 2)
	if round := run.Get("rounds.0"); round.Get("answer_share").Float() < 0.99 || round.Get("cache_share").Float() < 0.5 {
		t.Errorf("answers were cut short, or conversations were not cached: %s", round.Raw)
	}
	equal(t, "production requests", d.Admin(http.MethodGet, "/usage", nil).Get("totals.requests").Int(), 0)
	if demo := d.Admin(http.MethodGet, "/usage?traffic=demo", nil).Get("totals.requests").Int(); demo < 100 {
		t.Errorf("the ledger has %d demo requests", demo)
	}

	// A restart counts the limits again from the ledger.
	d.Signal(syscall.SIGTERM)
	d.Wait()
	d.Launch()
	d.AwaitReady()
	want(t, d.Do(http.MethodPost, chatPath, key, turn("hi", 10, false)), http.StatusOK)
	hasAll(t, d.Run("model", "bench", "coder", "--list"), "done", "at least 2", "-t 1")
}

func TestABenchmarkGivesItsSlotsToAClient(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, enginetest.Options{ContextTokens: 4096})
	d := harness.Start(t, harness.Attached(engine.URL)+"    max_concurrency: 1\n")
	key := d.Client("ci")
	// The benchmark's turn would keep the only slot for good.
	engine.Script(func(r enginetest.Request) enginetest.Reply {
		if strings.Contains(string(r.Body), "ignore_eos") {
			return enginetest.Reply{Stall: make(chan struct{})}
		}
		return enginetest.Reply{}
	})
	id := d.Admin(http.MethodPost, "/benchmarks", `{"model":"coder"}`).Get("id").Str
	harness.Eventually(t, "a checkpoint of the benchmark's turn", func() bool {
		return strings.Contains(d.Admin(http.MethodGet, "/requests?traffic=demo", nil).Body, `"in_flight"`)
	})
	want(t, d.Do(http.MethodPost, "/api/v1/benchmarks", harness.AdminToken, `{"model":"coder"}`), http.StatusConflict, "already running")

	want(t, d.Do(http.MethodPost, chatPath, key, turn("hi", 10, false)), http.StatusOK)
	equal(t, "interruptions", d.Admin(http.MethodGet, "/benchmarks/"+id, nil).Get("interruptions").Int(), 1)

	hasAll(t, d.Run("model", "bench", "coder", "--cancel"), "nothing is known")
	equal(t, "state", d.Admin(http.MethodGet, "/benchmarks/"+id, nil).Get("state").Str, "cancelled")
	hasAll(t, d.Admin(http.MethodGet, "/activity", nil).Body, "benchmark.start", "benchmark.cancel")
	want(t, d.Do(http.MethodPost, "/api/v1/benchmarks", harness.AdminToken, `{"model":"other"}`), http.StatusNotFound)
}

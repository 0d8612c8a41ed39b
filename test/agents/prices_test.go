//go:build agents

package agents

import (
	"math"
	"net/http"
	"path/filepath"
	"testing"

	"launchpad/engine/enginetest"
)

func TestClaudeCodesCostIsTheLedgers(t *testing.T) {
	daemon, engine := serve(t, 131072)
	daemon.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0.2","cache_read_per_million":"0.02","output_per_million":"1"}`)
	engine.Script(func(req enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Usage: &enginetest.Usage{Prompt: enginetest.Tokens(req.Body), Cached: 5000, Completion: 40}}
	})
	key, d := daemon.Client(client), newDesk(t, claude)
	d.connect(daemon, key, "--write")
	prices := read(t, filepath.Join(d.project, "..", ".claude", "launchpad-prices.json"))
	// A test cannot install managed settings. Claude Code also takes them from a program that hosts it.
	d.env = append(d.env, "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST=1", "ANTHROPIC_BASE_URL="+daemon.URL, "ANTHROPIC_AUTH_TOKEN="+key)

	var reported float64
	for _, model := range []string{"opus", "haiku", "coder"} {
		events := d.run("--managed-settings", prices, "--model", model, "hi").events
		reported += events[len(events)-1].Get("total_cost_usd").Float()
	}

	ledger := daemon.Totals(client).Get("estimated_cost").Float()
	t.Logf("Claude Code says $%f, and the ledger $%f", reported, ledger)
	if ledger == 0 || math.Abs(reported-ledger) > 1e-9 {
		t.Error("the costs differ")
	}
}

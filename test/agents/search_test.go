//go:build agents

package agents

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

// searchingDesk is a desk whose key may use a search service.
func searchingDesk(t *testing.T, a agent) (*desk, *harness.Daemon, *enginetest.Engine, *providertest.SearXNG) {
	daemon, engine := serve(t, 131072)
	service, key := providertest.NewSearXNG(t), daemon.Client(client)
	daemon.Admin(http.MethodPost, "/providers", object{"name": "searxng", "base_url": service.URL, "search_price": "0.005"})
	daemon.Admin(http.MethodPut, "/providers/searxng/clients/"+client, nil)
	daemon.Limit(client, "day", "5")
	d := newDesk(t, a)
	d.connect(daemon, key, "--write")
	return d, daemon, engine, service
}

func offers(req enginetest.Request, tool string) bool {
	return gjson.GetBytes(req.Body, `tools.#(function.name=="`+tool+`")`).Exists()
}

func TestClaudeCodeSearchesTheWeb(t *testing.T) {
	d, daemon, engine, service := searchingDesk(t, claude)
	engine.Script(func(req enginetest.Request) enginetest.Reply {
		results := toolResults(req)
		switch isSearcher := offers(req, "web_search"); {
		case isSearcher && len(results) == 0:
			return identified(call("web_search", object{"query": "high tide"}), 0)
		case isSearcher:
			return enginetest.Reply{Text: []string{"I read: " + results[0].String()}}
		case len(results) == 0:
			return identified(call("WebSearch", object{"query": "high tide"}), 0)
		}
		return enginetest.Reply{Text: []string{"Found it."}}
	})

	o := d.run("--allowedTools=WebSearch", "When is high tide?")

	requests := engine.Requests()
	shown := toolResults(requests[len(requests)-1])[0].String()
	if !strings.Contains(shown, `"url":"https://go.example/doc/tides"`) || !strings.Contains(shown, "High water is at 14:07.") || len(service.Queries()) != 1 {
		t.Errorf("after %d searches, Claude Code showed its model %q:\n%s", len(service.Queries()), shown, o.output)
	}
	if fees := daemon.Admin(http.MethodGet, "/usage?provider=searxng", nil).Get("totals.estimated_cost").Str; fees != "0.005" {
		t.Errorf("the search cost %s", fees)
	}
}

func TestClaudeCodeIsNotOfferedASearchThatCannotRun(t *testing.T) {
	daemon, engine := serve(t, 131072)
	d := newDesk(t, claude)
	d.connect(daemon, daemon.Client(client), "--write")
	d.run("When is high tide?")
	if req := engine.Requests()[0]; offers(req, "WebSearch") || !offers(req, "Read") {
		t.Errorf("the model has the tools %s", gjson.GetBytes(req.Body, "tools.#.function.name"))
	}
}

func TestCodexSearchesTheWebAndKeepsTheResults(t *testing.T) {
	d, _, engine, service := searchingDesk(t, codex)
	engine.Queue(identified(call("web_search", object{"query": "high tide"}), 0), identified(codex.shell("cat notes.txt"), 1))

	o := d.run("When is high tide?")

	requests := engine.Requests()
	if len(requests) != 3 || len(service.Queries()) != 1 || !offers(requests[0], "web_search") || !strings.Contains(o.output, `"web_search"`) {
		t.Fatalf("%d requests and %d searches:\n%s", len(requests), len(service.Queries()), o.output)
	}
	afterSearch, nextTurn := gjson.GetBytes(requests[1].Body, "messages").Raw, gjson.GetBytes(requests[2].Body, "messages").Raw
	if !strings.Contains(afterSearch, "High water is at 14:07.") || !strings.HasPrefix(nextTurn, strings.TrimSuffix(afterSearch, "]")) {
		t.Errorf("the model read %s, and in Codex's next turn %s", toolResults(requests[1]), toolResults(requests[2]))
	}
}

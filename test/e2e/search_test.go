package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

var searchTool = map[harness.Dialect]string{
	harness.Messages:  `"tools":[{"type":"web_search_20250305","name":"web_search","max_uses":2}]`,
	harness.Responses: `"tools":[{"type":"web_search"}],"max_tool_calls":2`,
}

var searchingManners = []manner{streamedManners[0], unstreamedManners[0], streamedManners[2], unstreamedManners[2]}

var roundUsage = &enginetest.Usage{Prompt: 100, Completion: 5}

func searchFor(queries ...string) enginetest.Reply {
	reply := enginetest.Reply{Reasoning: []string{"Hm."}, Usage: roundUsage}
	for i, query := range queries {
		reply.ToolCalls = append(reply.ToolCalls, enginetest.ToolCall{ID: fmt.Sprint("c", i), Name: "web_search", Arguments: fmt.Sprintf(`{"query":%q}`, query)})
	}
	return reply
}

// newSearchBox has a search service, at a cent a search, which its client may use.
func newSearchBox(t *testing.T) (*box, *providertest.SearXNG) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Text: []string{"At 14:07."}, Usage: roundUsage}})
	service := providertest.NewSearXNG(t)
	b.Run("provider", "add", "searxng", "--base-url", service.URL+"/search", "--search-price", "0.01")
	b.Run("provider", "allow", "searxng", "ci")
	return b, service
}

func (b *box) lastResult() string {
	return b.sent().Get(`messages.#(role=="tool")#.content|@reverse|0`).String()
}

func TestASearchIsRunShownPricedAndRemembered(t *testing.T) {
	b, service := newSearchBox(t)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"concurrency","amount":"1"},{"dimension":"cost","window":"day","amount":"1"}]}`)
	for i, m := range searchingManners {
		b.engine.Queue(searchFor("!!g high & tide"))
		r := b.askWith(m, searchTool[m.Dialect])
		want(t, r, http.StatusOK, "https://go.example/doc/tides", "At 14:07.")
		if !m.Succeeded(r) || strings.Contains(r.Body, "javascript") || !strings.Contains(b.lastResult(), "High water is at 14:07.") {
			t.Fatalf("%s: the model read %q, and the client got %s", m, b.lastResult(), r.Body)
		}
		equal(t, "the query", service.Queries()[i], "g high & tide")
		equal(t, "the output that the second round may write", b.sent().Get("max_tokens").Int(), 95)
		equal(t, m.String()+": the receipt",
			b.receiptOf(r).Get("[outcome,web_searches,web_search_fees,fresh_input_tokens,output_tokens,estimated_cost,routing_savings,attempts.#.[model,estimated_cost]]").Raw,
			`["answered",1,"0.01",200,10,"0.010036","0",[["coder","0.000018"],["web search","0.01"],["coder","0.000018"]]]`)
		if m.stream {
			continue
		}
		lastRound := b.sent().Get("messages").Raw
		answer := `{"role":"assistant","content":` + r.Get("content").Raw + `}`
		if m.Dialect == harness.Responses {
			answer = strings.TrimSuffix(r.Get("output").Raw[1:], "]")
		}
		first := m.Body(harness.Ask{Prompt: "hi", MaxTokens: 100, Fields: searchTool[m.Dialect]})
		want(t, b.post(m.Path, strings.TrimSuffix(first, "]}")+","+answer+`,{"role":"user","content":"Thanks."}]}`), http.StatusOK)
		if next := b.sent().Get("messages").Raw; !strings.HasPrefix(next, strings.TrimSuffix(lastRound, "]")) {
			t.Errorf("%s: the next turn is\n%s\nafter\n%s", m, next, lastRound)
		}
	}
	equal(t, "what left the box", b.Admin(http.MethodGet, "/usage?provider=searxng", nil).Get("totals.estimated_cost").Str, "0.04")
	equal(t, "requests", b.Totals("ci").Get("requests").Int(), 6)
	equal(t, "those retried", b.Totals("ci").Get("retried_requests").Int(), 0)
	equal(t, "the limit", b.Admin(http.MethodGet, "/clients/ci/limits", nil).Get(`limits.#(dimension=="cost").[used,held]`).Raw, fmt.Sprintf(`[%q,"0"]`, b.Usage("ci").Cost))
	equal(t, "the listing", b.Do(http.MethodGet, "/v1/models", b.key, nil).Get("data.#.[id,web_search]").Raw, `[["coder",true]]`)
}

func TestAnthropicsSDKReadsAStreamOfSearches(t *testing.T) {
	b, service := newSearchBox(t)
	b.engine.Queue(searchFor("one", "two"))
	client := anthropic.NewClient(option.WithBaseURL(b.URL), option.WithAPIKey(b.key))
	tool := anthropic.WebSearchTool20250305Param{AllowedDomains: []string{"go.example/doc"}}
	stream := client.Messages.NewStreaming(t.Context(), anthropic.MessageNewParams{
		Model: "coder", MaxTokens: 100, Tools: []anthropic.ToolUnionParam{{OfWebSearchTool20250305: &tool}},
		ToolChoice: anthropic.ToolChoiceParamOfTool("web_search"),
		Messages:   []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("hi"))},
	})
	var message anthropic.Message
	for stream.Next() {
		must(t, message.Accumulate(stream.Current()))
	}
	must(t, stream.Err())
	got := gjson.Parse(message.RawJSON())
	equal(t, "the blocks", got.Get("content.#.type").Raw, `["thinking","server_tool_use","server_tool_use","web_search_tool_result","web_search_tool_result","text"]`)
	equal(t, "a search", got.Get("[content.2.input.query,content.4.content.#.[title,page_age]]").Raw, `["two",[["Tide tables","2026-12-01"]]]`)
	equal(t, "its id", message.Content[4].ToolUseID, message.Content[2].ID)
	equal(t, "the usage", got.Get("usage.[input_tokens,output_tokens,server_tool_use.web_search_requests]").Raw, "[200,10,2]")
	equal(t, "the query", service.Queries()[0], "one site:go.example")
	equal(t, "the first choice", gjson.GetBytes(b.engine.Requests()[0].Body, "tool_choice.function.name").Str, "web_search")
	equal(t, "the second choice", b.sent().Get("tool_choice").Raw, "")
}

func TestASearchThatCannotRunSaysSoAndCostsNothing(t *testing.T) {
	b, service := newSearchBox(t)
	m := streamedManners[0]
	fails := func(code string, sent int) {
		t.Helper()
		before := len(service.Queries())
		r := b.askWith(m, searchTool[m.Dialect])
		want(t, r, http.StatusOK, `"error_code":"`+code+`"`, "end_turn")
		if len(service.Queries())-before != sent || b.receiptOf(r).Get("web_searches").Exists() || !strings.Contains(b.lastResult(), "failed") {
			t.Errorf("%s: %d queries were sent, and the receipt is %s", code, len(service.Queries())-before, b.receiptOf(r))
		}
	}
	b.engine.Queue(searchFor(" "))
	fails("invalid_tool_input", 0)

	service.Status.Store(http.StatusForbidden)
	b.engine.Queue(searchFor("private words"))
	fails("unavailable", 1)
	rows := fmt.Sprint(b.rowsOf("ci"))
	equal(t, "the ledger has the cause, and not the query", strings.Contains(rows, "search.formats") && !strings.Contains(rows, "private"), true)

	b.Limit("ci", "day", "0.009")
	b.engine.Queue(searchFor("tide"))
	fails("too_many_requests", 0)

	b.Limit("ci", "day", "1")
	b.engine.Script(func(req enginetest.Request) enginetest.Reply {
		if gjson.GetBytes(req.Body, `messages.#(role=="tool")`).Exists() {
			return enginetest.Reply{}
		}
		b.Do(http.MethodDelete, "/api/v1/providers/searxng/clients/ci", harness.AdminToken, nil)
		return searchFor("tide")
	})
	fails("unavailable", 0)
}

func TestAModelThatNeverStopsSearchingIsStopped(t *testing.T) {
	b, service := newSearchBox(t)
	b.engine.Script(func(enginetest.Request) enginetest.Reply { return searchFor("again") })
	for i, m := range searchingManners {
		r := b.askWith(m, searchTool[m.Dialect])
		if !m.Succeeded(r) || len(service.Queries()) != 2*(i+1) || len(b.engine.Requests()) != 4*(i+1) || b.sent().Get("tools").Exists() {
			t.Fatalf("%s: %d searches and %d runs gave %s", m, len(service.Queries()), len(b.engine.Requests()), brief(r))
		}
	}
}

func TestASearchBesideAClientsCallEndsTheAnswer(t *testing.T) {
	b, _ := newSearchBox(t)
	both := searchFor("tide")
	both.ToolCalls = append(both.ToolCalls, enginetest.ToolCall{ID: "r", Name: "Read", Arguments: "{}"})
	b.engine.Queue(both)
	r := b.askWith(unstreamedManners[0], `"tools":[{"type":"web_search_20250305","name":"web_search"},{"name":"Read","input_schema":{}}]`)
	equal(t, "the answer", r.Get("[stop_reason,content.#.type]").Raw, `["tool_use",["thinking","tool_use","server_tool_use","web_search_tool_result"]]`)

	// Anthropic would refuse results that it cannot decrypt.
	mock := b.reach(t, provider.Anthropic)
	want(t, b.post(messagesPath, `{"model":"anthropic/claude-haiku-4-5","max_tokens":9,"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":`+
		r.Get("content").Raw+`},{"role":"user","content":[{"type":"tool_result","tool_use_id":"r","content":"ok"}]}]}`), http.StatusOK)
	equal(t, "what Anthropic gets", mock.Last().Get("messages.1.content.#.type").Raw, `["tool_use"]`)
}

func TestAFailedLaterRoundLeavesTheEarlierOnesPaidFor(t *testing.T) {
	b, _ := newSearchBox(t)
	b.Limit("ci", "day", "1")
	b.engine.Queue(searchFor("tide"), enginetest.Reply{Status: 500}, enginetest.Reply{Status: 500})
	r := b.askWith(streamedManners[0], searchTool[harness.Messages])
	want(t, r, http.StatusOK, "web_search_tool_result", "event: error")
	equal(t, "the receipt", b.receiptOf(r).Get("[outcome,status,estimated_cost]").Raw, `["failed","computed","0.010018"]`)
	equal(t, "the limit", b.Admin(http.MethodGet, "/clients/ci/limits", nil).Get("limits.0.[used,held]").Raw, `["0.010018","0"]`)
}

func TestWithNoSearchServiceNothingIsMadeUp(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	service := providertest.NewSearXNG(t)
	b.Admin(http.MethodPost, "/providers", object{"name": "searxng", "base_url": service.URL}) // It is allowed to nobody.
	for _, m := range searchingManners {
		want(t, b.askWith(m, searchTool[m.Dialect]), http.StatusBadRequest, "web_search is not available", "search service")
	}
	equal(t, "runs", len(b.engine.Requests()), 0)
	r := b.askWith(unstreamedManners[2], `"tools":[{"type":"web_search"},{"type":"function","name":"f"}]`)
	want(t, r, http.StatusOK)
	equal(t, "the notice", strings.HasPrefix(r.Header.Get("X-Launchpad-Notice"), "tool web_search dropped"), true)
	equal(t, "the tools", b.sent().Get("tools.#.function.name").Raw, `["f"]`)
	want(t, b.askFor("searxng/any"), http.StatusNotFound)
}

func TestAProvidersOwnSearchesAreHeldAndBilled(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	const answer = `{"type":"message","role":"assistant","content":[{"type":"text","text":"At 14:07."}],"stop_reason":"end_turn",` +
		`"usage":{"input_tokens":15000,"output_tokens":10,"server_tool_use":{"web_search_requests":2}}}`
	far := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/count_tokens") {
			fmt.Fprint(w, `{"input_tokens":50}`)
		} else {
			fmt.Fprint(w, answer)
		}
	}))
	t.Cleanup(far.Close)
	b.Admin(http.MethodPost, "/providers", object{"name": "anthropic", "base_url": far.URL, "key": "k"})
	b.Admin(http.MethodPut, "/providers/anthropic/clients/ci", nil)
	body := harness.Messages.Body(harness.Ask{Model: "anthropic/claude-haiku-4-5", Prompt: "hi", MaxTokens: 100, Fields: searchTool[harness.Messages]})

	b.Limit("ci", "day", "0.05") // This covers the tokens that two searches may add, but not their fees as well.
	want(t, b.post(messagesPath, body), http.StatusTooManyRequests)
	b.Limit("ci", "day", "1")
	r := b.post(messagesPath, body)
	want(t, r, http.StatusOK, `"web_search_requests":2`)
	equal(t, "the receipt", b.receiptOf(r).Get("[web_searches,estimated_cost,routing_savings]").Raw, `[2,"0.03505","0"]`)
}

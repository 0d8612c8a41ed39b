package provider_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/provider/providertest"
)

const billing = `"system":[{"type":"text","text":"x-anthropic-billing-header: cc_version=1.2;"},{"type":"text","text":"rules","cache_control":{"type":"ephemeral","ttl":"1h"}}]`

func TestMessagesReachAnthropicIntact(t *testing.T) {
	const claude = "anthropic/claude-opus-5" // It takes a forced call.
	w := newWorld(t)
	w.mock(claude).Accept("future")
	members := billing + `,"future":{"z":1.0,"a":[]},"thinking":{"type":"dreaming"},"container":"c","metadata":{"user_id":"u"},
		"tools":[{"type":"web_search_20250305","name":"web_search"},{"name":"f","input_schema":{"type":"object"},"defer_loading":true}],
		"tool_choice":{"type":"tool","name":"web_search"},"messages":[{"role":"user","content":[{"type":"hologram","beam":3},` +
		`{"type":"image","source":{"type":"url","url":"https://example.test/a.png"}},{"type":"document","source":{"type":"file","file_id":"f"}}]},` +
		`{"role":"assistant","content":[{"type":"thinking","thinking":"t","signature":"` + providertest.Sign("t") + `"},{"type":"redacted_thinking","data":"x"}]},` +
		`{"role":"user","content":"more"},{"role":"system","content":[{"type":"text","text":"note","cache_control":{"type":"ephemeral"}}],"clear_at":"never"}]`
	client := http.Header{"Anthropic-Beta": {"one,two", "three"}, "Anthropic-Version": {"2030-01-01"}, "X-Api-Key": {"lp_own"},
		"Authorization": {"Bearer lp_own"}, "Cookie": {"lp_own"}, "Anthropic-Workspace-Id": {"lp_own"}}
	r := w.ok(w.try(claude, asMessages, members, dialect.Sending{}, client))
	for name, v := range gjson.Parse("{" + members + "}").Map() {
		expect(t, r.sent, name, v.Raw)
	}
	expect(t, r.sent, "model", `"claude-opus-5"`, "max_tokens", "32000", "stream", "false")
	got := w.mock(claude).Last().Header
	if got.Get("Anthropic-Beta") != "one,two,three" || got.Get("Anthropic-Version") != "2030-01-01" || strings.Contains(fmt.Sprint(got), "lp_own") {
		t.Errorf("headers: %v", got)
	}
	if r.fit.Notices != nil || r.fit.Unbounded != "the server tool web_search" {
		t.Errorf("fit: %+v", r.fit)
	}
	if _, err := (chat.Server{}).Check(read(asMessages, members)); err == nil {
		t.Error("an engine took it too")
	}
}

func TestOnlyAnthropicGetsTheBillingBlockAndBetas(t *testing.T) {
	w := newWorld(t)
	for _, model := range models {
		r := w.ok(w.try(model, asMessages, billing+","+tools[asMessages], dialect.Sending{}, http.Header{"Anthropic-Beta": {"one"}}))
		if strings.Contains(r.sent, "billing") != (model == claude) || (w.mock(model).Last().Header.Get("Anthropic-Beta") != "") != (model == claude) {
			t.Errorf("%s: sent %s", model, r.sent)
		}
	}
}

func TestAServerToolIsSentDroppedOrRefused(t *testing.T) {
	const fetch = `"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]`
	w := newWorld(t)
	for _, model := range models[1:] {
		if r := w.ask(model, asMessages, fetch); strings.Contains(r.sent, "web_fetch") || r.fit.Unbounded != "" || !strings.Contains(fmt.Sprint(r.fit.Notices), "web_fetch") {
			t.Errorf("%s: %+v", model, r)
		}
		if r := w.try(model, asMessages, fetch+`,"tool_choice":{"type":"any"}`, dialect.Sending{}, nil); r.err == nil || r.sent != "" {
			t.Errorf("%s, forced: %+v", model, r)
		}
	}
	block := func(b string) string { return `"messages":[{"role":"user","content":[` + b + `]}]` }
	const byURL = `{"type":"document","source":{"type":"url","url":"https://example.test/a"}}`
	for members, want := range map[string]string{
		`"tools":[{"type":"bash_20250124","name":"bash"}],"mcp_servers":[]`: "", `"fallbacks":"default"`: "fallbacks",
		`"context_management":{"edits":[{"type":"compact_20260112"}]}`: "compact_20260112", `"mcp_servers":[{}]`: "mcp_servers",
		block(`{"type":"tool_result","tool_use_id":"a","content":[` + byURL + `]}`):                   "by URL",
		block(`{"type":"tool_addition","tool":{"definition":{"type":"web_fetch_1","name":"fetch"}}}`): "fetch",
	} {
		if got := must(messages.Server{}.Check(read(asMessages, members))).Unbounded; !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q", members, got)
		}
	}
}

func TestALoweredCapBoundsTheThinkingBudget(t *testing.T) {
	w := newWorld(t)
	for limit, want := range map[int64]string{32000: "31999", 8000: "6000", 1100: "1024", 1024: ""} {
		r := w.ok(w.try(claude, asMessages, `"thinking":{"type":"enabled","budget_tokens":31999}`, dialect.Sending{MaxTokens: limit}, nil))
		expect(t, r.sent, "max_tokens", fmt.Sprint(limit), "thinking.budget_tokens", want)
	}
	expect(t, w.ok(w.try(claude, asMessages, `"max_tokens":0`, dialect.Sending{MaxTokens: 1}, nil)).sent, "max_tokens", "0")
}

const wholeAnswer = `{"id":"msg_1","type":"message","role":"assistant","model":"asked","future":{"a":[1]},"container":{"id":"c"},"content":[
	{"type":"thinking","thinking":"hm\n","signature":"genuine"},{"type":"redacted_thinking","data":"x"},
	{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{"query":"q \"r\""}},
	{"type":"web_search_tool_result","tool_use_id":"srvtoolu_1","content":[{"encrypted_content":"e"}]},
	{"type":"text","text":"one","citations":[{"type":"web_search_result_location","url":"u"}]},{"type":"text","text":"two"},{"type":"hologram","beam":null},
	{"type":"tool_use","id":"toolu_1","name":"ls","input":{},"caller":{"type":"direct"}}],
	"stop_reason":"pause_turn","stop_sequence":null,"stop_details":null,"context_management":{"applied_edits":[]},
	"usage":{"input_tokens":5,"cache_creation_input_tokens":0,"cache_read_input_tokens":7,"output_tokens":9,"server_tool_use":{"web_search_requests":1}}}`

func TestAnthropicsAnswerArrivesIntactStreamedOrNot(t *testing.T) {
	pass := func(answer string, streams bool) string {
		req := read(asMessages, fmt.Sprintf(`"stream":%t`, streams))
		out, _, err := relay(messages.Server{}, asMessages.NewWriter(req, dialect.Head{Model: "asked"}), []byte(answer))
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	stream := pass(wholeAnswer, true)
	for _, out := range []string{pass(wholeAnswer, false), pass(stream, false), pass(pass(stream, true), false)} {
		if !json.Valid([]byte(out)) || !reflect.DeepEqual(gjson.Parse(out).Value(), gjson.Parse(wholeAnswer).Value()) {
			t.Errorf("got %s", out)
		}
	}
	if m := accumulate(t, stream); len(m.Content) != 8 || m.Content[0].Signature != "genuine" || m.StopReason != "pause_turn" || m.Usage.CacheReadInputTokens != 7 {
		t.Errorf("the SDK read %s", m.RawJSON())
	}

	const delta = `data: {"type":"content_block_delta","index":5,"delta":{"type":"text_delta","text":"two"}}`
	cite := `data: {"type":"content_block_delta","index":5,"delta":{"type":"citations_delta","citation":{"n":1}}}` + "\n\n"
	stream = strings.Replace(stream, delta, cite+cite+`data: {"type":"novelty","x":1}`+"\n\n"+delta, 1)
	expect(t, pass(stream, false), "content.5", `{"type":"text","text":"two","citations":[{"n":1},{"n":1}]}`)
	if out := pass(stream, true); !strings.Contains(out, "event: novelty\n") {
		t.Errorf("an unknown event was lost: %s", out)
	}
}

func TestAStreamThatOpenedWithAHeartbeatIsStillWhole(t *testing.T) {
	w := asMessages.NewWriter(read(asMessages, `"stream":true`), dialect.Head{})
	beat := w.Heartbeat(nil)
	out, _, _ := relay(messages.Server{}, w, []byte(wholeAnswer))
	if m := accumulate(t, string(beat)+out); strings.Contains(out, "message_start") || len(m.Content) != 8 || m.Usage.InputTokens != 5 {
		t.Errorf("got %s", out)
	}
}

func TestACutCallIsNeverWhole(t *testing.T) {
	w := newWorld(t)
	for _, model := range models {
		w.mock(model).Always(providertest.Reply{Output: 99, Calls: []providertest.Call{{Name: "ls", Arguments: `{"path":"a`}}})
		for c, path := range map[dialect.Codec]string{asMessages: "content", asResponses: "output"} {
			r := w.ok(w.try(model, c, tools[c], dialect.Sending{Stream: true, MaxTokens: 20}, nil))
			if r.end.Reason != dialect.HitCap || strings.Contains(gjson.Get(r.out, path).Raw, `"ls"`) {
				t.Errorf("%s from %s: %s", c.Name(), model, r.out)
			}
		}
	}
}

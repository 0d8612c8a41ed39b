package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"launchpad/internal/dialect"
)

const marker = `{"type":"ephemeral"}`

func TestCacheMarkersArePlacedWhereTheyPay(t *testing.T) {
	const opening = `"messages":[{"role":"system","content":"rules"},{"role":"user","content":"a"}`
	w := newWorld(t)
	expect(t, w.ask(claude, asChat, opening+"]").sent, "system.0.cache_control", marker, "messages.0.content.0.cache_control", "")
	turn := `,{"role":"assistant","content":"b"},{"role":"user","content":"c"}`
	expect(t, w.ask(claude, asChat, opening+turn+turn+"]").sent, "messages.0.content.0.cache_control", "",
		"messages.2.content.0.cache_control", marker, "messages.4.content.0.cache_control", marker)
}

func TestAClientsCacheMarkersAreMapped(t *testing.T) {
	part := func(ttl string) string {
		return `{"type":"text","text":"a","cache_control":{"type":"ephemeral","ttl":"` + ttl + `"}}`
	}
	members := `"messages":[{"role":"user","content":[` + strings.Join([]string{part("1h"), part("1h"), part("5m"), part("1h")}, ",") + `]},
		{"role":"user","content":"b","cache_control":{"type":"ephemeral"}}]`
	w := newWorld(t)
	expect(t, w.ask(claude, asChat, members).sent, "messages.0.content.#.cache_control", `[{"type":"ephemeral","ttl":"1h"},`+marker+","+marker+","+marker+"]")
	expect(t, w.ask("compatible/any", asChat, members).sent, "messages.0.content.2.cache_control.ttl", `"5m"`)
	for _, model := range []string{"openai/gpt-4.1", "gemini/gemini-3-pro"} {
		if sent := w.ask(model, asChat, members).sent; strings.Contains(sent, "cache_control") {
			t.Errorf("%s was sent %s", model, sent)
		}
	}
	members = tools[asResponses] + `,"input":[{"role":"user","content":[{"type":"input_text","text":"a","prompt_cache_breakpoint":{"mode":"explicit"}},{"type":"input_text","text":"b"}]}]`
	expect(t, w.ask(claude, asResponses, members).sent, "messages.0.content.0.cache_control", marker, "messages.0.content.1.cache_control", "")
	expect(t, w.ask("openai/gpt-5.6-sol", asResponses, members).sent, "input.0.content.0.prompt_cache_breakpoint.mode", `"explicit"`)
}

func TestChatIsWrittenAsMessages(t *testing.T) {
	const members = `"temperature":1.5,"top_p":0.5,"stop":"x","seed":1,"parallel_tool_calls":false,"tool_choice":"required","reasoning_effort":"minimal",
		"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{"type":"string"}}},
		"tools":[{"type":"function","function":{"name":"f","parameters":{"properties":{"z":{},"a":{}}}}}],
		"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/jpg;base64,AA"}},{"type":"text","text":""}]},
		{"role":"system","content":"note"},{"role":"assistant","content":"so"}]`
	w := newWorld(t)
	r := w.ask("anthropic/claude-haiku-4-5-20251001", asChat, members)
	expect(t, r.sent, "max_tokens", "32000", "temperature", "1", "stop_sequences", `["x"]`, "tool_choice", `{"type":"any","disable_parallel_tool_use":true}`,
		"output_config", `{"format":{"type":"json_schema","schema":{"type":"string"}}}`, "tools.0.input_schema", `{"properties":{"z":{},"a":{}},"type":"object"}`,
		"messages.#.role", `["user","assistant","user"]`, "messages.0.content.1.text", `"<system-reminder>\nnote\n</system-reminder>"`)
	if len(r.fit.Notices) != 2 {
		t.Errorf("notices: %q", r.fit.Notices)
	}
	expect(t, w.ask("anthropic/claude-opus-5", asChat, members).sent, "temperature", "", "output_config.effort", `"low"`, "thinking", "")
	expect(t, w.ask(claude, asResponses, `"reasoning":{"effort":"high"}`).sent, "thinking.type", `"adaptive"`)
	if r := w.try(claude, asChat, `"n":2`, dialect.Sending{}, nil); r.err == nil || r.sent != "" {
		t.Errorf("two choices: %+v", r)
	}
}

func TestAProviderIsSentNothingThatItRefuses(t *testing.T) {
	w := newWorld(t)
	for _, model := range append([]string{"openai/o3", "openai/gpt-5-codex", "gemini/gemini-2.5-flash"}, models[1:]...) {
		for _, with := range []string{"", ","} {
			for c, members := range map[dialect.Codec]string{
				asMessages: `"top_k":5,"temperature":0.2,"stop_sequences":["x"],"thinking":{"type":"adaptive"},"output_config":{"effort":"max"},
					"messages":[{"role":"user","content":"a"},{"role":"system","content":"b"},{"role":"assistant","content":"c"}]`,
				asChat:      `"min_p":0.1,"top_k":5,"repetition_penalty":1,"seed":1,"models":["dear"],"chat_template_kwargs":{"enable_thinking":false}`,
				asResponses: `"reasoning":{"effort":"xhigh"},"prompt_cache_key":"k","text":{"format":{"type":"json_schema","name":"n","schema":{}}}`,
			} {
				if with != "" {
					members += with + tools[c]
				}
				sent := w.ok(w.try(model, c, members, dialect.Sending{MaxTokens: 77, Stream: true}, nil)).sent
				if !strings.Contains(sent, `_tokens":77`) || strings.Contains(sent, "dear") || strings.Contains(sent, "continue_final") {
					t.Errorf("%s to %s: %s", c.Name(), model, sent)
				}
			}
		}
	}
	w.mock("openai").Accept("future")
	expect(t, w.ask("openai/gpt-4.1", asChat, `"future":1,"seed":2`).sent, "future", "1", "seed", "2")
	expect(t, w.ask("openai/gpt-5.2", asMessages, `"output_config":{"effort":"max"}`).sent, "reasoning_effort", `"xhigh"`)
}

func TestLinksAndPDFsGoOnlyToThoseWhoReadThem(t *testing.T) {
	w := newWorld(t)
	user := func(part string) string {
		return tools[asChat] + `,"messages":[{"role":"user","content":[` + part + `]}]`
	}
	for _, model := range models {
		reads := model != "compatible/kimi"
		link := w.try(model, asChat, user(`{"type":"image_url","image_url":{"url":"https://example.test/a.png"}}`), dialect.Sending{}, nil)
		if (link.err == nil) != reads || strings.Contains(link.sent, `"https://example.test/a.png"`) != reads {
			t.Errorf("%s: %+v", model, link)
		}
		pdf := w.ask(model, asChat, user(`{"type":"file","file":{"file_data":"JVBERi0x"}}`))
		if strings.Contains(pdf.sent, "JVBERi0x") != reads || pdf.fit.PDF != reads || strings.Contains(fmt.Sprint(pdf.fit.Notices), "pdf") == reads {
			t.Errorf("%s: %+v", model, pdf)
		}
	}
}

func TestALoadedToolIsListedForAProvider(t *testing.T) {
	const members = `"tools":[{"name":"ToolSearch","input_schema":{"type":"object"}},{"name":"found","defer_loading":true,"input_schema":{"type":"object"}},
		{"name":"unseen","defer_loading":true,"input_schema":{"type":"object"}}],"messages":[{"role":"user","content":"a"},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"ToolSearch","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"tool_reference","tool_name":"found"}]}]}]`
	expect(t, newWorld(t).ask("openai/gpt-4.1", asMessages, members).sent, "tools.#.function.name", `["ToolSearch","found"]`)
}

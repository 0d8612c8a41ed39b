package dialect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
)

var llama = dialect.Profile{Grammar: "llamacpp"}

func TestServerToolsAreDroppedWithANotice(t *testing.T) {
	req := read(t, asMessages, `"tools":[{"type":"web_fetch_20250910","name":"web_\n\u00e9"}],"tool_choice":{"type":"auto"}`)
	expect(t, send(t, req, dialect.Profile{}), "tools", "", "tool_choice", "")
	if want := []string{"tool web_?? dropped: only its provider can run it"}; !slices.Equal(req.Notices, want) || req.Unbounded != "" {
		t.Errorf("notices %q, unbounded %q", req.Notices, req.Unbounded)
	}
}

func TestToolChoiceIsTranslated(t *testing.T) {
	const tools = `"tools":[{"name":"f"},{"name":"g"}],"tool_choice":`
	expect(t, send(t, read(t, asMessages, tools+`{"type":"any","disable_parallel_tool_use":true}`), llama),
		"tool_choice", `"required"`, "parallel_tool_calls", "false")
	forced := read(t, asMessages, tools+`{"type":"tool","name":"g"}`)
	expect(t, send(t, forced, dialect.Profile{}), "tool_choice.function.name", `"g"`, "tools.#", "2")
	expect(t, send(t, forced, llama), "tool_choice", `"required"`, "tools.#.function.name", `["g"]`)
	allowed := read(t, asResponses, `"tools":[{"type":"function","name":"f"},{"type":"custom","name":"g"}],
		"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[{"type":"custom","name":"g"}]}`)
	expect(t, send(t, allowed, llama), "tool_choice", `"auto"`, "tools.#.function.name", `["g"]`)
}

// hardSchemas are schemas that fail a compiler, and what is left of them for llama.cpp.
var hardSchemas = map[string]string{
	`{"type":"string","maxLength":500000}`:                       `{"type":"string"}`,
	`{ "pattern":"abc" , "maxLength":9999, "type":"string"}`:     `{ "type":"string"}`,
	`{"type":"string","pattern":"^\\d+$","maxLength":40}`:        `{"type":"string","maxLength":40}`,
	`{"type":"string","pattern":"^(?!a)b$"}`:                     `{"type":"string"}`,
	`{"type":"string","pattern":"^a{5,1}$"}`:                     `{"type":"string"}`,
	`{"type":"string","pattern":"^[a-z0-9_-]{1,64}$"}`:           `{"type":"string","pattern":"^[a-z0-9_-]{1,64}$"}`,
	`{"type":"string","minLength":5,"maxLength":1}`:              `{"type":"string"}`,
	`{"type":"integer","maximum":1e30,"minimum":0}`:              `{"type":"integer","minimum":0}`,
	`{"type":"array","items":true}`:                              `{"type":"array","items":{}}`,
	`{"anyOf":[{"type":"any"},{"$ref":"#"},{"anyOf":[]}]}`:       `{"anyOf":[{},{},{}]}`,
	`{"$ref":"https://example.test/a"}`:                          `{}`,
	`{"$ref":"#/$defs/missing"}`:                                 `{}`,
	`{"$ref":"#/$defs/known"}`:                                   `{"$ref":"#/$defs/known"}`,
	`{"anyOf":[{"maxItems":600},{"maxItems":600}]}`:              `{"anyOf":[{"maxItems":600},{}]}`,
	`{"properties":{"pattern":{}},"default":{"maxLength":9999}}`: `{"properties":{"pattern":{}},"default":{"maxLength":9999}}`,
}

func toolWith(property string) string {
	return `"tools":[{"name":"f","input_schema":{"type":"object","properties":{"p":` + property + `},"$defs":{"known":{"type":"string"}}}}]`
}

func TestSchemasAreRelaxedForTheirCompiler(t *testing.T) {
	const path = "tools.0.function.parameters.properties.p"
	for schema, want := range hardSchemas {
		req := read(t, asMessages, toolWith(schema))
		expect(t, send(t, req, llama), path, want)
		expect(t, send(t, req, dialect.Profile{Grammar: "none"}), path, schema)
		if logged := req.Relaxed("llamacpp"); (len(logged) > 0) != (schema != want) {
			t.Errorf("%s: logged %q", schema, logged)
		}
	}
	req := read(t, asMessages, toolWith(`{"pattern":"a","uniqueItems":true,"patternProperties":{"x":{"pattern":"b"}}}`))
	expect(t, send(t, req, dialect.Profile{Grammar: "xgrammar"}), path, `{"pattern":"a"}`)
	expect(t, send(t, req, dialect.Profile{}), path, `{}`)
	got, want := req.Relaxed("llamacpp"), []string{"tool f: pattern"}
	if !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

func TestLoadingAToolLeavesThePromptsStartAlone(t *testing.T) {
	const (
		search = `{"type":"tool_search","execution":"client","parameters":{}}`
		fetch  = `"name":"Fetch","description":"gets a page","defer_loading":true`
	)
	for c, turns := range map[dialect.Codec][2]string{
		asMessages: {`"tools":[{"name":"ToolSearch"}]`, `"tools":[{` + fetch + `},{"name":"ToolSearch"}],"messages":[{"role":"user","content":"hi"},
			{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"ToolSearch","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"tool_reference","tool_name":"Fetch"}]}]},
			{"role":"assistant","content":[{"type":"tool_use","id":"b","name":"Fetch","input":{"u":1}}]}]`},
		asResponses: {`"tools":[` + search + `]`, `"tools":[` + search + `],"input":[{"role":"user","content":"hi"},
			{"type":"tool_search_call","call_id":"a","arguments":{}},{"type":"tool_search_output","call_id":"a","tools":[{"type":"function",` + fetch + `}]},
			{"type":"function_call","call_id":"b","name":"Fetch","arguments":"{\"u\":1}"}]`},
	} {
		for grammar, called := range map[string]string{
			"xgrammar": `{"name":"Fetch","arguments":"{\"u\":1}"}`,
			"llamacpp": `{"name":"call_loaded_tool","arguments":` + quote(`{"name":"Fetch","arguments":{"u":1}}`) + `}`,
		} {
			p := dialect.Profile{Grammar: grammar}
			before, after := send(t, read(t, c, turns[0]), p), send(t, read(t, c, turns[1]), p)
			expect(t, after, "messages.3.tool_calls.0.function", called)
			if !strings.HasPrefix(after, prompt(before)) || !strings.Contains(gjson.Get(after, "messages.2.content").Str, "gets a page") {
				t.Errorf("%s on %s:\n%s\n%s", c.Name(), grammar, before, after)
			}
		}
	}
	expect(t, answer(t, asMessages, "", stream("stop", call(0, "b", "call_loaded_tool", `{"name":"Fetch",`), call(0, "", "", `"arguments":{"u":1}}`))),
		"content", `[{"type":"tool_use","id":"b","name":"Fetch","input":{"u":1}}]`)
}

func TestDeferredToolsAreShownWhenNothingCouldLoadThem(t *testing.T) {
	req := read(t, asMessages, `"tools":[{"type":"tool_search_tool_bm25_20251119","name":"s"},{"name":"f","defer_loading":true}]`)
	expect(t, send(t, req, llama), "tools.#.function.name", `["f"]`)
	req = read(t, asMessages, `"tools":[{"type":"web_search_20250305","name":"s"},{"name":"f","defer_loading":true}],"tool_choice":{"type":"any"}`)
	expect(t, send(t, req, llama), "tools.#.function.name", `["f"]`, "tool_choice", `"required"`)
}

func TestCodexsToolsAreFlattenedAndRestored(t *testing.T) {
	long := strings.Repeat("n", 70)
	tools := `[{"type":"function","name":"a__b"},{"type":"namespace","name":"a","tools":[{"type":"function","name":"b"},{"type":"function","name":"c"}]},
		{"type":"namespace","name":"x.y","tools":[{"type":"function","name":"` + long + `"}]},{"type":"tool_search","execution":"client"},
		{"type":"namespace","name":"functions","tools":[{"type":"custom","name":"patch","format":{"type":"grammar","syntax":"lark","definition":"start: X"}}]}]`
	for _, members := range []string{`"tools":` + tools, `"input":[{"type":"additional_tools","tools":` + tools + `},{"role":"user","content":"hi"}]`} {
		sent := send(t, read(t, asResponses, members), dialect.Profile{})
		var deltas []string
		for i, name := range gjson.Get(sent, "tools.#.function.name").Array() {
			if len(name.Str) > 64 || strings.ContainsFunc(name.Str, dialect.IllegalInName) {
				t.Errorf("the name %q is not legal", name.Str)
			}
			deltas = append(deltas, call(i, "", name.Str, `{"input":"one\ntwo"}`))
		}
		if !strings.Contains(gjson.Get(sent, "tools.5.function.description").Str, "start: X") {
			t.Errorf("the grammar is missing from %s", sent)
		}
		expect(t, answer(t, asResponses, members, stream("stop", append(deltas, call(9, "", "c", "{}"))...)),
			"output.#.[namespace,name]", `[["a__b"],["a","b"],["a","c"],["x.y","`+long+`"],[],["functions","patch"],["a","c"]]`,
			"output.4.[type,execution,arguments]", `["tool_search_call","client",{"input":"one\ntwo"}]`,
			"output.5.[type,input]", `["custom_tool_call","one\ntwo"]`)
	}
}

package dialect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
)

const streamed = `"stream":true`

func TestEachDeltaLandsInItsOwnBlock(t *testing.T) {
	upstream := stream("stop", `{"content":"b","reasoning_content":"a"}`, `{"content":"","reasoning":""}`, call(0, "x", "f", "{}"), `{"content":"c"}`)
	expect(t, answer(t, asMessages, "", upstream), "content.#.[type,thinking,text,name]", `[["thinking","a"],["text","b"],["tool_use","f"],["text","c"]]`)
	expect(t, answer(t, asMessages, streamed, upstream), "#.index", "[0,0,0,0,1,1,1,2,2,2,3,3,3]", "0.message.usage.input_tokens", "0",
		"@reverse.1.usage", `{"input_tokens":300,"cache_creation_input_tokens":0,"cache_read_input_tokens":700,"output_tokens":50}`)
}

func TestParallelCallsStayApart(t *testing.T) {
	const a, b = `{"a":"}"}`, `{"b":2}`
	for name, deltas := range map[string][]string{
		"one index":              {call(0, "x", "f", a), call(0, "y", "g", b)},
		"no index":               {call(-1, "x", "f", a[:7]), call(-1, "", "", a[7:]), call(-1, "y", "g", ""), call(-1, "", "", b)},
		"no index and no id":     {call(-1, "", "f", a), call(-1, "", "g", b)},
		"one id":                 {call(0, "x", "f", a), call(1, "x", "g", b)},
		"one id and one index":   {call(0, "x", "f", a), call(0, "x", "g", b)},
		"interleaved":            {call(0, "x", "f", ""), call(1, "y", "g", b[:2]), call(0, "", "", a[:7]), call(1, "", "", b[2:]), call(0, "", "", a[7:])},
		"interleaved by id":      {call(0, "x", "f", a[:3]), call(0, "y", "g", b[:2]), call(0, "x", "", a[3:]), call(0, "y", "", b[2:])},
		"headers repeated":       {call(0, "x", "f", a[:3]), call(0, "x", "f", a[3:]), call(0, "x", "f", ""), call(1, "y", "g", b), call(0, "", "", "\n")},
		"a new id on each piece": {call(0, "x", "f", a[:3]), call(0, "x2", "", a[3:]), call(1, "y", "g", b[:2]), call(1, "y2", "", b[2:])},
		"an index that drifts":   {call(0, "x", "f", a), call(0, "y", "g", ""), call(1, "", "", b[:2]), call(2, "", "", b[2:])},
		"name after arguments":   {call(0, "x", "", a), call(0, "", "f", ""), call(1, "y", "g", b)},
		"arguments as an object": {`{"tool_calls":[{"id":"x","function":{"name":"f","arguments":` + a + `}},{"id":"y","function":{"name":"g","arguments":` + b + `}}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			got := answer(t, asMessages, "", stream("stop", deltas...))
			expect(t, got, "content.#.[name,input]", `[["f",`+a+`],["g",`+b+`]]`, "stop_reason", `"tool_use"`)
			if ids := gjson.Get(got, "content.#.id").Array(); len(ids) == 2 && (ids[0].Str == ids[1].Str || ids[0].Str == "") {
				t.Errorf("ids: %v", ids)
			}
		})
	}
	expect(t, answer(t, asMessages, "", stream("stop", call(0, "x", "f", a), call(0, "x", "f", ""), call(0, "", "", b))), "content.#.input", "["+a+","+b+"]")
}

func TestCallIDsAreLegalUniqueAndDecodeBack(t *testing.T) {
	for _, original := range []string{"functions.ls:0", "a", "call_lp_00000000YQ", `é"`} {
		id := gjson.Get(answer(t, asMessages, `"messages":[`+twoCalls+`]`, stream("stop", call(0, original, "f", "{}"))), "content.0.id")
		if id.Str == "a" || strings.ContainsFunc(id.Str, dialect.IllegalInName) {
			t.Errorf("%s became %s", original, id)
		}
		req := read(t, asMessages, `"messages":[{"role":"assistant","content":[{"type":"tool_use","name":"f","id":`+id.Raw+`}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":`+id.Raw+`}]}]`)
		expect(t, send(t, req, dialect.Profile{}), "messages.0.tool_calls.0.id", quote(original), "messages.1.tool_call_id", quote(original))
	}
}

func TestTheStopReasonComesFromContentAndUsage(t *testing.T) {
	for _, c := range []struct{ cap, finish, delta, reason, inputs string }{
		{"99", "stop", call(0, "x", "f", `{"a":1}`), "tool_use", `[{"a":1}]`},
		{"99", "stop", call(0, "x", "f", ""), "tool_use", `[{}]`},
		{"99", "tool_calls", `{"content":"hi"}`, "end_turn", `[]`},
		{"99", "tool_calls", call(0, "x", "f", `{"text":"a`), "max_tokens", `[]`},
		{"50", "tool_calls", call(0, "x", "f", `{"text":"closed by the engine"}`), "max_tokens", `[]`},
		{"99", "length", call(0, "x", "f", ""), "max_tokens", `[]`},
		{"99", "tool_calls", call(0, "x", "f", `{a:1}`), "tool_use", `[{"INVALID_JSON":"{a:1}"}]`},
		{"99", "content_filter", `{"content":"hi"}`, "refusal", `[]`},
	} {
		expect(t, answer(t, asMessages, `"max_tokens":`+c.cap, stream(c.finish, c.delta)), "stop_reason", quote(c.reason), "content.#.input", c.inputs)
	}
	expect(t, answer(t, asMessages, "", []byte(`{"choices":[{"message":{"content":"a"},"finish_reason":"stop","stop_reason":"END"}]}`)),
		"[stop_reason,stop_sequence]", `["stop_sequence","END"]`)
	cut := stream("tool_calls", call(0, "x", "f", `{"text":"a`))
	expect(t, answer(t, asChat, "", cut), "choices.0.finish_reason", `"length"`, "choices.0.message.tool_calls.0.function.arguments", quote(`{"text":"a`))
	expect(t, answer(t, asResponses, streamed, cut), `#(type=="response.output_item.done")`, "", "@reverse.0.type", `"response.incomplete"`)
}

func TestEachResponsesItemHasItsEvents(t *testing.T) {
	got := answer(t, asResponses, streamed, stream("stop", `{"reasoning":"a","content":"b"}`, call(0, "x", "f", "{}")))
	var want []string
	for name := range strings.FieldsSeq(`created in_progress output_item.added reasoning_summary_part.added reasoning_summary_text.delta
		reasoning_summary_text.done reasoning_summary_part.done output_item.done output_item.added content_part.added output_text.delta output_text.done
		content_part.done output_item.done output_item.added function_call_arguments.delta function_call_arguments.done output_item.done completed`) {
		want = append(want, `"response.`+name+`"`)
	}
	expect(t, got, "#.type", "["+strings.Join(want, ",")+"]", "18.sequence_number", "18",
		"#.item.id", `["rs_7_0","rs_7_0","msg_7_1","msg_7_1","fc_7_2","fc_7_2"]`, "15.item_id", `"fc_7_2"`,
		"18.response.output", gjson.Get(got, `#(type=="response.output_item.done")#.item`).Raw,
		"18.response.usage.[input_tokens,input_tokens_details.cached_tokens,total_tokens]", "[1000,700,1050]")
}

func TestACutStreamNeverEndsAsASuccess(t *testing.T) {
	start := dialecttest.Chunk(`{"content":"a"}`, "null")
	for name, upstream := range map[string][]byte{
		"nothing": nil, "only its end": events("[DONE]"), "end of file": start, "half a chunk": slices.Concat(start, start[:60]), "no choices": []byte("{}"),
		"an error":   slices.Concat(start, events(`{"error":{"message":"died","code":500}}`, "[DONE]")),
		"an abort":   stream("abort", `{"content":"a"}`),
		"one of two": events(`{"choices":[{"index":0,"delta":{"content":"a"},"finish_reason":"stop"},{"index":1,"delta":{"content":"b"}}]}`),
	} {
		for c, failure := range map[dialect.Codec][2]string{
			asMessages: {"error.type", `"api_error"`}, asChat: {"error.type", `"server_error"`}, asResponses: {"type", `"response.failed"`},
		} {
			t.Run(name+"/"+c.Name(), func(t *testing.T) {
				expect(t, answer(t, c, streamed, upstream), "@reverse.0."+failure[0], failure[1])
				expect(t, answer(t, c, "", upstream), "error.type", map[bool]string{true: `"api_error"`, false: `"server_error"`}[c == asMessages])
			})
		}
	}
}

func TestNothingIsWrittenBeforeContentNorTheFinishBeforeClose(t *testing.T) {
	for _, c := range codecs {
		r := chat.NewReader(c.NewWriter(read(t, c, streamed), dialect.Head{}), 0)
		out, err := r.Feed(nil, events(`{"new":1,"choices":[{"delta":{"role":"assistant","content":"","new":2},"logprobs":{}}]}`))
		if len(out) > 0 || r.Started() || err != nil {
			t.Errorf("%s wrote %q, %v", c.Name(), out, err)
		}
		out, _ = r.Feed(out, stream("length", `{"content":"12345678"}`))
		out, _, err = r.Finish(out)
		if !r.Started() || !r.Done() || err != nil || r.Generated() != 2 || strings.Contains(string(out), "max_") || strings.Contains(string(out), "length") {
			t.Errorf("%s wrote %s, %v", c.Name(), out, err)
		}
	}
}

func TestHeartbeatsAreEventsOrWhiteSpace(t *testing.T) {
	for c, want := range map[dialect.Codec][2]string{
		asMessages: {"#.type", `["message_start","ping"]`}, asChat: {"#.choices.0.delta", `[{"role":"assistant"},{}]`},
		asResponses: {"#.type", `["response.created","response.in_progress","response.in_progress"]`},
	} {
		w := c.NewWriter(read(t, c, streamed), dialect.Head{})
		expect(t, eventList(string(w.Heartbeat(w.Heartbeat(nil)))), want[:]...)
		if got := c.NewWriter(read(t, c, ""), dialect.Head{}).Heartbeat(nil); string(got) != "\n" {
			t.Errorf("%s: %q", c.Name(), got)
		}
	}
}

func TestAHugeArgumentArrivesWhole(t *testing.T) {
	input := `{"text":"` + strings.Repeat("x", 2<<20) + `"}`
	out, _, err := relay(asMessages, read(t, asMessages, ""), stream("stop", call(0, "x", "f", input)), 4096)
	if err != nil || gjson.Get(out, "content.0.input").Raw != input {
		t.Errorf("got %d bytes, %v", len(out), err)
	}
}

func TestChatAnswersKeepWhatWeDoNotKnow(t *testing.T) {
	upstream := events(
		`{"model":"engine","tier":"a","ids":[1],"timings":{},"usage":{"prompt_tokens":1},"choices":[{"index":1,"delta":{"content":"x","note":"p"},"logprobs":{"content":[1]}}]}`,
		`{"tier":"a","ids":[1],"choices":[{"index":0,"delta":{"tool_calls":[{"id":"c","sig":"s","function":{"name":"f"}}]},"finish_reason":"stop"}]}`,
		`{"choices":[{"index":1,"delta":{"content":"y","note":"q"},"logprobs":{"content":[2],"refusal":null},"finish_reason":"length"}]}`, "[DONE]")
	expect(t, answer(t, asChat, `"n":2`, upstream), "[model,tier,ids,timings]", `["shown","a",[1]]`, "choices.#.finish_reason", `["tool_calls","length"]`,
		"choices.1.[message.content,message.note,logprobs]", `["xy","pq",{"content":[1,2],"refusal":null}]`, "choices.0.message.tool_calls.0.sig", `"s"`)
	expect(t, answer(t, asChat, streamed, upstream), "#.usage", "[]", "#.timings", "[]", "0.tier", `"a"`, "0.choices.0.logprobs.content", "[1]", "@reverse.0", `"[DONE]"`)
	expect(t, answer(t, asChat, streamed+`,"stream_options":{"include_usage":true}`, upstream), "#.usage.prompt_tokens", "[1]", "@reverse.1.choices", "[]")
}

package dialect_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

func valid(doc string) bool { return json.Valid([]byte(doc)) && utf8.ValidString(doc) }

func requestSeeds() (seeds [][]byte) {
	for _, schema := range slices.Sorted(maps.Keys(hardSchemas)) {
		seeds = append(seeds, body(asMessages, toolWith(schema)))
	}
	seeds = append(seeds, body(asMessages, `"system":"x-anthropic-billing-header: a\nb","tools":[{"name":"f","defer_loading":true,"input_examples":[{}]}],"messages":[`+twoCalls+
		`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[`+png+`,{"type":"tool_reference","tool_name":"f"}]},`+
		`{"type":"document","source":{"type":"text","data":"d"}},{"type":"mcp_tool_result","content":[null]}]},{"role":"system","content":"s"}]`))
	seeds = append(seeds, body(asChat, `"x":1,"chat_template_kwargs":{"thinking":true},"response_format":{"type":"json_object"},"messages":[{"role":"user","content":[`+
		`{"type":"image_url","image_url":{"url":"data:image\/png;base64,AA"}},{"type":"file","file":{"file_data":"data:text/plain;base64,aGk="}}]},`+
		`{"role":"assistant","tool_calls":[{"id":"call_lp_00000000YQ","function":{"name":"f","arguments":"{\"a\":1}"}}]},{"role":"tool","tool_call_id":"a"}]`))
	seeds = append(seeds, body(asResponses, `"tools":[{"type":"tool_search","execution":"client"},{"type":"namespace","name":"n","description":"d","tools":[{"type":"custom","name":"c"}]}],`+
		`"input":[{"type":"custom_tool_call","call_id":"a","namespace":"n","name":"c","input":"i"},`+
		`{"type":"tool_search_output","call_id":"a","tools":[{"type":"function","name":"f"}]}],"tool_choice":{"type":"function","name":"f"}`))
	return seeds
}

func checkRequest(t *testing.T, body []byte) {
	for _, c := range codecs {
		req, err := c.ReadRequest(body)
		if err != nil {
			if refusal := c.Refuse(err.(*dialect.Error)); refusal.Status != 400 || !valid(string(refusal.Body)) { //nolint:errorlint // the contract
				t.Fatalf("%s refused with %d %s", c.Name(), refusal.Status, refusal.Body)
			}
			continue
		}
		if strings.ContainsFunc(strings.Join(req.Notices, ""), func(c rune) bool { return c < ' ' || c > '~' }) {
			t.Fatalf("notices %q", req.Notices)
		}
		for _, p := range profiles {
			sent := string(chat.Server{}.AppendRequest(nil, req, dialect.Sending{Profile: p, Salt: "s", MaxTokens: 5, Stream: true}))
			if !valid(sent) || gjson.Get(sent, "[max_tokens,stream,stream_options]").Raw != `[5,true,{"include_usage":true}]` {
				t.Fatalf("%s sent %s", c.Name(), sent)
			}
		}
	}
}

func answerSeeds() (seeds [][]byte) {
	pieces, whole := randomAnswer(rand.New(rand.NewPCG(3, 4)))
	seeds = append(seeds, pieces)
	seeds = append(seeds, whole)
	seeds = append(seeds, events(`{"x":{"y":[1]},"choices":[{"index":1,"logprobs":{"content":[1]},"delta":{"z":"s","refusal":"r"}},{"delta":`+call(0, "a", "c", `{"input":"i"}`)+`}]}`, "[DONE]"))
	seeds = append(seeds, events(`{"choices":[{"delta":`+call(0, "a", "call_loaded_tool", `{"name":"tool_search","arguments":{}}`)+`,"finish_reason":"length"}]}`))
	seeds = append(seeds, events(`{"error":{"message":"template","code":400}}`))
	return seeds
}

func checkAnswer(t *testing.T, upstream []byte, size uint8) {
	for c, tools := range map[dialect.Codec]string{
		asMessages: "", asChat: "", asResponses: `,"tools":[{"type":"custom","name":"c"},{"type":"tool_search","execution":"client"}]`,
	} {
		for _, mode := range []string{"true", "false"} {
			req := read(t, c, `"stream":`+mode+tools)
			want, _, _ := relay(c, req, upstream, len(upstream)+1)
			if got, _, _ := relay(c, req, upstream, int(size)+1); got != want {
				t.Fatalf("%s: splitting changed\n%s\nto\n%s", c.Name(), want, got)
			}
			if req.Stream {
				want = eventList(want)
			}
			if !valid(want) {
				t.Fatalf("%s wrote %s", c.Name(), want)
			}
		}
	}
}

func FuzzRequests(f *testing.F) {
	for _, seed := range requestSeeds() {
		f.Add(seed)
	}
	f.Fuzz(checkRequest)
}

func FuzzAnswers(f *testing.F) {
	for _, seed := range answerSeeds() {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(checkAnswer)
}

// A fuzzer's bytes seldom stay JSON, so this swaps whole values instead.
func TestAnyValueAnywhereIsHandled(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	odd := []string{`null`, `""`, `"\ud83d\",\\"`, `"a\u002cb:"`, `-1`, `1`, `true`, `[]`, `{}`, "[null,\n[]]", `{"type":{}}`}
	mutate := func(doc []byte) []byte {
		var values []span.Value
		var walk func(span.Value)
		walk = func(v span.Value) {
			values = append(values, v)
			for item := range v.Items() {
				walk(item)
			}
			for _, member := range v.Members() {
				walk(member)
			}
		}
		root, err := new(span.Doc).Parse(doc)
		if err != nil {
			return doc
		}
		walk(root)
		start, end := values[rng.IntN(len(values))].Range()
		with := []byte(odd[rng.IntN(len(odd))])
		if other := values[rng.IntN(len(values))]; other.Set() && rng.IntN(3) == 0 {
			with = other.Raw()
		}
		return slices.Concat(doc[:start], with, doc[end:])
	}
	const rounds = 200
	for _, seed := range requestSeeds() {
		for range rounds {
			checkRequest(t, mutate(mutate(seed)))
		}
	}
	for _, seed := range answerSeeds() {
		for range rounds {
			lines := bytes.Split(seed, []byte("data: "))
			i := rng.IntN(len(lines))
			lines[i] = mutate(lines[i])
			checkAnswer(t, bytes.Join(lines, []byte("data: ")), 40)
		}
	}
}

package dialect_test

import (
	"slices"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
)

var (
	anthropic       = messages.Server{Name: "anthropic", Model: "claude-opus-4-7"}
	openAI          = chat.Server{API: chat.OpenAI, Name: "openai", Model: "gpt-5.4"}
	openAIResponses = responses.Server{Chat: openAI}
)

func TestLeastOutputIsNeverAboveAnHonestCount(t *testing.T) {
	word := string(dialecttest.Chunk(`{"content":" word"}`, "null"))
	for name, c := range map[string]struct {
		server dialect.Server
		stream string
		want   int64
	}{
		"a token in each chunk": {chat.Server{}, strings.Repeat(word, 7), 7},
		"long tokens":           {chat.Server{}, strings.Repeat(string(dialecttest.Chunk(`{"content":"`+strings.Repeat(" ", 128)+`"}`, "null")), 3), 3},
		"one huge chunk":        {chat.Server{}, string(dialecttest.Chunk(`{"content":"`+strings.Repeat("word", 6400)+`"}`, "null")), 100},
		"two kinds in a chunk":  {chat.Server{}, string(dialecttest.Chunk(`{"content":"a","reasoning":"b"}`, "null")), 1},
		"empty chunks":          {chat.Server{}, string(stream("stop", `{"role":"assistant","content":""}`, call(0, "", "", ""))), 0},
		"two choices":           {chat.Server{}, word + string(events(`{"choices":[{"index":1,"delta":{"content":"b"}}]}`)), 2},
		"an engine's arguments": {chat.Server{}, string(stream("stop", call(0, "a", "f", "{"), call(0, "", "", "}"))), 2},
		"a provider's":          {openAI, string(stream("stop", call(0, "a", "f", "{"), call(0, "", "", "}"))), 0},
		"a provider's letters":  {openAI, strings.Repeat(string(dialecttest.Chunk(`{"content":"a"}`, "null")), 40), 10},
		"responses":             {openAIResponses, strings.Repeat(string(events(`{"type":"response.output_text.delta","delta":"a"}`)), 4), 4},
	} {
		r := c.server.NewReader(asChat.NewWriter(read(t, asChat, ""), dialect.Head{}), dialect.Sending{})
		if _, err := r.Feed(nil, []byte(c.stream)); err != nil || r.LeastOutput() != c.want {
			t.Errorf("%s: got %d and error %v, want %d", name, r.LeastOutput(), err, c.want)
		}
	}
}

func TestACutAnswerEndsAtItsCapWithNoCallToRun(t *testing.T) {
	unfinished := map[dialect.Server][]byte{
		chat.Server{}: slices.Concat(dialecttest.Chunk(`{"content":"hi"}`, "null"), dialecttest.Chunk(call(0, "a", "f", `{"x":`), "null")),
		anthropic: events(`{"type":"message_start","message":{"id":"m","role":"assistant"}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"hi"}}`, `{"type":"content_block_stop","index":0}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"x\":"}}`),
		openAIResponses: events(`{"type":"response.output_text.delta","delta":"hi"}`,
			`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"f"}}`,
			`{"type":"response.function_call_arguments.delta","delta":"{\"x\":"}`),
	}
	for server, upstream := range unfinished {
		cut := func(c dialect.Codec, members string) string {
			w := c.NewWriter(read(t, c, members), dialect.Head{ID: "7"})
			r := server.NewReader(w, dialect.Sending{})
			out, err := r.Feed(nil, upstream)
			if err != nil {
				t.Fatal(err)
			}
			out, end := r.Cut(out)
			if end.Reason != dialect.HitCap || !r.Done() {
				t.Errorf("%T ended with %+v", server, end)
			}
			return string(w.Close(out, end))
		}
		expect(t, cut(asChat, ""), "choices.0.finish_reason", `"length"`, "choices.0.message.content", `"hi"`)
		expect(t, cut(asMessages, ""), "stop_reason", `"max_tokens"`, "content.#.type", `["text"]`)
		expect(t, cut(asResponses, ""), "status", `"incomplete"`, "output.#.type", `["message"]`)
		expect(t, eventList(cut(asMessages, `"stream":true`)),
			`#(type=="content_block_stop")#.index`, "[0,1]", `#(type=="message_delta").delta.stop_reason`, `"max_tokens"`)
	}
}

func TestAnAnswerInOnePieceIsCutToTheShareThatItsCapAllows(t *testing.T) {
	words := strings.Repeat("wörd", 30)
	for output, want := range map[string]string{"10": words, "30": strings.Repeat("wörd", 10), "4294967295": words} {
		w := asChat.NewWriter(read(t, asChat, ""), dialect.Head{})
		r := chat.Server{}.NewReader(w, dialect.Sending{MaxTokens: 10})
		_, err := r.Whole(nil, []byte(`{"choices":[{"message":{"content":"`+words+`"},"finish_reason":"stop"}],"usage":{"completion_tokens":`+output+`}}`))
		if err != nil {
			t.Fatal(err)
		}
		out, end, _ := r.Finish(nil)
		expect(t, string(w.Close(out, end)), "choices.0.message.content", `"`+want+`"`)
		if wasCut := want != words; wasCut != (end.Reason == dialect.HitCap) {
			t.Errorf("with an output of %s, it ended with %v", output, end.Reason)
		}
	}
}

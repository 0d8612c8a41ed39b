package dialect_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
)

var profiles = []dialect.Profile{{}, {Grammar: "llamacpp", Vision: true}, {Grammar: "xgrammar", InlineSystem: true, Salts: true, ReasoningField: "reasoning"}}

// prompt is an upstream body up to the end of its last message.
func prompt(sent string) string {
	list := gjson.Get(sent, "messages")
	return sent[:list.Index+len(list.Raw)-1]
}

func TestEachTurnExtendsTheLast(t *testing.T) {
	for _, c := range codecs {
		for seed, p := range profiles {
			var last, opening string
			for rounds := range 8 {
				req, err := c.ReadRequest(bodyFor(c, dialecttest.Turn{Seed: uint64(seed), Model: "m", Tools: 3, Rounds: rounds, ResultBytes: 90}))
				if err != nil {
					t.Fatal(err)
				}
				s := dialect.Sending{Profile: p, Salt: "s"}
				sent := string(chat.Server{}.AppendRequest(nil, req, s))
				if !strings.HasPrefix(sent, last) || sent != string(chat.Server{}.AppendRequest(nil, req, s)) {
					t.Fatalf("%s: round %d does not extend the one before, or varies", c.Name(), rounds)
				}
				var h strings.Builder
				req.Opening(&h)
				if h.Len() == 0 || rounds > 0 && h.String() != opening {
					t.Fatalf("%s: the opening changed in round %d", c.Name(), rounds)
				}
				last, opening = prompt(sent), h.String()
			}
		}
	}
}

// randomAnswer returns one answer twice: streamed in random pieces with its calls interleaved, and whole.
func randomAnswer(rng *rand.Rand) (pieces, whole []byte) {
	text := func() (s string) {
		for range rng.IntN(12) {
			s += []string{"a", " ", "\n", `"`, `\`, "}", "{", "é", "😀", "\x01"}[rng.IntN(10)]
		}
		return s
	}
	split := func(s string) (parts []string) {
		for part := range slices.Chunk([]rune(s), 1+rng.IntN(6)) {
			parts = append(parts, string(part))
		}
		return parts
	}
	var deltas, entries []string
	reasoning, content := text(), text()
	for _, part := range split(reasoning) {
		deltas = append(deltas, `{"reasoning":`+quote(part)+`}`)
	}
	for _, part := range split(content) {
		deltas = append(deltas, `{"content":`+quote(part)+`}`)
	}
	pending, left := make([][]string, rng.IntN(4)), 0
	for i := range pending {
		id, arguments := fmt.Sprint("f:", i), `{"z":`+quote(text())+`,"a":[{}]}`
		deltas = append(deltas, call(i, id, "f", ""))
		entries = append(entries, gjson.Get(call(i, id, "f", arguments), "tool_calls.0").Raw)
		pending[i] = split(arguments)
		left += len(pending[i])
	}
	for left > 0 {
		if i := rng.IntN(len(pending)); len(pending[i]) > 0 {
			deltas, pending[i] = append(deltas, call(i, "", "", pending[i][0])), pending[i][1:]
			left--
		}
	}
	return stream("stop", deltas...), fmt.Appendf(nil, `{"choices":[{"message":{"reasoning":%s,"content":%s,"tool_calls":[%s]},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":1000,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":700}}}`, quote(reasoning), quote(content), strings.Join(entries, ","))
}

// folds are, for each dialect, pairs of paths to the same text in a stream's events and in a whole answer.
var folds = map[dialect.Codec][][2]string{
	asMessages: {
		{"#.delta.text", "content.#.text"}, {"#.delta.thinking", "content.#.thinking"}, {"#.delta.partial_json", "content.#.input"},
		{"#.content_block.id", "content.#.id"}, {"#.delta.stop_reason", "stop_reason"}, {"#.usage", "usage"},
	},
	asChat: {
		{"#.choices.0.delta.content", "choices.0.message.content"}, {"#.choices.0.delta.reasoning", "choices.0.message.reasoning"},
		{"#.choices.0.delta.tool_calls.0.function.arguments", "choices.0.message.tool_calls.#.function.arguments"},
		{"#.choices.0.delta.tool_calls.0.id", "choices.0.message.tool_calls.#.id"}, {"#.choices.0.finish_reason", "choices.0.finish_reason"},
	},
	asResponses: {
		{`#(type=="response.output_text.delta")#.delta`, "output.#.content.0.text"}, {"@reverse.0.response", "@this"},
		{`#(type=="response.reasoning_summary_text.delta")#.delta`, "output.#.summary.0.text"},
		{`#(type=="response.function_call_arguments.delta")#.delta`, "output.#.arguments"},
	},
}

func joined(doc, path string) (s string) {
	for _, piece := range gjson.Get(doc, path).Array() {
		s += piece.String()
	}
	return s
}

func TestAnAnswerDoesNotDependOnHowItCame(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		pieces, whole := randomAnswer(rng)
		for _, c := range codecs {
			req := read(t, c, streamed)
			atOnce, _, _ := relay(c, req, pieces, len(pieces))
			if split, _, _ := relay(c, req, pieces, 1+rng.IntN(90)); split != atOnce {
				t.Fatalf("%s: splitting changed the events of\n%s", c.Name(), pieces)
			}
			want := answer(t, c, "", whole)
			expect(t, answer(t, c, "", pieces), "@this", want)
			for _, list := range []string{eventList(atOnce), answer(t, c, streamed, whole)} {
				for _, paths := range folds[c] {
					if got := joined(list, paths[0]); got != joined(want, paths[1]) {
						t.Fatalf("%s: %s folds to %q in\n%s\nwant\n%s", c.Name(), paths[0], got, list, want)
					}
				}
			}
		}
	}
}

func TestAChunkIsRelayedWithoutAllocating(t *testing.T) {
	chunk := bytes.Replace(dialecttest.Answer(1)[1], []byte(`"choices"`), []byte(`"system_fingerprint":"b","timings":{"predicted_n":1},"choices"`), 1)
	for _, c := range codecs {
		r, out := chat.NewReader(c.NewWriter(read(t, c, streamed), dialect.Head{}), 0), []byte(nil)
		if n := testing.AllocsPerRun(1000, func() { out, _ = r.Feed(out[:0], chunk) }); n > 0 || len(out) == 0 {
			t.Errorf("%s: %v allocations for %d bytes", c.Name(), n, len(out))
		}
	}
}

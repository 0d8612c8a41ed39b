package dialect_test

import (
	"testing"

	"launchpad/internal/dialect"
)

func TestUsageIsNormalised(t *testing.T) {
	all := func(u dialect.Usage) dialect.Usage {
		u.HasPrompt, u.HasCached, u.HasOutput = true, true, true
		return u
	}
	const finish = `{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]`
	for name, c := range map[string]struct {
		answer []byte
		want   dialect.Usage
	}{
		"subsets": {events(finish + `,"usage":{"prompt_tokens":1000,"completion_tokens":100,"total_tokens":1100,` +
			`"prompt_tokens_details":{"cached_tokens":700,"cache_write_tokens":200},"completion_tokens_details":{"reasoning_tokens":60}}}`),
			all(dialect.Usage{Prompt: 1000, Cached: 700, Written: 200, Output: 100, Reasoning: 60})},
		"under Anthropic's names": {events(finish + `,"usage":{"prompt_tokens":1000,"completion_tokens":5,"cache_read_input_tokens":700,"cache_creation_input_tokens":200}}`),
			all(dialect.Usage{Prompt: 1000, Cached: 700, Written: 200, Output: 5})},
		"reasoning counted apart": {events(finish + `,"usage":{"prompt_tokens":10,"completion_tokens":40,"total_tokens":110,"prompt_cache_hit_tokens":0,` +
			`"completion_tokens_details":{"reasoning_tokens":60}}}`), all(dialect.Usage{Prompt: 10, Output: 100, Reasoning: 60})},
		"repeated, and after the finish": {events(finish+`,"usage":{"prompt_tokens":900,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":500}}}`,
			`{"usage":{"prompt_tokens_details":{"cached_tokens":500}}}`, `{"usage":{"completion_tokens":2}}`), all(dialect.Usage{Prompt: 900, Cached: 500, Output: 2})},
		"no cache count": {events(finish + `,"usage":{"prompt_tokens":9,"completion_tokens":0,"prompt_tokens_details":null}}`),
			dialect.Usage{Prompt: 9, HasPrompt: true, HasOutput: true}},
		"inside the choice": {events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop","usage":{"prompt_tokens":9,"completion_tokens":2,"cached_tokens":6}}]}`),
			all(dialect.Usage{Prompt: 9, Cached: 6, Output: 2})},
		"zeros before the count": {events(`{"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":0,"completion_tokens":0}}`, finish+`}`), dialect.Usage{}},
		"a count of zero":        {events(finish+`}`, `{"usage":{"prompt_tokens":0,"completion_tokens":0}}`), dialect.Usage{HasPrompt: true, HasOutput: true}},
		"nonsense":               {events(finish + `,"usage":{"prompt_tokens":-1,"completion_tokens":1e18}}`), dialect.Usage{}},
		"timings alone": {events(finish+`,"timings":{"cache_n":67,"prompt_n":1,"predicted_n":3}}`, `{"prompt_progress":{},"timings":{"predicted_n":99}}`),
			all(dialect.Usage{Prompt: 68, Cached: 67, Output: 3})},
		"each choice counted apart": {events(finish+`}`, `{"usage":{"prompt_tokens":5,"completion_tokens":3},"timings":{"cache_n":0,"prompt_n":5,"predicted_n":3}}`,
			`{"choices":[{"index":1,"finish_reason":"stop"}]}`, `{"usage":{"completion_tokens":4},"timings":{"predicted_n":4}}`), all(dialect.Usage{Prompt: 5, Output: 7})},
		"one choice of two counted": {[]byte(`{"choices":[{"message":{}},{"index":1,"message":{}}],"usage":{"completion_tokens":4},"timings":{"predicted_n":4}}`),
			dialect.Usage{}},
	} {
		if _, end, err := relay(asChat, read(t, asChat, ""), c.answer, 7); err != nil || end.Usage != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, end.Usage, err, c.want)
		}
	}
}

func TestClientsAreShownTheLedgersSplit(t *testing.T) {
	end := dialect.End{Usage: dialect.Usage{Prompt: 1000, Cached: 700, Written: 200, Output: 100, Reasoning: 60}}
	for c, want := range map[dialect.Codec][2]string{
		asMessages:  {"usage.[input_tokens,cache_read_input_tokens,cache_creation_input_tokens,output_tokens,*.thinking_tokens]", "[100,700,200,100,60]"},
		asChat:      {"usage.[prompt_tokens,*.cached_tokens,*.cache_write_tokens,completion_tokens,*.reasoning_tokens,total_tokens]", "[1000,700,200,100,60,1100]"},
		asResponses: {"usage.[input_tokens,*.cached_tokens,*.cache_write_tokens,output_tokens,*.reasoning_tokens,total_tokens]", "[1000,700,200,100,60,1100]"},
	} {
		expect(t, string(c.NewWriter(read(t, c, ""), dialect.Head{}).Close(nil, end)), want[:]...)
	}
}

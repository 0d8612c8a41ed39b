package completions

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

func read(t *testing.T, fields map[string]any) *dialect.Request {
	t.Helper()
	fields["model"] = "coder"
	body, _ := json.Marshal(fields)
	req, err := Codec{}.ReadRequest(body)
	if err != nil {
		t.Fatal(err)
	}
	return req
}

func sent(t *testing.T, s dialect.Sending, fields map[string]any) gjson.Result {
	t.Helper()
	body := Server{}.AppendRequest(nil, read(t, fields), s)
	if !json.Valid(body) {
		t.Fatalf("not JSON: %s", body)
	}
	return gjson.ParseBytes(body)
}

func filling(form string) dialect.Sending {
	return dialect.Sending{Profile: dialect.Profile{Infill: form}}
}

func TestASuffixIsWrittenInTheModelsForm(t *testing.T) {
	for form, want := range map[string]string{
		"qwen":      "<|fim_prefix|>a(<|fim_suffix|>)\n<|fim_middle|>",
		"starcoder": "<fim_prefix>a(<fim_suffix>)\n<fim_middle>",
		"deepseek":  "<｜fim▁begin｜>a(<｜fim▁hole｜>)\n<｜fim▁end｜>",
		"glm":       "<|code_prefix|>a(<|code_suffix|>)\n<|code_middle|>",
		"seed":      "<[fim-suffix]>)\n<[fim-prefix]>a(<[fim-middle]>",
		"codestral": "[SUFFIX])\n[PREFIX]a(",
		"codellama": "<PRE> a( <SUF>)\n <MID>",
	} {
		got := sent(t, filling(form), map[string]any{"prompt": "a(", "suffix": ")\n"})
		if got.Get("prompt").Str != want || got.Get("suffix").Exists() {
			t.Errorf("%s: got %s", form, got.Raw)
		}
	}
}

func TestAnEditorsGuessAtTheFormIsPutRight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "\n", `"`, `\`, "<", "|>", "é", "😀", "[", "fim"}
	text := func() (s string) {
		for range random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		prefix, suffix := text(), text()
		guessed, own := Forms[random.IntN(len(Forms))], Forms[random.IntN(len(Forms))]
		fields := map[string]any{"prompt": guessed.render(prefix, suffix)}
		if got := sent(t, filling(own.Name), fields).Get("prompt").Str; got != own.render(prefix, suffix) {
			t.Fatalf("%q became %q for %s", fields["prompt"], got, own.Name)
		}
		if got := sent(t, filling(NativeInfill), fields); got.Get("prompt").Str != prefix || got.Get("suffix").Str != suffix {
			t.Fatalf("%q became %s for an engine that takes a suffix", fields["prompt"], got.Raw)
		}
	}
}

func TestOtherPromptsGoAsTheyAre(t *testing.T) {
	for _, prompt := range []string{"def f(", "<|repo_name|>r\n<|fim_prefix|>a<|fim_suffix|>b<|fim_middle|>", "<fim_prefix>a<fim_suffix>b"} {
		if got := sent(t, filling("qwen"), map[string]any{"prompt": []string{prompt}}).Get("prompt").Str; got != prompt {
			t.Errorf("%q became %q", prompt, got)
		}
	}
}

func TestNoCallerCanFindAnothersPromptInTheCache(t *testing.T) {
	for name, c := range map[string]struct {
		profile dialect.Profile
		holds   func(gjson.Result) bool
	}{
		"salt":      {dialect.Profile{Salts: true}, func(r gjson.Result) bool { return r.Get("cache_salt").Str != "" && r.Get("prompt").Str == "x" }},
		"llama.cpp": {dialect.Profile{Grammar: dialect.GrammarLlamaCpp}, func(r gjson.Result) bool { return r.Get("cache_prompt").Raw == "false" }},
		"unknown":   {dialect.Profile{}, func(r gjson.Result) bool { return strings.HasPrefix(r.Get("prompt").Str, "\u200b") }},
	} {
		got := sent(t, dialect.Sending{Profile: c.profile, Salt: "secret"}, map[string]any{"prompt": "x", "cache_prompt": true, "cache_salt": "theirs"})
		if !c.holds(got) || strings.Contains(got.Raw, "theirs") || strings.Contains(got.Raw, "secret") {
			t.Errorf("%s: got %s", name, got.Raw)
		}
	}
	for _, form := range Forms {
		got := sent(t, dialect.Sending{Profile: dialect.Profile{Infill: form.Name}, Salt: "secret"}, map[string]any{"prompt": "", "suffix": ""})
		if added := len(got.Get("prompt").Str); added > AddedBytes {
			t.Errorf("%s adds %d bytes", form.Name, added)
		}
	}
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	for fields, want := range map[string]string{
		``:                                   "prompt is required",
		`,"prompt":["a","b"]`:                "prompt: must be one text",
		`,"prompt":[1]`:                      "prompt: must be one text",
		`,"prompt":"a","suffix":1`:           "suffix: must be a string",
		`,"prompt":"a","echo":true`:          "echo: is not supported",
		`,"prompt":"a","max_tokens":0`:       "max_tokens: must be",
		`,"prompt":"a","stop":[""]`:          "stop: must be",
		`,"prompt":"a","repeat_penalty":0`:   "repeat_penalty: must be",
		`,"prompt":"a","logit_bias":{"x":1}`: "logit_bias: must be",
	} {
		req, err := Codec{}.ReadRequest([]byte(`{"model":"m"` + fields + `}`))
		if err == nil {
			_, err = Server{}.Check(req)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", fields, err, want)
		}
	}
}

func TestAStreamSplitAnywhereGivesTheSameText(t *testing.T) {
	const stream = `data: {"choices":[{"index":0,"text":"a\n"}]}

data: {"choices":[{"index":1,"text":"é"}]}

data: {"choices":[{"index":0,"text":"<think>","finish_reason":"length"},{"index":1,"text":"","finish_reason":"stop"}]}

data: {"choices":[],"usage":{"prompt_tokens":5,"completion_tokens":3}}

data: [DONE]

`
	for at := range len(stream) {
		w := Codec{}.NewWriter(read(t, map[string]any{"prompt": "x", "n": 2}), dialect.Head{})
		r := Server{}.NewReader(w, dialect.Sending{})
		_, firstErr := r.Feed(nil, []byte(stream[:at]))
		_, secondErr := r.Feed(nil, []byte(stream[at:]))
		_, end, err := r.Finish(nil)
		if firstErr != nil || secondErr != nil || err != nil {
			t.Fatal(firstErr, secondErr, err)
		}
		got := gjson.GetBytes(w.Close(nil, end), `[choices.#.text,choices.#.finish_reason,usage.total_tokens]`).Raw
		if want := `[["a\n<think>","é"],["length","stop"],8]`; got != want {
			t.Fatalf("split at %d: got %s", at, got)
		}
	}
}

func TestTheClientsStopsComeFirst(t *testing.T) {
	s := filling("starcoder")
	s.MaxStops = 2
	got := sent(t, s, map[string]any{"prompt": "a", "suffix": "b", "stop": "\n"}).Get("stop").Raw
	if want := `["` + string(span.Escape("\n")) + `","<|endoftext|>"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheFormsStopsComeFirstWhenWeMatchTheClients(t *testing.T) {
	s := filling("starcoder")
	s.MaxStops = 3
	got := sent(t, s, map[string]any{"prompt": "a", "suffix": "b", "stop": []string{"1", "2", "3", "4"}}).Get("stop").Raw
	if want := `["<|endoftext|>","<file_sep>","1"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEngineIsNeverSentAnEmptyPrompt(t *testing.T) {
	for _, c := range []struct {
		form    string
		fields  map[string]any
		refused bool
	}{
		{"qwen", map[string]any{"prompt": "", "n": 2}, true},
		{"", map[string]any{"prompt": []string{""}, "suffix": ""}, true},
		{"", map[string]any{"prompt": "", "suffix": "b"}, true},
		{"qwen", map[string]any{"prompt": "", "suffix": ""}, false},
		{NativeInfill, map[string]any{"prompt": "", "suffix": "b"}, false},
	} {
		err := CheckTexts(read(t, c.fields), dialect.Profile{Infill: c.form, IgnoresSuffix: true})
		if (err != nil) != c.refused {
			t.Errorf("%v in the form %q: got %v", c.fields, c.form, err)
		}
	}
}

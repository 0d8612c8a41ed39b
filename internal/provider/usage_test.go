package provider_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/embeddings"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
)

func TestEachTokenIsCountedOnceInEveryPairing(t *testing.T) {
	w := newWorld(t)
	want := dialect.Usage{Prompt: 1000, Cached: 700, Written: 200, Output: 100, Reasoning: 60, HasPrompt: true, HasCached: true, HasOutput: true}
	told := map[dialect.Codec]string{
		asMessages: `"input_tokens":100,"cache_creation_input_tokens":200,"cache_read_input_tokens":700`,
		asChat:     `"prompt_tokens":1000,"completion_tokens":100`, asResponses: `"input_tokens":1000,"input_tokens_details":{"cached_tokens":700`,
	}
	for _, model := range models {
		w.mock(model).Always(providertest.Reply{Text: "héllo", Fresh: 100, Read: 700, Written5m: 200, Output: 100, Reasoning: 60})
		for _, c := range codecs {
			for way := range 4 {
				members := fmt.Sprintf(`%s,"stream":%t`, tools[c], way&1 == 1)
				if c == asChat {
					members += `,"stream_options":{"include_usage":true}`
				}
				r := w.ok(w.try(model, c, members, dialect.Sending{Stream: way&2 == 2}, nil))
				if r.end.Usage != want || !strings.Contains(r.out, told[c]) || !strings.Contains(r.out, `llo"`) {
					t.Errorf("%s from %s, way %d: %+v in %s", c.Name(), model, way, r.end.Usage, r.out)
				}
			}
		}
	}
}

func TestHourLongWritesSurviveTheLastEvent(t *testing.T) {
	w := newWorld(t)
	w.mock(claude).Next(providertest.Reply{Read: 500, Written5m: 1000, Written1h: 4000, Output: 5})
	r := w.ask(claude, asMessages, "")
	if u := r.end.Usage; u.Cached != 500 || u.Written != 5000 || u.Written1h != 4000 || u.Fresh() != 0 {
		t.Errorf("got %+v", u)
	}
	expect(t, r.out, "usage.cache_creation", `{"ephemeral_5m_input_tokens":1000,"ephemeral_1h_input_tokens":4000}`, "usage.service_tier", `"standard"`)
}

func TestTheClassAskedForAndTheClassServedAreToldApart(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		model         string
		codec         dialect.Codec
		members       string
		asked, served string
	}{
		{"openai/gpt-4.1", asChat, `"service_tier":"priority"`, "priority", ""},
		{"openai/gpt-4.1", asResponses, `"service_tier":"auto"`, "", "priority"},
		{"openai/gpt-5.6-sol", asResponses, `"service_tier":"flex",` + tools[asResponses], "flex", "flex"},
		{"openai/gpt-4.1", asMessages, `"speed":"fast","service_tier":"standard_only"`, "", ""},
		{claude, asMessages, `"speed":"fast"`, "fast", "fast"},
		{claude, asMessages, `"service_tier":"auto"`, "", "priority"},
		{claude, asChat, `"service_tier":"priority"`, "", ""},
	} {
		w.mock(c.model).Next(providertest.Reply{Class: c.served})
		r := w.ask(c.model, c.codec, c.members)
		if r.fit.Class != c.asked || r.end.Usage.Class != c.served || c.asked != "" && !strings.Contains(r.sent, `"`+c.asked+`"`) {
			t.Errorf("%+v: asked %q, served %q, sent %s", c, r.fit.Class, r.end.Usage.Class, r.sent)
		}
	}
}

func TestAStreamCutShortKeepsItsPromptAndHasNoOutputCount(t *testing.T) {
	r := messages.Server{}.NewReader(asMessages.NewWriter(read(asMessages, `"stream":true`), dialect.Head{}), dialect.Sending{})
	out := must(r.Feed(nil, []byte(`data: {"type":"message_start","message":{"usage":{"input_tokens":9,"output_tokens":1}}}`+"\n\n")))
	if u := r.Usage(); len(out) > 0 || r.Started() || u.Prompt != 9 || !u.HasPrompt || u.HasOutput {
		t.Errorf("wrote %q, with %+v", out, u)
	}
	const hidden = `data: {"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"","estimated_tokens":50}}` + "\n\n"
	must(r.Feed(nil, []byte(`data: {"type":"content_block_start","content_block":{"type":"thinking"}}`+"\n\n"+hidden+hidden)))
	if r.Generated() != 100 {
		t.Errorf("thinking that was not shown is estimated at %d tokens", r.Generated())
	}
}

func TestCompactionIsBilled(t *testing.T) {
	_, end, err := relay(messages.Server{}, asChat.NewWriter(read(asChat, ""), dialect.Head{}), []byte(`{"content":[],"stop_reason":"end_turn","usage":{
		"input_tokens":20,"output_tokens":3,"iterations":[{"type":"compaction","input_tokens":900,"output_tokens":50},{"type":"message","input_tokens":20,"output_tokens":3}]}}`))
	if err != nil || end.Usage.Prompt != 920 || end.Usage.Output != 53 {
		t.Errorf("got %+v, %v", end.Usage, err)
	}
}

func TestOnlyAnthropicCountsAPrompt(t *testing.T) {
	w := newWorld(t)
	w.mock(claude).Always(providertest.Reply{Fresh: 4321})
	for _, name := range models {
		for _, c := range codecs {
			m, _ := w.Model(name)
			tokens, err := m.CountTokens(t.Context(), m.CountRequest(read(c, tools[c]+`,"stream":true,"temperature":1,"metadata":{}`), dialect.Sending{Profile: m.Profile()}), nil)
			if name == claude && (tokens != 4321 || w.mock(claude).Last().Get("tools.#").Int() != 1) || name != claude && !errors.Is(err, provider.ErrNoCounter) {
				t.Errorf("%s on %s: %d, %v", c.Name(), name, tokens, err)
			}
		}
	}
}

func TestEmbeddingsGoWhereTheyExist(t *testing.T) {
	w := newWorld(t)
	for _, model := range models {
		r := w.try(model, embeddings.Codec{}, `"input":["a","b"]`, dialect.Sending{}, nil)
		if model != claude {
			expect(t, w.ok(r).out, "data.1.embedding", "[0.25,-0.5]", "usage.prompt_tokens", "100")
		} else if r.err == nil || r.sent != "" {
			t.Errorf("Anthropic was sent %s", r.sent)
		}
	}
}

package provider_test

import (
	"encoding/json"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
)

var servers = []dialect.Server{
	messages.Server{Name: "p", Model: "claude-opus-4-6"},
	responses.Server{Chat: chat.Server{API: chat.OpenAI, Name: "p", Model: "gpt-5.5"}},
	chat.Server{API: chat.Gemini, Name: "p"},
	chat.Server{API: chat.Compatible, Name: "p"},
}

func FuzzWhatIsAcceptedIsSentAsJSON(f *testing.F) {
	for _, members := range []string{
		billing + `,"thinking":{"type":"enabled","budget_tokens":5000},"context_management":{"edits":[null,{}]},` + hello,
		`"messages":[{"role":"system","clear_at":"next_user_message","content":[null,{"type":"tool_use"},7]},{"role":"user","content":[]}]`,
		`"messages":[{"role":"assistant","content":[{"type":"thinking","signature":"` + dialect.Minted + `:p:\"e30"}],"cache_control":{}}],` + tools[asChat],
		`"input":[{"type":"reasoning","encrypted_content":"` + dialect.Minted + `:p:\\"},{"type":"function_call_output","call_id":""}],` + tools[asResponses],
	} {
		f.Add([]byte(`{"model":"m","max_tokens":9000,` + members + "}"))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, c := range codecs {
			req, err := c.ReadRequest(body)
			if err != nil {
				continue
			}
			for _, server := range servers {
				if _, err := server.Check(req); err == nil {
					if sent := server.AppendRequest(nil, req, dialect.Sending{MaxTokens: 2000}); !json.Valid(sent) {
						t.Fatalf("%s to %T: %s", c.Name(), server, sent)
					}
				}
			}
		}
	})
}

func FuzzAnyAnswerIsRelayedAsJSON(f *testing.F) {
	stream, _, _ := relay(servers[0], asMessages.NewWriter(read(asMessages, `"stream":true`), dialect.Head{}), []byte(wholeAnswer))
	items, _, _ := relay(servers[0], asResponses.NewWriter(read(asResponses, `"stream":true`), dialect.Head{}), []byte(wholeAnswer))
	for _, answer := range []string{wholeAnswer, stream, items} {
		f.Add([]byte(answer))
	}
	f.Fuzz(func(t *testing.T, answer []byte) {
		for _, c := range codecs {
			for _, server := range servers[:2] {
				whole, _, err := relay(server, c.NewWriter(read(c, ""), dialect.Head{}), answer)
				stream, _, _ := relay(server, c.NewWriter(read(c, `"stream":true`), dialect.Head{}), answer)
				for _, data := range append(eventsOf(stream), whole) {
					if err == nil && !json.Valid([]byte(data)) {
						t.Fatalf("%s from %T: %s", c.Name(), server, data)
					}
				}
			}
		}
	})
}

func BenchmarkSendATurn(b *testing.B) {
	body := dialecttest.AgentTurn(1, "m").Messages()
	req := must(asMessages.ReadRequest(body))
	for name, server := range map[string]dialect.Server{"anthropic": servers[0], "openai": servers[1], "gemini": servers[2]} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for dst := make([]byte, 0, 2*len(body)); b.Loop(); {
				must(server.Check(req))
				server.AppendRequest(dst, req, dialect.Sending{})
			}
		})
	}
}

package dialect_test

import (
	"bytes"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
)

func bodyFor(c dialect.Codec, turn dialecttest.Turn) []byte {
	return map[string]func() []byte{"messages": turn.Messages, "chat": turn.Chat, "responses": turn.Responses}[c.Name()]()
}

// BenchmarkRequest reads an agent's turn and writes it for the engine.
func BenchmarkRequest(b *testing.B) {
	for _, size := range []struct {
		name   string
		rounds int
	}{{"200KB", 29}, {"2MB", 350}} {
		for _, c := range codecs {
			b.Run(size.name+"/"+c.Name(), func(b *testing.B) {
				turn := dialecttest.AgentTurn(1, "m")
				turn.Rounds = size.rounds
				body, out := bodyFor(c, turn), []byte(nil)
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					req, err := c.ReadRequest(body)
					if err != nil {
						b.Fatal(err)
					}
					out = chat.Server{}.AppendRequest(out[:0], req, dialect.Sending{Stream: true, MaxTokens: 4096, Salt: "salt"})
				}
			})
		}
	}
}

// BenchmarkAnswer relays a whole answer of 200 chunks, one chunk at a time.
func BenchmarkAnswer(b *testing.B) {
	plain := dialecttest.Answer(200)
	var timed [][]byte
	for _, event := range plain {
		timed = append(timed, bytes.Replace(event, []byte("}]}\n"), []byte(`}],"system_fingerprint":"b1-3c585b3","timings":{"cache_n":9600,"prompt_n":400,`+
			`"prompt_ms":12.345,"prompt_per_token_ms":0.0308625,"prompt_per_second":32401.78209801539,"predicted_n":17,"predicted_ms":85.123,`+
			`"predicted_per_token_ms":5.007235294117647,"predicted_per_second":199.71100642599532}}`+"\n"), 1))
	}
	for name, events := range map[string][][]byte{"plain": plain, "timings": timed} {
		for _, c := range codecs {
			b.Run(name+"/"+c.Name(), func(b *testing.B) {
				req, err := c.ReadRequest(bodyFor(c, dialecttest.AgentTurn(1, "m")))
				var out []byte
				b.ReportAllocs()
				for b.Loop() && err == nil {
					w := c.NewWriter(req, dialect.Head{ID: "1", Model: "m"})
					r := chat.NewReader(w, 4096)
					for _, event := range events {
						out, _ = r.Feed(out[:0], event)
					}
					var end dialect.End
					out, end, err = r.Finish(out)
					out = w.Close(out, end)
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}

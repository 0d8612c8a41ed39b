package bench

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/internal/dialect/dialecttest"
)

// lastWord ends every answer's content, so a client that sees it and the dialect's own end has all of it.
const lastWord = "omega"

// script is what the mock answers. With no events, it answers in one piece.
type script struct {
	// asAsked answers in one piece unless the request asks for a stream. Only then is the request read.
	asAsked bool
	events  [][]byte
	pace    time.Duration // between events
	prefill time.Duration // more, before the first content
}

func textAnswer(chunks int, pace time.Duration) *script {
	events := dialecttest.Answer(chunks)
	events[chunks] = dialecttest.Chunk(`{"content":" `+lastWord+`"}`, "null")
	return &script{events: events, pace: pace}
}

// shortAnswer is five tokens. A gateway that asks for them as a stream gets a stream, as it would from an engine.
func shortAnswer() *script {
	s := textAnswer(5, 0)
	s.events[len(s.events)-1] = dialecttest.Ending(20, 0, 5)
	s.asAsked = true
	return s
}

func toolAnswer(chunks int) *script {
	piece := func(arguments string) []byte {
		return dialecttest.Chunk(`{"tool_calls":[{"index":0,"function":{"arguments":"`+arguments+`"}}]}`, "null")
	}
	events := [][]byte{dialecttest.Chunk(`{"tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"Tool1","arguments":"{\"path\":\""}}]}`, "null")}
	for range chunks - 2 {
		events = append(events, piece(`word\\n`))
	}
	return &script{events: append(events, piece(lastWord+`\"}`), dialecttest.Chunk("{}", `"tool_calls"`), dialecttest.Ending(10000, 9600, chunks))}
}

var wholeAnswer = []byte(`{"id":"chatcmpl-1","object":"chat.completion","created":1800000000,"model":"engine","choices":[{"index":0,` +
	`"message":{"role":"assistant","content":"The answer is ` + lastWord + `"},"finish_reason":"stop"}],` +
	`"usage":{"prompt_tokens":20,"completion_tokens":5,"total_tokens":25,"prompt_tokens_details":{"cached_tokens":0}}}`)

// mock is an engine that does as little as it can: it seldom looks at a request, and writes each event by itself.
type mock struct {
	url    string
	script atomic.Pointer[script]
}

func newMock(b *testing.B) *mock {
	m := &mock{}
	server := httptest.NewServer(m)
	b.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s := m.script.Load()
	streams := s != nil && s.events != nil
	if streams && s.asAsked {
		body, _ := io.ReadAll(r.Body)
		streams = bytes.Contains(body, []byte(`"stream":true`))
	}
	_, _ = io.Copy(io.Discard, r.Body)
	switch {
	case r.URL.Path == "/health":
	case r.URL.Path == "/v1/models":
		_, _ = io.WriteString(w, `{"data":[{"id":"engine"}]}`)
	case !strings.HasPrefix(r.URL.Path, "/v1/") || r.Method != http.MethodPost:
		http.NotFound(w, r)
	case !streams:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(wholeAnswer)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		for i, event := range s.events {
			if _, err := w.Write(event); err != nil {
				return
			}
			w.(http.Flusher).Flush()
			time.Sleep(s.pace)
			if i == 0 {
				time.Sleep(s.prefill)
			}
		}
	}
}

// isWhole reports whether an answer has its last word, and after that an end in any dialect.
func isWhole(answer []byte) bool {
	_, rest, found := bytes.Cut(answer, []byte(lastWord))
	for _, end := range []string{"message_stop", "[DONE]", "response.completed", "end_turn", `"stop"`} {
		if found && bytes.Contains(rest, []byte(end)) {
			return true
		}
	}
	return bytes.HasPrefix(answer, []byte(`{"input_tokens":`)) || found && bytes.Contains(answer, []byte("end_turn"))
}

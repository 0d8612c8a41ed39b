package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"launchpad/test/rig/sim"
)

const (
	window        = 262_144
	bytesPerToken = 4
	// chunkTokens go out together, so that many engines' worth of time fits on two cores.
	chunkTokens = 16
)

// answerLength is how a replayed turn tells the engine its answer's length. Nothing in between reads it.
var answerLength = regexp.MustCompile(`\[answer (\d+)\]"?$`)

// server puts a simulated engine behind vLLM's routes.
type server struct {
	clock
	seed maphash.Seed
	wake chan struct{}

	mu     sync.Mutex
	engine *sim.Engine
}

// Serve starts a simulated vLLM that runs speed times faster than life, and returns its URL. It streams every answer.
func Serve(t testing.TB, hardware sim.Hardware, speed float64) string {
	s := &server{clock: clock{time.Now(), speed}, seed: maphash.MakeSeed(), wake: make(chan struct{}, 1), engine: sim.New(hardware)}
	go s.run(t.Context())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"id":"coder","owned_by":"vllm","max_model_len":%d}]}`, window)
	})
	routes.HandleFunc("GET /metrics", s.metrics)
	routes.HandleFunc("POST /v1/chat/completions", s.complete)
	listening := httptest.NewServer(routes)
	t.Cleanup(func() {
		listening.CloseClientConnections()
		listening.Close()
	})
	return listening.URL
}

// run keeps the engine's own time level with the clock.
func (s *server) run(ctx context.Context) {
	for now := 0.0; ctx.Err() == nil; time.Sleep(s.wall(now - s.now())) {
		s.mu.Lock()
		idle := s.engine.Idle()
		if !idle {
			now += s.engine.Step(now)
		}
		s.mu.Unlock()
		if idle {
			select {
			case <-s.wake:
			case <-ctx.Done():
			}
			now = s.now()
		}
	}
}

func (s *server) readRequest(req *http.Request) (*sim.Request, error) {
	var chat struct {
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
		Salt string `json:"cache_salt"`
	}
	if err := json.NewDecoder(req.Body).Decode(&chat); err != nil {
		return nil, err
	}
	var text []byte
	for _, m := range chat.Messages {
		text = append(text, m.Role...)
		text = append(text, m.Content...)
	}
	r := &sim.Request{Prompt: len(text)/bytesPerToken + 1, Output: 8}
	if found := answerLength.FindSubmatch(text[max(0, len(text)-32):]); found != nil {
		r.Output, _ = strconv.Atoi(string(found[1]))
	}
	const blockBytes = bytesPerToken * sim.BlockTokens
	for hash := maphash.String(s.seed, chat.Salt); len(text) >= blockBytes; text = text[blockBytes:] {
		hash = maphash.Comparable(s.seed, [2]uint64{hash, maphash.Bytes(s.seed, text[:blockBytes])})
		r.Hashes = append(r.Hashes, hash)
	}
	return r, nil
}

func (s *server) complete(w http.ResponseWriter, req *http.Request) {
	r, err := s.readRequest(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	made := make(chan int, r.Output/chunkTokens+2)
	r.OnToken = func(r *sim.Request) {
		if r.Made%chunkTokens == 1 || r.Done() {
			made <- r.Made
		}
	}
	s.locked(func() { s.engine.Add(r) })
	defer s.locked(func() { s.engine.Remove(r) })
	select {
	case s.wake <- struct{}{}:
	default:
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(format string, args ...any) {
		fmt.Fprintf(w, "data: "+format+"\n\n", args...)
		_ = http.NewResponseController(w).Flush()
	}
	for sent := 0; sent < r.Output; {
		select {
		case <-req.Context().Done():
			return
		case n := <-made:
			send(`{"choices":[{"index":0,"delta":{"content":"%s"}}]}`, strings.Repeat(" tok", n-sent))
			sent = n
		}
	}
	send(`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`)
	send(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`, r.Prompt, r.Output, r.Cached)
	send("[DONE]")
}

func (s *server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *server) metrics(w http.ResponseWriter, _ *http.Request) {
	var text strings.Builder
	s.locked(func() {
		e := s.engine
		fmt.Fprintf(&text, "vllm:cache_config_info{kv_cache_size_tokens=\"%d\",kv_offloading_size=\"%d\"} 1\n", e.KVTokens, e.HostTokens*sim.BytesPerToken>>30)
		for name, value := range map[string]any{
			"num_requests_running": len(e.Running), "num_requests_waiting": len(e.Waiting), "kv_cache_usage_perc": e.Use(),
			"prompt_tokens_total": e.Queried, "generation_tokens_total": e.Generated,
		} {
			fmt.Fprintf(&text, "vllm:%s %v\n", name, value)
		}
	})
	fmt.Fprint(w, text.String())
}

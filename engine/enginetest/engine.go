// Package enginetest is a scriptable fake of an OpenAI-chat engine, for tests
// only. It runs in the test's process (New) or as a child of it (Child).
package enginetest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// Options say what the fake claims to be. The zero value is a plain server
// with no known window and no tokenizer, which answers "Hello".
type Options struct {
	// Model is listed in /v1/models. It is "fake" by default.
	Model string
	// OwnedBy is "vllm", "sglang" or "llamacpp" to make the fake pass for that engine.
	OwnedBy       string
	ContextTokens int64
	// Adapters are listed in /v1/models, as vLLM lists its LoRA adapters.
	Adapters []string
	// Tokenize adds vLLM's /tokenize, which counts as Tokens does.
	Tokenize bool
	// Metrics adds vLLM's /metrics, which report spare capacity under any load.
	Metrics bool
	// APIKey is demanded on every route but /health.
	APIKey string
	// Default is the answer when none is queued.
	Default Reply
}

// Request is an inference request that the fake received.
type Request struct {
	Path   string
	Header http.Header
	Body   []byte
}

// Engine is the fake. It is an http.Handler, and safe for concurrent use.
type Engine struct {
	// URL is set by New.
	URL string
	// Unhealthy makes /health answer 503.
	Unhealthy atomic.Bool

	opts              Options
	active, cancelled atomic.Int64

	mu       sync.Mutex
	queue    []Reply
	script   func(Request) Reply
	requests []Request
}

// New serves a fake on loopback until the test ends.
func New(t testing.TB, opts Options) *Engine {
	e := Handler(opts)
	server := httptest.NewServer(e)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	e.URL = server.URL
	return e
}

// Handler is a fake that the caller serves.
func Handler(opts Options) *Engine { return &Engine{opts: opts} }

// Queue adds replies, each of which answers one request.
func (e *Engine) Queue(replies ...Reply) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.queue = append(e.queue, replies...)
}

// Script answers the requests for which nothing is queued. It may block.
func (e *Engine) Script(script func(Request) Reply) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.script = script
}

// Requests lists the requests so far, oldest first.
func (e *Engine) Requests() []Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.requests)
}

// Active is the number of requests being answered.
func (e *Engine) Active() int { return int(e.active.Load()) }

// Cancelled is the number of requests whose caller hung up while they waited.
func (e *Engine) Cancelled() int { return int(e.cancelled.Load()) }

func (e *Engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch path := r.URL.Path; {
	case path == "/health":
		if e.Unhealthy.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	case e.opts.APIKey != "" && r.Header.Get("Authorization") != "Bearer "+e.opts.APIKey:
		w.WriteHeader(http.StatusUnauthorized)
	case path == "/v1/models":
		model := cmp.Or(e.opts.Model, "fake")
		list := []object{{"id": model, "owned_by": e.opts.OwnedBy, "max_model_len": e.opts.ContextTokens}}
		for _, name := range e.opts.Adapters {
			list = append(list, object{"id": name, "owned_by": e.opts.OwnedBy, "parent": model})
		}
		writeJSON(w, object{"object": "list", "data": list})
	case path == "/metrics" && e.opts.Metrics:
		fmt.Fprintf(w, "vllm:num_requests_running %d\nvllm:num_requests_waiting 0\nvllm:kv_cache_usage_perc 0\n", e.Active())
	case path == "/tokenize" && e.opts.Tokenize:
		writeJSON(w, object{"count": Tokens(body), "max_model_len": e.opts.ContextTokens})
	case path == "/v1/chat/completions", path == "/v1/completions", path == "/v1/embeddings", path == "/v1/rerank":
		e.active.Add(1)
		defer e.active.Add(-1)
		req := Request{path, r.Header, body}
		if !e.replyTo(req).write(r.Context(), w, req) {
			e.cancelled.Add(1)
		}
	default:
		http.NotFound(w, r)
	}
}

func (e *Engine) replyTo(req Request) Reply {
	e.mu.Lock()
	e.requests = append(e.requests, req)
	reply, script := e.opts.Default, e.script
	if len(e.queue) > 0 {
		reply, e.queue, script = e.queue[0], e.queue[1:], nil
	}
	e.mu.Unlock()
	if script != nil {
		return script(req)
	}
	return reply
}

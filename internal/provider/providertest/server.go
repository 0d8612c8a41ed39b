// Package providertest stands in for providers' APIs in tests. Each stand-in
// refuses what its API's reference forbids, and takes the fields that the
// provider's own SDK has.
package providertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/provider"
)

// Key is the only key that a stand-in takes.
const Key = "sk-stand-in-0123456789abcdef"

// Reply is what a stand-in answers. The zero Reply is "Hello." with 100 prompt and 10 output tokens.
type Reply struct {
	Thinking, Text string
	Calls          []Call
	// Disjoint counts, but for Reasoning, which is a part of Output. Output is cut to the request's cap.
	Fresh, Read, Written5m, Written1h, Output, Reasoning int64
	Class                                                string // as served

	Status int    // if set, the answer is an error with this status
	Error  string // and these words
	Header http.Header
	// Breaks ends a stream after its content: with an "error" event, or "silently".
	Breaks string
	// Gate, if set, must be closed before the answer ends. A stream's content comes first.
	Gate chan struct{}

	capped bool
}

// Call is a tool call in a Reply.
type Call struct{ Name, Arguments string }

// Request is what a stand-in was sent.
type Request struct {
	Path   string
	Header http.Header
	Body   string
}

// Get reads a gjson path from the body.
func (r Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Server is one stand-in, on loopback.
type Server struct {
	URL  string // the base URL, which ends in /v1
	kind provider.Kind

	mu       sync.Mutex
	queue    []Reply
	usual    Reply
	requests []Request
	extra    []string
}

// New starts a stand-in, which stops with the test.
func New(t testing.TB, kind provider.Kind) *Server {
	s := &Server{kind: kind}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Settings registers the stand-in, as the argument of Registry.Add or the body of POST /providers.
func (s *Server) Settings(name string) provider.New {
	return provider.New{Name: name, Kind: s.kind, BaseURL: s.URL, Key: Key}
}

// Next queues replies. A request to count tokens reads the next one, and leaves it.
func (s *Server) Next(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, replies...)
}

// Always sets the reply for when none is queued.
func (s *Server) Always(reply Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usual = reply
}

// Accept allows top-level fields that the SDK lacks, as a new beta would.
func (s *Server) Accept(fields ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.extra = append(s.extra, fields...)
}

// Requests returns every request so far, those that count tokens included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request.
func (s *Server) Last() Request {
	all := append([]Request{{}}, s.Requests()...)
	return all[len(all)-1]
}

type object = map[string]any

// exchange is one request and its reply.
type exchange struct {
	Reply
	w      http.ResponseWriter
	r      *http.Request
	kind   provider.Kind
	body   gjson.Result
	serial int
	extra  []string
}

// refusal is what need panics with.
type refusal string

func need(holds bool, format string, args ...any) {
	if !holds {
		panic(refusal(fmt.Sprintf(format, args...)))
	}
}

func (s *Server) begin(w http.ResponseWriter, r *http.Request) *exchange {
	body, _ := io.ReadAll(r.Body) // a short one is refused as invalid
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, Request{r.URL.Path, r.Header.Clone(), string(body)})
	x := &exchange{Reply: s.usual, w: w, r: r, kind: s.kind, body: gjson.ParseBytes(body), serial: len(s.requests), extra: s.extra}
	if len(s.queue) > 0 {
		x.Reply = s.queue[0]
		if !strings.HasSuffix(r.URL.Path, "_tokens") {
			s.queue = s.queue[1:]
		}
	}
	if x.Text == "" && x.Thinking == "" && x.Calls == nil {
		x.Text = "Hello."
	}
	if x.prompt()+x.Output == 0 {
		x.Fresh, x.Output = 100, 10
	}
	return x
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := s.begin(w, r)
	maps.Copy(w.Header(), x.Header)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			x.fail(http.StatusBadRequest, string(cause))
		default:
			panic(cause)
		}
	}()
	routes := map[string]func(){"/v1/chat/completions": x.chat, "/v1/embeddings": x.embeddings}
	key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	other := r.Header.Get("X-Api-Key")
	switch s.kind {
	case provider.Anthropic:
		routes, key, other = map[string]func(){"/v1/messages": x.messages, "/v1/messages/count_tokens": x.count}, other, key
	case provider.OpenAI:
		routes["/v1/responses"] = x.responses
	default:
	}
	route := routes[r.URL.Path]
	switch {
	case key != Key || other != "":
		x.fail(http.StatusUnauthorized, "Incorrect API key provided: "+key)
	case route == nil || r.Method != http.MethodPost:
		x.fail(http.StatusNotFound, "")
	case x.Status != 0:
		x.fail(x.Status, x.Error)
	default:
		need(json.Valid([]byte(x.body.Raw)), "the body is not JSON")
		route()
	}
}

var errorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
	404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}

func (x *exchange) failure(status int, words string) object {
	detail := object{"type": cmp.Or(errorTypes[status], "api_error"), "message": cmp.Or(words, http.StatusText(status), "Overloaded")}
	switch x.kind {
	case provider.Anthropic:
		return object{"type": "error", "error": detail}
	case provider.Gemini:
		return object{"error": object{"code": status, "message": detail["message"]}}
	default:
		return object{"error": detail}
	}
}

func (x *exchange) fail(status int, words string) {
	var body any = x.failure(status, words)
	if x.kind == provider.Gemini {
		body = []any{body}
	}
	x.send(status, body)
}

func (x *exchange) send(status int, body any) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_ = json.NewEncoder(x.w).Encode(body) // the caller may have hung up
}

// event sends one event, which is named after its type if it has one.
func (x *exchange) event(data object) {
	x.w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := data["type"]; ok {
		fmt.Fprintf(x.w, "event: %s\n", name)
	}
	text, _ := json.Marshal(data) // plain values
	fmt.Fprintf(x.w, "data: %s\n\n", text)
	_ = http.NewResponseController(x.w).Flush() // as in send
}

// ends waits at the gate, and reports whether the answer goes on to its proper end.
func (x *exchange) ends() bool {
	if x.Gate != nil {
		select {
		case <-x.Gate:
		case <-x.r.Context().Done():
			return false
		}
	}
	if x.Breaks == "error" {
		x.event(x.failure(529, ""))
	}
	return x.Breaks == ""
}

func (r *Reply) prompt() int64 { return r.Fresh + r.Read + r.Written5m + r.Written1h }

func (r *Reply) cutTo(limit gjson.Result) {
	r.capped = limit.Exists() && r.Output > limit.Int()
	if r.capped {
		r.Output = limit.Int()
		r.Reasoning = min(r.Reasoning, limit.Int())
	}
}

// halves splits a text into the pieces that a stream sends.
func halves(text string) []string {
	runes := []rune(text)
	return slices.DeleteFunc([]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}, func(s string) bool { return s == "" })
}

// only refuses a member that comes twice, or that neither the SDK's type T nor more has.
func only[T any](v gjson.Result, more ...string) {
	known := slices.Clone(more)
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, name)
	}
	v.ForEach(func(key, _ gjson.Result) bool {
		need(slices.Contains(known, key.Str), "%s: Extra inputs are not permitted", key.Str)
		known = slices.DeleteFunc(known, func(name string) bool { return name == key.Str })
		return true
	})
}

package enginetest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Reply scripts one answer, streamed or not as the request asks.
type Reply struct {
	// Reasoning and Text are sent one chunk for each element, then ToolCalls.
	// With none of the three, the text is "Hello".
	Reasoning, Text []string
	ToolCalls       []ToolCall
	// Finish is the finish reason. By default it is "stop", or "tool_calls" if there are any.
	Finish string
	// Usage defaults to Tokens of the request, and one token for each chunk.
	Usage   *Usage
	NoUsage bool

	// Status and Body, when either is set, are the whole answer.
	Status int
	Body   string
	// Events, when set, are the stream's data payloads, with nothing added.
	Events []string

	// Wait holds back the headers, and Stall what follows the content, until
	// the channel is closed or the caller hangs up.
	Wait, Stall <-chan struct{} `json:"-"`
	// Hang acts like a Wait that is never closed.
	Hang bool
	// Pace is the time that each chunk takes.
	Pace time.Duration
	// Cut drops the connection after the content.
	Cut bool
}

// ToolCall is one scripted call.
type ToolCall struct{ ID, Name, Arguments string }

// Usage is a scripted count. Prompt includes Cached.
type Usage struct{ Prompt, Cached, Completion int64 }

// Tokens is the fake's tokenizer: a token for every four bytes of a request's texts.
func Tokens(body []byte) (n int64) {
	for _, part := range gjson.GetManyBytes(body, "messages", "tools", "input", "prompt", "suffix", "query", "documents") {
		n += int64(len(part.Raw)+3) / 4
	}
	return n
}

type object = map[string]any

// write reports false if the caller hung up while it waited.
func (r Reply) write(ctx context.Context, w http.ResponseWriter, req Request) bool {
	if r.Hang {
		r.Wait = make(chan struct{})
	}
	if !await(ctx, r.Wait) {
		return false
	}
	if len(r.Reasoning)+len(r.Text)+len(r.ToolCalls) == 0 {
		r.Text = []string{"Hello"}
	}
	if len(r.ToolCalls) > 0 {
		r.Finish = cmp.Or(r.Finish, "tool_calls")
	}
	r.Finish = cmp.Or(r.Finish, "stop")
	r.Usage = cmp.Or(r.Usage, &Usage{Prompt: Tokens(req.Body), Completion: int64(len(r.deltas()))})

	switch {
	case r.Status != 0 || r.Body != "":
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
		_, _ = io.WriteString(w, r.Body)
	case req.Path == "/v1/embeddings":
		writeJSON(w, object{
			"object": "list", "data": []object{{"object": "embedding", "index": 0, "embedding": []float64{0.6, 0.8}}},
			"usage": object{"prompt_tokens": r.Usage.Prompt, "total_tokens": r.Usage.Prompt},
		})
	case req.Path == "/v1/rerank": // A document's score is its length.
		var results []object
		for i, document := range gjson.GetBytes(req.Body, "documents").Array() {
			results = append(results, object{"index": i, "relevance_score": len(document.Str)})
		}
		writeJSON(w, object{"results": results, "usage": object{"prompt_tokens": r.Usage.Prompt}})
	case r.Events != nil || gjson.GetBytes(req.Body, "stream").Bool():
		return r.stream(ctx, w, req.Path == "/v1/completions")
	case !r.survives(ctx):
		return false
	default:
		time.Sleep(r.Pace * time.Duration(len(r.deltas())))
		writeJSON(w, r.withUsage(envelope("chat.completion", object{"index": 0, "message": r.message(), "finish_reason": r.Finish})))
	}
	return true
}

func (r Reply) stream(ctx context.Context, w http.ResponseWriter, asText bool) bool {
	const kind = "chat.completion.chunk"
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(data string) {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	if r.Events != nil {
		for _, event := range r.Events {
			send(event)
		}
		return r.survives(ctx)
	}
	for _, delta := range r.deltas() {
		time.Sleep(r.Pace)
		choice := object{"index": 0, "delta": delta}
		if asText {
			choice = object{"index": 0, "text": delta["content"]}
		}
		send(encode(envelope(kind, choice)))
	}
	if !r.survives(ctx) {
		return false
	}
	send(encode(envelope(kind, object{"index": 0, "delta": object{}, "finish_reason": r.Finish})))
	if !r.NoUsage {
		send(encode(r.withUsage(envelope(kind))))
	}
	send("[DONE]")
	return true
}

// survives carries out Stall and Cut, and reports whether the answer can go on.
func (r Reply) survives(ctx context.Context) bool {
	ok := await(ctx, r.Stall)
	if ok && r.Cut {
		panic(http.ErrAbortHandler)
	}
	return ok
}

func (r Reply) deltas() (deltas []object) {
	for _, s := range r.Reasoning {
		deltas = append(deltas, object{"reasoning_content": s})
	}
	for _, s := range r.Text {
		deltas = append(deltas, object{"content": s})
	}
	for _, call := range r.calls() {
		deltas = append(deltas, object{"tool_calls": []object{call}})
	}
	deltas[0]["role"] = "assistant"
	return deltas
}

func (r Reply) message() object {
	message := object{"role": "assistant", "content": strings.Join(r.Text, "")}
	if len(r.Reasoning) > 0 {
		message["reasoning_content"] = strings.Join(r.Reasoning, "")
	}
	if len(r.ToolCalls) > 0 {
		message["tool_calls"] = r.calls()
	}
	return message
}

func (r Reply) calls() (calls []object) {
	for i, c := range r.ToolCalls {
		calls = append(calls, object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}})
	}
	return calls
}

func (r Reply) withUsage(o object) object {
	if u := r.Usage; !r.NoUsage {
		o["usage"] = object{
			"prompt_tokens": u.Prompt, "completion_tokens": u.Completion, "total_tokens": u.Prompt + u.Completion,
			"prompt_tokens_details": object{"cached_tokens": u.Cached},
		}
	}
	return o
}

func envelope(kind string, choices ...object) object {
	return object{"id": "chatcmpl-fake", "object": kind, "created": 1, "model": "fake", "choices": append([]object{}, choices...)}
}

func await(ctx context.Context, gate <-chan struct{}) bool {
	if gate == nil {
		return true
	}
	select {
	case <-gate:
		return true
	case <-ctx.Done():
		return false
	}
}

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(v))
}

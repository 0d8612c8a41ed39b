// Package embeddings is OpenAI's embeddings dialect, which clients and engines both speak.
package embeddings

import (
	"bytes"
	"net/http"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// Codec is the dialect as a client speaks it. Its errors are chat's.
type Codec struct{ chat.Codec }

// Name implements dialect.Codec.
func (Codec) Name() string { return "embeddings" }

// NewWriter implements dialect.Codec.
func (Codec) NewWriter(_ *dialect.Request, head dialect.Head) dialect.Writer {
	return &writer{model: head.Model}
}

// writer takes one event, whose Value is the list of embeddings.
type writer struct {
	model string
	data  []byte
}

func (w *writer) Event(dst []byte, e *dialect.Event) []byte {
	w.data = bytes.Clone(e.Value.Raw())
	return dst
}

func (w *writer) Heartbeat(dst []byte) []byte { return append(dst, ' ') }

func (w *writer) Close(dst []byte, end dialect.End) []byte {
	const frame = 128
	dst = slices.Grow(dst, frame+len(w.data)+len(w.model))
	dst = span.AppendRaw(dst, `{"object":"list","data":`, w.data)
	dst = span.AppendText(dst, `,"model":`, span.Escape(w.model))
	dst = span.AppendInt(dst, `,"usage":{"prompt_tokens":`, end.Usage.Prompt)
	dst = span.AppendInt(dst, `,"total_tokens":`, end.Usage.Prompt)
	return append(dst, "}}"...)
}

func (w *writer) Fail(dst []byte, e *dialect.Error) []byte {
	return append(dst, Codec{}.Refuse(e).Body...)
}

// Server is the dialect as an engine speaks it.
type Server struct{}

// Path implements dialect.Server.
func (Server) Path() string { return "/embeddings" }

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error {
	if status == http.StatusNotFound || status == http.StatusNotImplemented {
		return &dialect.Error{Status: http.StatusBadRequest, Message: "this model does not make embeddings"}
	}
	return chat.ReadError(status, body)
}

// NewReader implements dialect.Server.
func (Server) NewReader(w dialect.Writer, _ dialect.Sending) dialect.Reader { return &reader{w: w} }

var errUnreadable = &dialect.Error{Status: http.StatusBadGateway, Message: "the engine's answer holds no embeddings"}

// reader reads an answer, which always comes whole.
type reader struct {
	// Reports stays empty, since the one count needs no interpreting.
	dialect.Reports
	w     dialect.Writer
	usage dialect.Usage
	done  bool
}

func (r *reader) Whole(dst, body []byte) ([]byte, error) {
	// The answer can hold millions of numbers, and none of them needs an index.
	answer := span.Outline(body, 2)
	data := answer.Get("data")
	if data.Kind() != span.Array {
		return dst, errUnreadable
	}
	r.done = true
	r.usage = dialect.Usage{HasOutput: true, HasCached: true}
	r.usage.HasPrompt = dialect.Overwrite(&r.usage.Prompt, answer.Get("usage").Get("prompt_tokens"))
	return r.w.Event(dst, &dialect.Event{Kind: dialect.AnswerField, Value: data}), nil
}

func (r *reader) Finish(dst []byte) ([]byte, dialect.End, error) {
	if !r.done {
		return dst, dialect.End{}, errUnreadable
	}
	return dst, dialect.End{Usage: r.usage}, nil
}

// Cut is never needed, since embeddings have no output tokens.
func (r *reader) Cut(dst []byte) ([]byte, dialect.End) {
	return dst, dialect.End{Stop: dialect.Stop{Reason: dialect.HitCap}, Usage: r.usage}
}

func (r *reader) Feed(dst, _ []byte) ([]byte, error) { return dst, errUnreadable }
func (r *reader) Done() bool                         { return r.done }
func (r *reader) Started() bool                      { return r.done }
func (r *reader) Usage() dialect.Usage               { return r.usage }
func (r *reader) Generated() int64                   { return 0 }
func (r *reader) LeastOutput() int64                 { return 0 }

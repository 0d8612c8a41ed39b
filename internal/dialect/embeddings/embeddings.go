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
func (Server) NewReader(w dialect.Writer, _ dialect.Sending) dialect.Reader {
	findData := func(answer span.Value) span.Value { return answer.Get("data") }
	return &dialect.ListReader{Writer: w, What: "embeddings", Depth: 2, Find: findData}
}

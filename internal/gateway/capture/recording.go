package capture

import (
	"io"
	"net/http"
	"strings"
	"sync"

	"launchpad/internal/gateway/budget"
)

const (
	// MaxBodyBytes is the most that is kept of one body. It is also the room that a turn keeps for its answer.
	MaxBodyBytes = 8 << 20
	// maxTryBytes is the most that is kept of all of a turn's tries together.
	maxTryBytes = 16 << 20
)

// keptHeaders never hold a credential.
var keptHeaders = []string{"User-Agent", "Anthropic-Version", "Anthropic-Beta"}

// Recording gathers one turn. What does not fit is cut, and the request goes on as it would have.
type Recording struct {
	headers map[string]string

	// mu guards the rest, since the answer is written while the model's response is read.
	mu              sync.Mutex
	memory          *budget.Reservation
	bytes, tryBytes int
	request, answer buffer
	status          int
	tries           []*TryRecording
}

// Record starts with a request as it was received. What the recording keeps counts against memory, until Release.
func Record(header http.Header, body []byte, memory *budget.Reservation) *Recording {
	r := &Recording{headers: map[string]string{}, memory: memory}
	for _, name := range keptHeaders {
		if values := header.Values(name); len(values) > 0 {
			r.headers[name] = strings.Join(values, ",")
		}
	}
	r.request.recording = r
	r.answer.recording = r
	r.request.add(body)
	return r
}

// Release gives the recording's memory back.
func (r *Recording) Release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memory.Release()
}

// buffer holds the start of one body.
type buffer struct {
	recording *Recording
	ofTry     bool
	text      strings.Builder
	cut       bool
}

// Write never fails, so that it cannot end the answer that it copies.
func (b *buffer) Write(data []byte) (int, error) {
	b.add(data)
	return len(data), nil
}

func (b *buffer) add(data []byte) {
	r := b.recording
	r.mu.Lock()
	defer r.mu.Unlock()
	if b.cut {
		return
	}
	kept := min(len(data), MaxBodyBytes-b.text.Len())
	if b.ofTry {
		kept = min(kept, maxTryBytes-r.tryBytes)
	}
	// Asking for twice the room leaves the request itself enough.
	if !r.memory.Fits(2 * int64(r.bytes+kept)) {
		kept = 0
	}
	b.text.Write(data[:kept])
	b.cut = kept < len(data)
	r.bytes += kept
	if b.ofTry {
		r.tryBytes += kept
	}
	r.memory.Keep(int64(r.bytes))
}

func (b *buffer) body() Body { return Body{Text: b.text.String(), Cut: b.cut} }

// TryRecording gathers one call to a model.
type TryRecording struct {
	model, path       string
	status            int
	request, response buffer
}

// Try notes what a model is about to be sent. On a nil Recording it returns nil, which records nothing.
func (r *Recording) Try(model, path string, body []byte) *TryRecording {
	if r == nil {
		return nil
	}
	try := &TryRecording{model: model, path: path, request: buffer{recording: r, ofTry: true}, response: buffer{recording: r, ofTry: true}}
	try.request.add(body)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tries = append(r.tries, try)
	return try
}

// Response returns a reader of the model's response that keeps what is read.
func (t *TryRecording) Response(status int, body io.Reader) io.Reader {
	if t == nil {
		return body
	}
	t.status = status
	return io.TeeReader(body, &t.response)
}

// Answering returns a writer that passes the answer on to w, and keeps it.
func (r *Recording) Answering(w http.ResponseWriter) http.ResponseWriter {
	r.status = http.StatusOK
	return answerWriter{w, r}
}

type answerWriter struct {
	http.ResponseWriter
	recording *Recording
}

func (w answerWriter) WriteHeader(status int) {
	w.recording.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w answerWriter) Write(data []byte) (int, error) {
	w.recording.answer.add(data)
	return w.ResponseWriter.Write(data)
}

// Unwrap lets http.ResponseController flush the answer and set its deadlines.
func (w answerWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Turn returns what was gathered, once the answer has closed. It adds the status and the model to summary.
func (r *Recording) Turn(summary Summary) Turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	turn := Turn{Summary: summary, Headers: r.headers, Request: r.request.body(), Tries: []Try{}, Answer: r.answer.body()}
	turn.Status = r.status
	for _, t := range r.tries {
		turn.Tries = append(turn.Tries, Try{Model: t.model, Path: t.path, Request: t.request.body(), Status: t.status, Response: t.response.body()})
		turn.Model = t.model
	}
	return turn
}

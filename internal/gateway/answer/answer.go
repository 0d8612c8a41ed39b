// Package answer is the client's side of a request. It holds the status line back
// for as long as it can, since only a real HTTP error makes a client compact or
// stop. After that it keeps the client from timing out, and buffers for a slow one.
package answer

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/budget"
	"launchpad/meter"
)

const (
	// HeaderWait is how long a status line can wait. Claude Code gives up on one at 300 s.
	HeaderWait = 240 * time.Second
	// Heartbeat is how often an open answer is checked for silence.
	Heartbeat = 10 * time.Second
)

// Answer is one HTTP response. One goroutine calls its methods, and ends with Close or Fail.
type Answer struct {
	w     http.ResponseWriter
	codec dialect.Codec

	// mu guards the rest, and w's headers, against the heartbeat and the sender.
	mu         sync.Mutex
	beforeOpen func(http.Header)
	id         meter.ID
	head       dialect.Head
	writer     dialect.Writer
	streams    bool
	modelKeys  []string // modelKeys names the headers that Begin set.
	heartbeat  *time.Timer
	openBy     time.Time // openBy is when the status line is sent even with no content.
	opened     bool
	lastFlush  time.Time
	pending    []byte // pending has been rendered, and the sender has not taken it yet.
	sender     sender
}

// New returns an answer that has sent nothing. What a slow client leaves unread counts against backlog.
// The answer calls hangUp if it drops its client.
func New(w http.ResponseWriter, codec dialect.Codec, backlog *budget.Reservation, hangUp func()) *Answer {
	return &Answer{w: w, codec: codec, beforeOpen: func(http.Header) {}, sender: sender{backlog: backlog, hangUp: hangUp}}
}

// SetHeader sets a header, unless the status line has been sent.
func (a *Answer) SetHeader(name, value string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.opened {
		a.w.Header().Set(name, value)
	}
}

// BeforeOpen has add called just before the status line, for the headers that are best known last.
func (a *Answer) BeforeOpen(add func(http.Header)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.beforeOpen = add
}

// SetID names the request's row in the headers, unless they have been sent.
func (a *Answer) SetID(id meter.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.opened && id != a.id {
		a.setIDLocked(id)
	}
}

func (a *Answer) setIDLocked(id meter.ID) {
	a.id = id
	a.head.ID = id.String()
	value := []string{a.head.ID}
	a.w.Header()["Request-Id"] = value   // This is Anthropic's name.
	a.w.Header()["X-Request-Id"] = value // This is OpenAI's.
}

// Start describes the attempt that is about to write an answer.
type Start struct {
	Request *dialect.Request
	ID      meter.ID
	Header  http.Header // Header tells of the model's part in the answer.
	OpenBy  time.Time   // OpenBy is when the status line must be sent.
	// OthersWait reports whether requests wait for the model, which a slow client must not hold up.
	OthersWait func() bool
}

// Begin readies the answer for one model's output.
func (a *Answer) Begin(s Start) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, values := range s.Header {
		a.w.Header()[name] = values
		a.modelKeys = append(a.modelKeys, name)
	}
	a.head = dialect.Head{Model: s.Request.Model, Created: s.ID.Time().Unix()}
	a.setIDLocked(s.ID)
	a.writer = a.codec.NewWriter(s.Request, a.head)
	a.streams = s.Request.Stream
	a.openBy = s.OpenBy
	a.sender.othersWait = s.OthersWait
	a.heartbeat = time.AfterFunc(Heartbeat, a.beat)
}

// Reset undoes Begin, so that another model can answer. It reports false if the status line has been sent.
func (a *Answer) Reset() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.opened {
		return false
	}
	a.stopHeartbeatLocked()
	for _, name := range a.modelKeys {
		delete(a.w.Header(), name)
	}
	a.modelKeys = nil
	return true
}

// Discard forgets what a failed try gathered for a client that does not stream.
func (a *Answer) Discard(req *dialect.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.streams {
		a.writer = a.codec.NewWriter(req, a.head)
	}
}

// Writer renders events in the client's dialect. It may be used only within Render.
func (a *Answer) Writer() dialect.Writer { return a.writer }

// Accepted notes that the model took the request, so a stream's status line need wait no longer.
func (a *Answer) Accepted() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.streams {
		a.openBy = time.Time{}
	}
}

// Render has read append what it makes of data to the bytes that the client is owed.
func (a *Answer) Render(data []byte, read func(dst, data []byte) ([]byte, error)) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending == nil && a.streams {
		a.pending = pool.Get(len(data))[:0]
	}
	a.pending, err = read(a.pending, data)
	return err
}

// Flush sends what has been rendered, and does not wait for the client unless the
// backlog is full. With open set, a stream starts even if nothing has been rendered.
func (a *Answer) Flush(open bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if open && a.streams && !a.opened && len(a.pending) == 0 {
		a.pending = a.writer.Heartbeat(a.pending)
	}
	if len(a.pending) > 0 {
		a.flushLocked()
		a.limitBacklogLocked()
	}
}

func (a *Answer) flushLocked() {
	a.openLocked(true)
	a.lastFlush = time.Now()
	a.wakeSenderLocked()
}

func (a *Answer) beat() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.heartbeat == nil {
		return
	}
	now := time.Now()
	mayWrite := a.opened || now.After(a.openBy)
	if mayWrite && now.Sub(a.lastFlush) >= Heartbeat/2 {
		a.pending = a.writer.Heartbeat(a.pending)
		a.flushLocked()
	}
	a.heartbeat.Reset(Heartbeat)
}

func (a *Answer) stopHeartbeatLocked() {
	if a.heartbeat != nil {
		a.heartbeat.Stop()
		a.heartbeat = nil
	}
}

// openLocked settles the headers of a 200, which go out with the first write.
func (a *Answer) openLocked(inParts bool) {
	if a.opened {
		return
	}
	a.opened = true
	header := a.w.Header()
	a.beforeOpen(header)
	if a.streams {
		header.Set("Content-Type", "text/event-stream; charset=utf-8")
	} else {
		header.Set("Content-Type", "application/json")
	}
	if inParts {
		header.Set("Cache-Control", "no-cache")
		header.Set("X-Accel-Buffering", "no")
	}
}

// Close ends the answer as a success, and returns when the client has it or has gone.
func (a *Answer) Close(end dialect.End) {
	a.mu.Lock()
	a.stopHeartbeatLocked()
	a.pending = a.writer.Close(a.pending, end)
	if !a.opened && !a.streams {
		a.w.Header().Set("Content-Length", strconv.Itoa(len(a.pending)))
	}
	a.openLocked(a.streams)
	a.mu.Unlock()
	a.sendRest()
}

// Fail ends the answer with an error, which has its real status if that is still possible.
func (a *Answer) Fail(failure *dialect.Error) {
	a.mu.Lock()
	a.stopHeartbeatLocked()
	if !a.opened && len(a.pending) == 0 {
		defer a.mu.Unlock()
		a.beforeOpen(a.w.Header())
		Refuse(a.w, a.codec, failure)
		return
	}
	a.pending = a.writer.Fail(a.pending, failure)
	a.openLocked(a.streams)
	a.mu.Unlock()
	a.sendRest()
}

package gateway

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/socket"
	"launchpad/meter"
)

const (
	// headerWait is how long a status line can wait: Claude Code gives up on one at 300 s.
	headerWait = 240 * time.Second
	heartbeat  = 10 * time.Second
	// stallLimit is how long a client may leave its answer unread before it counts as gone.
	stallLimit = 2 * time.Minute
)

// answer is the client's side of a request. It holds the status line back for
// as long as it can, since only a real HTTP error makes a client compact or
// stop, and after that keeps the client from timing out.
type answer struct {
	w       http.ResponseWriter
	flusher socket.Flusher
	header  http.Header // may be changed until begin
	opening func()      // adds the headers that are best known last, just before the status line
	codec   dialect.Codec
	id      meter.ID
	head    dialect.Head
	writer  dialect.Writer
	streams bool

	mu       sync.Mutex // shared with the heartbeat
	pending  []byte     // rendered, and not yet sent
	timer    *time.Timer
	openBy   time.Time // when the status line is sent, content or not
	opened   bool
	lastSent time.Time
	deadline time.Time // of writes
}

func newAnswer(w http.ResponseWriter, codec dialect.Codec) *answer {
	return &answer{w: w, header: w.Header(), opening: func() {}, codec: codec}
}

func (a *answer) identify(id meter.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.opened && id != a.id {
		a.identifyLocked(id)
	}
}

func (a *answer) identifyLocked(id meter.ID) {
	a.id, a.head.ID = id, id.String()
	value := []string{a.head.ID}
	a.header["Request-Id"], a.header["X-Request-Id"] = value, value // Anthropic's name and OpenAI's
}

// The headers that tell of the model's part in an answer.
const (
	modelHeader   = "X-Launchpad-Model"
	noticeHeader  = "X-Launchpad-Notice"
	loweredHeader = "X-Launchpad-Max-Tokens-Lowered"
)

// begin prepares the answer to a request that is about to be sent.
func (l *leg) begin() {
	l.measure()
	l.out.header.Set(modelHeader, l.target.Name)
	if len(l.fit.Notices) > 0 {
		l.out.header.Set(noticeHeader, strings.Join(l.fit.Notices, "; "))
	}
	if l.row.LoweredCap > 0 {
		l.out.header.Set(loweredHeader, strconv.FormatInt(l.row.LoweredCap, 10))
	}
	l.out.begin(l.req, l.row.ID, l.arrived.Add(headerWait))
}

func (a *answer) begin(req *dialect.Request, id meter.ID, openBy time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.head = dialect.Head{Model: req.Model, Created: id.Time().Unix()}
	a.identifyLocked(id)
	a.writer, a.streams, a.openBy = a.codec.NewWriter(req, a.head), req.Stream, openBy
	a.timer = time.AfterFunc(heartbeat, a.beat)
}

// reset undoes begin, for another model to answer. It reports false if the status line has been sent.
func (a *answer) reset() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.opened {
		return false
	}
	a.stopBeatingLocked()
	for _, name := range [...]string{modelHeader, noticeHeader, loweredHeader} {
		delete(a.header, name)
	}
	return true
}

func (a *answer) stopBeatingLocked() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}

// discard forgets what a failed attempt gathered for a client that does not stream.
func (a *answer) discard(req *dialect.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.streams {
		a.writer = a.codec.NewWriter(req, a.head)
	}
}

// accepted notes that the engine took the request, so a stream's status line need wait no longer.
func (a *answer) accepted() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.streams {
		a.openBy = time.Time{}
	}
}

func (a *answer) beat() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer == nil {
		return
	}
	if now := time.Now(); (a.opened || now.After(a.openBy)) && now.Sub(a.lastSent) >= heartbeat/2 {
		a.pending = a.writer.Heartbeat(a.pending)
		a.flushLocked()
	}
	a.timer.Reset(heartbeat)
}

func (a *answer) render(data []byte, read func(dst, data []byte) ([]byte, error)) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.pending) == 0 && cap(a.pending) < len(data) {
		pool.Put(a.pending)
		a.pending = pool.Get(len(data))[:0]
	}
	a.pending, err = read(a.pending, data)
	return err
}

// flush sends what has been rendered. With open set, a stream starts even if that is nothing.
func (a *answer) flush(open bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if open && a.streams && !a.opened && len(a.pending) == 0 {
		a.pending = a.writer.Heartbeat(a.pending)
	}
	if len(a.pending) > 0 {
		a.flushLocked()
	}
}

func (a *answer) flushLocked() {
	a.prepareWriteLocked(true)
	a.pending = a.flusher.Send(a.w, a.pending)
}

func (a *answer) prepareWriteLocked(inParts bool) {
	if !a.opened {
		a.opened = true
		a.opening()
		a.header.Set("Content-Type", "application/json")
		if a.streams {
			a.header.Set("Content-Type", "text/event-stream; charset=utf-8")
		}
		if inParts {
			a.header.Set("Cache-Control", "no-cache")
			a.header.Set("X-Accel-Buffering", "no")
		}
	}
	if a.lastSent = time.Now(); a.deadline.Sub(a.lastSent) < stallLimit/2 {
		a.deadline = a.lastSent.Add(stallLimit)
		_ = http.NewResponseController(a.w).SetWriteDeadline(a.deadline) // a writer without deadlines is no connection
	}
}

// close ends the answer: as a success if err is nil, else with a real status if that is still possible.
func (a *answer) close(end dialect.End, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer func() { pool.Put(a.pending) }()
	a.stopBeatingLocked()
	switch {
	case err == nil:
		a.pending = a.writer.Close(a.pending, end)
		if !a.opened && !a.streams {
			a.header.Set("Content-Length", strconv.Itoa(len(a.pending)))
		}
	case a.opened || len(a.pending) > 0:
		a.pending = a.writer.Fail(a.pending, explain(err))
	default:
		a.opening()
		refuse(a.w, a.codec, err)
		return
	}
	a.prepareWriteLocked(a.streams)
	_, _ = a.w.Write(a.pending)
}

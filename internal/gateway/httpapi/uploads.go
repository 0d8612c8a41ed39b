package httpapi

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// uploadStall is how long a body may pause, and uploadLimit how long it may take in all.
	uploadStall = 10 * time.Second
	uploadLimit = 5 * time.Minute
	// unreadGrace is how long the server waits for a body that its handler did not want.
	unreadGrace = time.Second
)

// UploadGuard puts time limits on the body of every request, whatever its route and whether or not it has a key.
// Without them, net/http waits for a body for ever, even to discard it.
type UploadGuard struct {
	next     http.Handler
	draining atomic.Bool
}

// GuardUploads wraps the server's handler.
func GuardUploads(next http.Handler) *UploadGuard { return &UploadGuard{next: next} }

// Drain gives each body that is still arriving no more than uploadStall to end, so that none holds up a shutdown.
func (g *UploadGuard) Drain() { g.draining.Store(true) }

func (g *UploadGuard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// An HTTP/2 stream can stay open after a body that was declared empty.
	if r.ContentLength == 0 && r.ProtoMajor == 1 {
		g.next.ServeHTTP(w, r)
		return
	}
	now := time.Now()
	body := &guardedBody{ReadCloser: r.Body, guard: g, response: http.NewResponseController(w), limit: now.Add(uploadLimit)}
	body.setDeadline(now.Add(uploadStall))
	guarded := *r
	guarded.Body = body
	g.next.ServeHTTP(w, &guarded)
	r.MultipartForm = guarded.MultipartForm // The server removes its temporary files.
	if body.err == nil {
		body.setDeadline(time.Now().Add(unreadGrace))
	}
}

// guardedBody moves the connection's read deadline on for as long as bytes arrive.
type guardedBody struct {
	io.ReadCloser
	guard    *UploadGuard
	response *http.ResponseController
	limit    time.Time
	deadline time.Time
	err      error // err is how the body ended, and nil until it has.
}

func (b *guardedBody) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	// Setting a deadline takes longer than most reads, so it is moved a second at a time.
	next := time.Now().Add(uploadStall)
	if next.Sub(b.deadline) > time.Second && next.Before(b.limit) && !b.guard.draining.Load() {
		b.setDeadline(next)
	}
	n, err := b.ReadCloser.Read(p)
	b.err = err
	if err == io.EOF {
		b.setDeadline(time.Time{}) // A deadline that stayed would cancel a long answer.
	}
	return n, err
}

func (b *guardedBody) setDeadline(deadline time.Time) {
	b.deadline = deadline
	_ = b.response.SetReadDeadline(deadline) // A writer without deadlines is no connection.
}

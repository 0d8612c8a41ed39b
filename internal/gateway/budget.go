package gateway

import (
	"io"
	"sync"
)

// budget bounds the request bodies that are in memory at once. One client can have half of it.
type budget struct {
	limit int64

	mu       sync.Mutex
	total    int64
	byClient map[string]int64
}

var errNoRoom = unavailable(nil, "too many large requests are in flight; try again shortly")

// room is one body's part of the budget. The nil room has none.
type room struct {
	budget      *budget
	client      string
	size, given int64 // reserved, and read so far
	source      io.Reader
	leaveIntake func()
}

// growth is how far ahead a body of unknown length reserves.
const growth = 256 << 10

// resize changes the room's size, unless there is no more to be had.
func (r *room) resize(size int64) error {
	b, more := r.budget, size-r.size
	b.mu.Lock()
	defer b.mu.Unlock()
	if more > 0 && (b.total+more > b.limit || b.byClient[r.client]+more > b.limit/2) {
		return errNoRoom
	}
	b.total, r.size = b.total+more, size
	if b.byClient[r.client] += more; b.byClient[r.client] == 0 {
		delete(b.byClient, r.client)
	}
	return nil
}

// widen makes room for copies of the body. It asks for no more than a client can have, so that a retry can succeed.
func (r *room) widen(more int) error {
	if r == nil {
		return nil
	}
	return r.resize(min(r.size+int64(more), r.budget.limit/2))
}

// Read reads the source, and makes room for what it gives.
func (r *room) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.given += int64(n); r.given > r.size {
		if err := r.resize(min(r.given+growth, maxBodyBytes)); err != nil {
			return n, err
		}
	}
	return n, err
}

// passedOn notes that the body is through the intake.
func (r *room) passedOn() {
	if r != nil {
		r.leaveIntake()
	}
}

func (r *room) free() {
	if r.passedOn(); r != nil && r.size > 0 {
		_ = r.resize(0) // shrinking cannot fail
	}
}

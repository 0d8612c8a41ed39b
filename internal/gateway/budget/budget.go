// Package budget bounds the memory that requests and answers take at once.
package budget

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"launchpad/internal/dialect"
)

// ErrExhausted refuses a request for which there is no memory now.
var ErrExhausted = &dialect.Error{
	Status:     http.StatusServiceUnavailable,
	Message:    "too many large requests are in flight; try again shortly",
	RetryAfter: 5 * time.Second,
}

// Budget counts the bytes that each client has in memory. A client can take half of
// what the other clients leave, so a few greedy ones cannot lock the rest out.
type Budget struct {
	limit   int64
	parsing *semaphore.Weighted // counts the bytes of the large bodies that are being parsed

	mu       sync.Mutex
	total    int64
	byClient map[string]int64
}

// New returns a budget of limit bytes.
func New(limit int64) *Budget {
	return &Budget{limit: limit, parsing: semaphore.NewWeighted(limit / parsingShare), byClient: map[string]int64{}}
}

// Reserve returns an empty reservation for a client.
func (b *Budget) Reserve(client string) *Reservation {
	return &Reservation{budget: b, client: client}
}

func (b *Budget) fitsLocked(client string, more int64) bool {
	own := b.byClient[client]
	others := b.total - own
	return own+more <= (b.limit-others)/2
}

// Parsing takes several times a body's size for a moment. So bodies over
// largeBody are parsed a few at a time, up to 1/parsingShare of the budget together.
const (
	largeBody    = 1 << 20
	parsingShare = 8
)

// WaitToParse waits until a body of size bytes may be parsed. The caller calls done afterwards.
func (b *Budget) WaitToParse(ctx context.Context, size int) (done func(), err error) {
	if size <= largeBody {
		return func() {}, nil
	}
	weight := min(int64(size), b.limit/parsingShare)
	if err := b.parsing.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { b.parsing.Release(weight) }, nil
}

// Reservation is one buffer's part of a budget. It is not safe for concurrent use.
type Reservation struct {
	budget *Budget
	client string
	size   int64
}

// Fits reports whether the reservation could be resized now. It reserves nothing.
func (r *Reservation) Fits(size int64) bool {
	r.budget.mu.Lock()
	defer r.budget.mu.Unlock()
	return r.budget.fitsLocked(r.client, size-r.size)
}

// Resize changes the reservation's size. If that does not fit, it releases the
// whole reservation in the same step, so that of many buffers that grow together some finish.
func (r *Reservation) Resize(size int64) error {
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if size > r.size && !b.fitsLocked(r.client, size-r.size) {
		r.setLocked(0)
		return ErrExhausted
	}
	r.setLocked(size)
	return nil
}

func (r *Reservation) setLocked(size int64) {
	b := r.budget
	b.total += size - r.size
	b.byClient[r.client] += size - r.size
	if b.byClient[r.client] == 0 {
		delete(b.byClient, r.client)
	}
	r.size = size
}

// Add reserves memory for what was made from a body. It asks for no more than
// a client can ever have, so that a retry can succeed.
func (r *Reservation) Add(more int) error {
	return r.Resize(min(r.size+int64(more), r.budget.limit/2))
}

// step is the unit in which Cover reserves, so that a token seldom takes the budget's lock.
const step = 64 << 10

// Cover follows a buffer that grows or shrinks a little at a time. Its first step is free.
func (r *Reservation) Cover(size int64) error {
	steps := size / step * step
	if steps == r.size {
		return nil
	}
	return r.Resize(steps)
}

// Keep is Cover for bytes that stay in memory whether or not they fit. It counts them
// in either case, so that the client cannot take the same room twice, and reports whether they fit.
func (r *Reservation) Keep(size int64) bool {
	steps := size / step * step
	if steps == 0 {
		r.Release()
		return true
	}
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	r.setLocked(steps)
	return b.fitsLocked(r.client, 0)
}

// Release gives everything back. The reservation can be used again.
func (r *Reservation) Release() {
	if r.size > 0 {
		_ = r.Resize(0) // Shrinking cannot fail.
	}
}

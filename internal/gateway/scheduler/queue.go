// Package scheduler decides which waiting request gets a model's next free slot.
package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// The bounds on what waits for one model. A request counts as at least
// minRequestBytes, which bounds their number too.
const (
	maxQueueBytes   = 1 << 30
	maxClientBytes  = maxQueueBytes / 4
	minRequestBytes = 64 << 10
)

// ErrQueueFull says that too much is waiting already.
var ErrQueueFull = errors.New("too many requests are waiting")

// Queue shares one model's slots. While requests wait, the next slot goes to
// the client that has been given the least work for its weight. While none
// wait, nothing is counted, so a lone client gets every slot and owes nothing for it.
type Queue struct {
	slots func() int

	mu      sync.Mutex
	running int
	waiting int
	turn    int64             // counts the slots that were given to requests that waited
	shares  map[string]*share // by client, for as long as anyone waits
	bytes   map[string]int    // by client, of the requests that have no slot
	total   int               // the sum of bytes
}

// share is one client's part in the current contention.
type share struct {
	tickets []*Ticket // waiting, in arrival order
	served  float64   // work given, over weight; never falls
	credit  int64     // work charged in advance and then not used
	turn    int64     // when it was last given a slot, which breaks ties
}

// NewQueue returns a queue that runs slots() requests at once. Call Refill when that grows.
func NewQueue(slots func() int) *Queue {
	return &Queue{slots: slots, shares: map[string]*share{}, bytes: map[string]int{}}
}

// Ticket is one request's place in a queue, and then its slot.
type Ticket struct {
	queue   *Queue
	client  string
	weight  int
	size    int
	work    int64  // what it is expected to take
	share   *share // where that was charged, if it had to wait
	running bool
	granted chan struct{}
}

// Enter makes room for a request of size bytes. The ticket must Leave.
func (q *Queue) Enter(client string, weight, size int) (*Ticket, error) {
	t := &Ticket{queue: q, client: client, weight: max(weight, 1), size: max(size, minRequestBytes)}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.total+t.size > maxQueueBytes || q.bytes[client]+t.size > maxClientBytes {
		return nil, ErrQueueFull
	}
	q.countLocked(t, t.size)
	return t, nil
}

// countLocked changes the bytes that wait for a slot.
func (q *Queue) countLocked(t *Ticket, bytes int) {
	q.total += bytes
	q.bytes[t.client] += bytes
	if q.bytes[t.client] == 0 {
		delete(q.bytes, t.client)
	}
}

// TryTakeSlot gives the ticket a slot if that takes no wait, and reports whether it did.
func (t *Ticket) TryTakeSlot() bool {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return t.tryTakeSlotLocked()
}

func (t *Ticket) tryTakeSlotLocked() bool {
	q := t.queue
	free := q.waiting == 0 && q.running < q.slots()
	if free {
		q.runLocked(t)
	}
	return free
}

// Wait returns when the ticket has a slot, or with ctx's error.
func (t *Ticket) Wait(ctx context.Context, expectedWork int64) error {
	q := t.queue
	q.mu.Lock()
	if t.tryTakeSlotLocked() {
		q.mu.Unlock()
		return nil
	}
	t.work = expectedWork
	t.granted = make(chan struct{})
	t.share = q.shareLocked(t.client)
	t.share.tickets = append(t.share.tickets, t)
	q.waiting++
	q.refillLocked()
	q.mu.Unlock()

	select {
	case <-t.granted:
		return nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(t.share.tickets, t); i >= 0 {
		t.share.tickets = slices.Delete(t.share.tickets, i, i+1)
		q.waiting--
		q.refillLocked()
	}
	return ctx.Err()
}

// shareLocked levels a client that starts to wait with the neediest of those
// who wait already: time spent away earns it nothing.
func (q *Queue) shareLocked(client string) *share {
	s := q.shares[client]
	if s == nil {
		s = &share{}
		q.shares[client] = s
	}
	if len(s.tickets) == 0 && q.waiting > 0 {
		s.served = max(s.served, q.neediestLocked().served)
	}
	return s
}

// neediestLocked returns the share of the waiting client that gets the next slot.
func (q *Queue) neediestLocked() (neediest *share) {
	for _, s := range q.shares {
		if len(s.tickets) > 0 && (neediest == nil || s.goesBefore(neediest)) {
			neediest = s
		}
	}
	return neediest
}

func (s *share) goesBefore(other *share) bool {
	if s.served != other.served {
		return s.served < other.served
	}
	return s.turn < other.turn
}

// charge adds work to the share; less than none becomes credit.
func (s *share) charge(work int64, weight int) {
	work -= s.credit
	s.credit = max(0, -work)
	s.served += float64(max(0, work)) / float64(weight)
}

func (q *Queue) runLocked(t *Ticket) {
	q.running++
	t.running = true
	q.countLocked(t, -t.size)
}

// Refill hands out the slots that are free.
func (q *Queue) Refill() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.refillLocked()
}

func (q *Queue) refillLocked() {
	for q.waiting > 0 && q.running < q.slots() {
		s := q.neediestLocked()
		t := s.tickets[0]
		s.tickets[0] = nil // so that the list does not keep it alive
		s.tickets = s.tickets[1:]
		q.waiting--
		q.turn++
		s.turn = q.turn
		s.charge(t.work, t.weight)
		q.runLocked(t)
		close(t.granted)
	}
	if q.waiting == 0 {
		clear(q.shares)
	}
}

// Yield gives the slot back unused. The ticket may Wait again.
func (t *Ticket) Yield() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.yieldLocked(0)
}

// Leave ends the ticket, and charges its client the work that it took. Later calls do nothing.
func (t *Ticket) Leave(work int64) {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.yieldLocked(work)
	t.queue.countLocked(t, -t.size)
	t.size = 0
}

func (t *Ticket) yieldLocked(work int64) {
	if !t.running {
		return
	}
	q := t.queue
	if t.share != nil {
		t.share.charge(work-t.work, t.weight)
	}
	t.running = false
	t.share = nil
	q.running--
	q.countLocked(t, t.size)
	q.refillLocked()
}

// Depth returns how many requests have a slot, and how many wait for one.
func (q *Queue) Depth() (running, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.running, q.waiting
}

// OthersWait reports whether any request waits for a slot in the ticket's queue.
func (t *Ticket) OthersWait() bool {
	_, waiting := t.queue.Depth()
	return waiting > 0
}

package answer

import (
	"net/http"
	"slices"
	"sync"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/internal/gateway/budget"
)

const (
	// maxBacklog is how far a model may get ahead of its client. It holds about 50,000 tokens.
	maxBacklog = 8 << 20
	// maxHoldUp is how long in all a client with a full backlog may hold up a model that others wait for.
	maxHoldUp = 5 * time.Second
	// StallLimit is how long a client may leave its answer unread before it counts as gone.
	StallLimit = 2 * time.Minute
	// maxWrite is the most that is written under one deadline, so that a slow client is not taken for a stalled one.
	maxWrite = 256 << 10
)

// sender is the state of the goroutine that writes a stream to the client. The model is
// read on another, so a slow client keeps no engine slot. Answer.mu guards its fields.
type sender struct {
	backlog *budget.Reservation
	// othersWait reports whether requests wait for the model's slots.
	othersWait func() bool
	// hangUp cancels the request.
	hangUp func()

	changed *sync.Cond    // changed is signalled when any field changes. It is nil until the goroutine starts.
	stopped chan struct{} // stopped is closed when the goroutine has returned.

	// queue holds the pieces of a long backlog, which go before Answer.pending, and queued is their size.
	// One buffer that grew to the whole backlog would take several times its size.
	queue  [][]byte
	queued int

	writing  int  // writing is the size of the write under way.
	closing  bool // closing tells the goroutine to return and leave the rest to sendRest.
	gone     bool // gone says that the client left or was dropped, so nothing more is kept for it.
	heldUp   time.Duration
	deadline time.Time // deadline is the connection's write deadline.
}

func (a *Answer) wakeSenderLocked() {
	s := &a.sender
	if s.changed == nil {
		s.changed = sync.NewCond(&a.mu)
		s.stopped = make(chan struct{})
		go a.send()
	}
	s.changed.Broadcast()
}

// send writes whatever is pending, until the answer closes.
func (a *Answer) send() {
	s := &a.sender
	defer close(s.stopped)
	var data []byte
	defer func() { pool.Put(data) }()

	a.mu.Lock()
	defer a.mu.Unlock()
	for !s.closing && !s.gone {
		switch {
		case len(s.queue) > 0:
			pool.Put(data)
			data = s.queue[0]
			s.queue = slices.Delete(s.queue, 0, 1)
			s.queued -= len(data)
		case len(a.pending) > 0:
			data, a.pending = a.pending, data[:0]
		default:
			s.changed.Wait()
			continue
		}
		s.writing = len(data)
		a.writeLocked(data, true)
		s.writing = 0
		s.changed.Broadcast()
	}
}

// writeLocked sends data unless the client has gone. It gives up the lock during each write.
func (a *Answer) writeLocked(data []byte, flush bool) {
	s := &a.sender
	for part := range slices.Chunk(data, maxWrite) {
		if s.gone {
			return
		}
		a.extendDeadlineLocked()

		a.mu.Unlock()
		_, err := a.w.Write(part)
		if err == nil && flush {
			err = http.NewResponseController(a.w).Flush()
		}
		a.mu.Lock()

		s.gone = s.gone || err != nil
	}
}

// extendDeadlineLocked gives the next write from one half of StallLimit to all of it.
func (a *Answer) extendDeadlineLocked() {
	if now := time.Now(); a.sender.deadline.Sub(now) < StallLimit/2 {
		a.setDeadlineLocked(now.Add(StallLimit))
	}
}

func (a *Answer) setDeadlineLocked(deadline time.Time) {
	a.sender.deadline = deadline
	_ = http.NewResponseController(a.w).SetWriteDeadline(deadline) // A writer without deadlines is no connection.
}

// limitBacklogLocked waits for the client while the backlog is full. It drops one that has stalled, or holds up others for too long.
func (a *Answer) limitBacklogLocked() {
	const recheck = time.Second
	s := &a.sender
	if len(a.pending) >= maxWrite {
		s.queue = append(s.queue, a.pending)
		s.queued += len(a.pending)
		a.pending = nil
	}
	for !s.gone && a.backlogFullLocked() {
		stalled := s.writing > 0 && time.Now().After(s.deadline)
		if stalled || s.heldUp >= maxHoldUp && s.othersWait() {
			a.dropLocked()
			break
		}
		began := time.Now()
		timer := time.AfterFunc(recheck, s.changed.Broadcast)
		s.changed.Wait()
		timer.Stop()
		s.heldUp += time.Since(began)
	}
	if s.gone {
		a.pending = nil
		s.queue = nil
		s.queued = 0
		s.backlog.Keep(int64(s.writing))
	}
}

func (a *Answer) backlogLocked() int64 {
	return int64(a.sender.writing + a.sender.queued + len(a.pending))
}

func (a *Answer) backlogFullLocked() bool {
	size := a.backlogLocked()
	fitsBudget := a.sender.backlog.Keep(size)
	return size > maxBacklog || !fitsBudget
}

// dropLocked fails the write under way, and cancels the request. The server would not
// do that for an HTTP/2 connection that is stuck, since it must first send the stream's reset.
func (a *Answer) dropLocked() {
	a.sender.gone = true
	a.sender.hangUp()
	a.setDeadlineLocked(time.Now())
	a.sender.changed.Broadcast()
}

// sendRest stops the goroutine, and writes the end of the answer with the end of the response.
func (a *Answer) sendRest() {
	s := &a.sender
	defer s.backlog.Release()

	a.mu.Lock()
	s.closing = true
	// The bytes are in memory already, so they are sent even if the budget has no room for them.
	s.backlog.Keep(a.backlogLocked())
	running := s.changed != nil
	a.mu.Unlock()
	if running {
		s.changed.Broadcast()
		<-s.stopped
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	for _, piece := range s.queue {
		a.writeLocked(piece, false)
	}
	s.queue = nil
	a.writeLocked(a.pending, false)
	pool.Put(a.pending)
	a.pending = nil
}

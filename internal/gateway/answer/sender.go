package answer

import (
	"net/http"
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
	// stallLimit is how long a client may leave its answer unread before it counts as gone.
	stallLimit = 2 * time.Minute
)

// sender is the state of the goroutine that writes a stream to the client. The model is
// read on another, so a slow client keeps no engine slot. Answer.mu guards its fields.
type sender struct {
	backlog *budget.Reservation
	// othersWait reports whether requests wait for the model's slots.
	othersWait func() bool

	changed *sync.Cond    // changed is signalled when any field changes. It is nil until the goroutine starts.
	stopped chan struct{} // stopped is closed when the goroutine has returned.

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
	response := http.NewResponseController(a.w)
	var data []byte
	defer func() { pool.Put(data) }()

	a.mu.Lock()
	defer a.mu.Unlock()
	for !s.closing && !s.gone {
		if len(a.pending) == 0 {
			s.changed.Wait()
			continue
		}
		data, a.pending = a.pending, data[:0]
		s.writing = len(data)
		a.extendDeadlineLocked()

		a.mu.Unlock()
		_, err := a.w.Write(data)
		if err == nil {
			err = response.Flush()
		}
		a.mu.Lock()

		s.writing = 0
		s.gone = s.gone || err != nil
		s.changed.Broadcast()
	}
}

// extendDeadlineLocked gives the next write from one half of stallLimit to all of it.
func (a *Answer) extendDeadlineLocked() {
	if now := time.Now(); a.sender.deadline.Sub(now) < stallLimit/2 {
		a.setDeadlineLocked(now.Add(stallLimit))
	}
}

func (a *Answer) setDeadlineLocked(deadline time.Time) {
	a.sender.deadline = deadline
	_ = http.NewResponseController(a.w).SetWriteDeadline(deadline) // A writer without deadlines is no connection.
}

// limitBacklogLocked waits for the client while the backlog is full. It drops one that holds up others for too long.
func (a *Answer) limitBacklogLocked() {
	const recheck = time.Second
	s := &a.sender
	for !s.gone && a.backlogFullLocked() {
		if s.heldUp >= maxHoldUp && s.othersWait() {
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
		s.backlog.Release()
	}
}

func (a *Answer) backlogFullLocked() bool {
	size := int64(len(a.pending) + a.sender.writing)
	return size > maxBacklog || a.sender.backlog.Cover(size) != nil
}

// dropLocked fails the write under way. The server then cancels the request, as it does for a hang-up.
func (a *Answer) dropLocked() {
	a.sender.gone = true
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
	_ = s.backlog.Cover(int64(len(a.pending) + s.writing))
	running := s.changed != nil
	a.mu.Unlock()
	if running {
		s.changed.Broadcast()
		<-s.stopped
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if !s.gone {
		a.extendDeadlineLocked()
		_, _ = a.w.Write(a.pending) // It fails only when the client has left.
	}
	pool.Put(a.pending)
	a.pending = nil
}

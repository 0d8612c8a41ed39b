package scheduler

import (
	"errors"
	"sync"
	"time"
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

// Queue runs a Scheduler in real time, for many goroutines.
type Queue struct {
	replicas func() []Replica

	mu        sync.Mutex
	scheduler *Scheduler
	// started holds, for each waiting turn, the channel that is closed when it starts.
	started map[*Turn]chan struct{}
	timer   *time.Timer    // timer runs while turns wait.
	bytes   map[string]int // bytes is by client, of the requests that do not run.
	total   int            // total is the sum of bytes.
}

// NewQueue returns the queue of a model. It calls replicas before each decision. Call Refill when they get more room.
func NewQueue(maxWait time.Duration, replicas func() []Replica) *Queue {
	q := &Queue{replicas: replicas, scheduler: New(maxWait), started: map[*Turn]chan struct{}{}, bytes: map[string]int{}}
	q.timer = time.AfterFunc(maxWait, q.Refill)
	q.timer.Stop()
	return q
}

// Enter makes room for a request of size bytes. The ticket must Leave.
func (q *Queue) Enter(client string, size int) (*Ticket, error) {
	t := &Ticket{queue: q, client: client, size: max(size, minRequestBytes)}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.total+t.size > maxQueueBytes || q.bytes[client]+t.size > maxClientBytes {
		return nil, ErrQueueFull
	}
	t.setCountedLocked(true)
	return t, nil
}

// Refill starts the turns that can start.
func (q *Queue) Refill() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.refillLocked()
}

func (q *Queue) refillLocked() {
	if len(q.started) == 0 {
		return
	}
	now := time.Now()
	q.scheduler.SetReplicas(q.replicas())
	for turn := q.scheduler.Next(now); turn != nil; turn = q.scheduler.Next(now) {
		close(q.started[turn])
		delete(q.started, turn)
	}
	if len(q.started) > 0 {
		q.timer.Reset(q.scheduler.Interval())
	}
}

// Depth returns how many requests run, and how many wait.
func (q *Queue) Depth() (running, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.scheduler.Depth()
}

// Costs returns what the model's work is thought to cost.
func (q *Queue) Costs() Costs {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.scheduler.Costs()
}

// Snapshot returns the model's load.
func (q *Queue) Snapshot() Snapshot {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.scheduler.SetReplicas(q.replicas())
	return q.scheduler.Snapshot(time.Now())
}

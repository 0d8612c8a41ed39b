package scheduler

import (
	"context"
	"time"
)

// Ticket is one request's place in a queue, and then its turn.
type Ticket struct {
	queue  *Queue
	client string
	size   int
	// counted says that size is in the queue's bytes.
	counted bool

	// turn is nil until the ticket joins the line, and again after Yield.
	turn    *Turn
	started chan struct{}
}

func (t *Ticket) setCountedLocked(counted bool) {
	if counted == t.counted {
		return
	}
	t.counted = counted
	change := t.size
	if !counted {
		change = -change
	}
	q := t.queue
	q.total += change
	q.bytes[t.client] += change
	if q.bytes[t.client] == 0 {
		delete(q.bytes, t.client)
	}
}

// Join puts the request in line, unless it is there already, and reports whether its turn has come.
func (t *Ticket) Join(request Request) bool {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.turn == nil {
		t.turn = q.scheduler.Add(request, time.Now())
		t.started = make(chan struct{})
		q.started[t.turn] = t.started
		q.refillLocked()
	}
	runs := t.runsLocked()
	t.setCountedLocked(!runs)
	return runs
}

func (t *Ticket) runsLocked() bool { return t.turn != nil && t.turn.replica != nil }

// Wait joins the line, and returns when the request's turn has come, or with ctx's error.
func (t *Ticket) Wait(ctx context.Context, request Request) error {
	if t.Join(request) {
		return nil
	}
	select {
	case <-t.started:
		t.Join(request) // Its bytes no longer wait.
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Replica is the engine that was picked for the request, or "" if its turn has not come.
func (t *Ticket) Replica() string {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	if !t.runsLocked() {
		return ""
	}
	return t.turn.Picked()
}

// Arrived is when the request first joined the line, which for a retry is before this ticket did. It is zero before Join.
func (t *Ticket) Arrived() time.Time {
	if t.turn == nil {
		return time.Time{}
	}
	return t.turn.Arrived
}

// FirstToken notes that the engine's answer has begun.
func (t *Ticket) FirstToken() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	if t.runsLocked() {
		t.queue.scheduler.FirstToken(t.turn, time.Now())
	}
}

// OthersWait reports whether any request waits in the ticket's queue.
func (t *Ticket) OthersWait() bool {
	_, waiting := t.queue.Depth()
	return waiting > 0
}

// Costs returns what the work of the ticket's model is thought to cost.
func (t *Ticket) Costs() Costs { return t.queue.Costs() }

// Yield gives the turn back unused. The ticket may Wait again.
func (t *Ticket) Yield() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.endTurnLocked(Usage{})
	t.setCountedLocked(true)
}

// Leave ends the ticket. It returns the engine time that its request took, or 0 if the model's costs
// have not been learned yet. Later calls do nothing.
func (t *Ticket) Leave(u Usage) time.Duration {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.setCountedLocked(false)
	work := t.endTurnLocked(u)
	if !t.queue.scheduler.Costs().Learned {
		return 0
	}
	return duration(work)
}

// endTurnLocked finishes or cancels the turn, and returns its work in seconds.
func (t *Ticket) endTurnLocked(u Usage) (work float64) {
	q := t.queue
	switch {
	case t.turn == nil:
		return 0
	case t.runsLocked():
		work = q.scheduler.Finish(t.turn, u, time.Now())
	default:
		q.scheduler.Cancel(t.turn, time.Now())
		delete(q.started, t.turn)
	}
	t.turn = nil
	q.refillLocked()
	return work
}

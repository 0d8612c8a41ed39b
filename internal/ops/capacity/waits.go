package capacity

import (
	"time"

	"launchpad/engine"
	"launchpad/internal/gateway/scheduler"
)

// reasons words what a turn can wait for: briefly for an administrator, and in full for the turn's developer.
var reasons = []struct {
	reason      scheduler.Reason
	brief, full string
}{
	{scheduler.ForSlot, "for a slot", "The model already runs all the requests that it can."},
	{scheduler.ForCache, "for room in the cache", "The model’s cache is full of active conversations. Starting this one now would slow them all."},
	{scheduler.ForRotation, "after having their share", "This conversation has had its share for now, and gave its place to one that had waited long."},
}

// Explain says in a sentence what a turn waits for.
func Explain(reason scheduler.Reason) string {
	for _, known := range reasons {
		if known.reason == reason {
			return known.full
		}
	}
	return "The model is busy."
}

// Queue is what one client may know of a model that keeps people waiting. It names no other client.
type Queue struct {
	Model string
	// Starting is true while requests wait for the model's engine to start.
	Starting   bool
	Overloaded bool
	// Own lists the client's turns that wait, the oldest first. Others counts everyone else's.
	Own    []scheduler.Waiter
	Others int
	// MaxWait is the longest that a turn should wait.
	MaxWait time.Duration
}

// Queues lists the models at which a client's turns wait, or would. It leaves out those that mayUse refuses.
func (m *Monitor) Queues(client string, mayUse func(model string) bool, now time.Time) (queues []Queue) {
	models := m.models()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, model := range models {
		q := Queue{Model: model.Status.Name, Starting: isStarting(model.Status.State), MaxWait: model.Load.MaxWait}
		q.Overloaded = m.watchLocked(q.Model).overload(model, now) != ""
		for _, waiter := range model.Load.Waiting {
			if waiter.Client == client {
				q.Own = append(q.Own, waiter)
			} else {
				q.Others++
			}
		}
		if len(q.Own) > 0 || mayUse(q.Model) && (q.Starting || q.Overloaded) {
			queues = append(queues, q)
		}
	}
	return queues
}

func isStarting(state engine.State) bool {
	return state == engine.StateWaiting || state == engine.StatePulling || state == engine.StateLoading || state == engine.StateRestarting
}

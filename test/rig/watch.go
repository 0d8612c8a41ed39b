package rig

import (
	"log/slog"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/internal/gateway/scheduler"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/store/storetest"
)

// Watcher is a capacity monitor that follows one simulation.
type Watcher struct {
	monitor *capacity.Monitor
	model   capacity.Model
	now     time.Time
}

// NewWatcher returns a watcher of one replica, with no history.
func NewWatcher(t testing.TB) *Watcher {
	w := &Watcher{}
	w.model.Status = engine.Status{Name: "coder", Replicas: []engine.ReplicaStatus{{State: engine.StateReady, Slots: 256}}}
	w.monitor = capacity.Open(storetest.New(t), slog.New(slog.DiscardHandler), func() []capacity.Model { return []capacity.Model{w.model} })
	return w
}

// Report is what the Capacity page would show at the end of the simulation.
func (w *Watcher) Report() capacity.ModelReport { return w.monitor.Report(1, w.now).Models[0] }

func (s *simulation) sample() {
	w := s.Watcher
	w.now = s.clock()
	w.model.Load = s.scheduler.Snapshot(w.now)
	w.monitor.Sample(w.now)
	s.after(capacity.SampleEvery.Seconds(), s.sample)
}

func (s *simulation) observe(request scheduler.Request, parent *playedTurn, seen *sample) {
	between := func(from, to float64) time.Duration { return time.Duration((to - from) * float64(time.Second)) }
	turn := capacity.Turn{
		Model: "coder", Client: request.Client, Answered: true,
		Pause: -1, Start: between(seen.sent, seen.firstToken), Took: between(seen.sent, seen.end),
		Prompt: int64(seen.prompt), Reusable: min(request.Shared, int64(seen.prompt)), Cached: int64(seen.cached), Output: int64(seen.output),
	}
	if parent.id != 0 {
		turn.Pause = between(parent.ended, seen.sent)
	}
	s.Watcher.monitor.Observe(turn, s.clock())
}

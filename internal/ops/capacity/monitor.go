package capacity

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"launchpad/internal/store"
	"launchpad/meter"
)

const (
	// SampleEvery is how often the models' queues are looked at.
	SampleEvery = time.Second
	saveEvery   = time.Minute
)

// Monitor watches the hosted models. It leaves a benchmark's turns out of all that it keeps.
type Monitor struct {
	db  *store.DB
	log *slog.Logger
	// models reads every hosted model. It is never called with mu held.
	models func() []Model

	mu      sync.Mutex
	history history
	watches map[string]*watch
}

// Open returns a monitor with the history that the store has. One that cannot be read starts afresh, since nothing depends on it.
func Open(db *store.DB, log *slog.Logger, models func() []Model) *Monitor {
	hours, err := hourTable.Load(db)
	if err != nil {
		log.Warn("the capacity history cannot be read, and starts afresh", "error", err)
		hours = map[string]hour{}
	}
	return &Monitor{db: db, log: log, models: models, history: history{hours: hours, unsaved: map[string]bool{}}, watches: map[string]*watch{}}
}

// Run samples and saves until ctx ends, and then saves once more.
func (m *Monitor) Run(ctx context.Context) {
	sample, save := time.Tick(SampleEvery), time.Tick(saveEvery)
	for {
		select {
		case <-sample:
			m.Sample(time.Now())
		case <-save:
			m.saveOrWarn()
		case <-ctx.Done():
			m.Sample(time.Now())
			m.saveOrWarn()
			return
		}
	}
}

func (m *Monitor) saveOrWarn() {
	if err := m.Save(time.Now()); err != nil {
		m.log.Warn("the capacity history could not be saved", "error", err)
	}
}

// Observe counts a turn that has just ended.
func (m *Monitor) Observe(turn Turn, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.watchLocked(turn.Model)
	if turn.Client == meter.BenchClient {
		w.lastBenchTurn = now
		return
	}
	w.addTurn(turn, now)
}

// Sample looks at each model's queue, and moves what has been counted since the last sample into the history.
func (m *Monitor) Sample(now time.Time) {
	models := m.models()
	m.mu.Lock()
	defer m.mu.Unlock()
	served := make(map[string]*watch, len(models))
	for _, model := range models {
		w := m.watchLocked(model.Status.Name)
		served[model.Status.Name] = w
		if counted := w.sample(model, now); counted != nil {
			m.history.add(model.Status.Name, model.setup(), model.learned(), counted, now)
		}
	}
	m.watches = served
}

func (m *Monitor) watchLocked(model string) *watch {
	if m.watches[model] == nil {
		m.watches[model] = newWatch()
	}
	return m.watches[model]
}

// Package energy keeps what the GPUs' readings add up to: a day of history,
// Xid errors, and the energy that each model drew. With the operator's figures
// for electricity and hardware, and the ledger's tokens, that gives true cost.
//
// Energy is counted in whole millijoules and money in whole billionths of a
// dollar, so that every breakdown sums to its total exactly.
package energy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/meter"
)

// saveInterval is the most readings that a crash can lose.
const saveInterval = time.Minute

// Meter records readings and reports on them. Record, Save and Run belong to
// one goroutine; the rest is safe for concurrent use.
type Meter struct {
	db      *store.DB
	ledger  *meter.Ledger
	log     *slog.Logger
	figures *setting.Setting[*Figures]

	// previous holds each card at the last reading, by UUID.
	previous map[string]cardReading
	// idleWatts is what each card last drew with no work.
	idleWatts map[string]int64
	// running marks the models that had requests at the last reading.
	running map[string]bool
	// read is the time of the last reading, and saved is what that was at the last Save.
	read    time.Time
	saved   time.Time
	failing bool

	// mu guards the journals' records. Only Record's goroutine changes them, so it may read them unlocked.
	mu      sync.RWMutex
	hours   *journal[hour]
	minutes *journal[minute]
	faults  *journal[[]XidTally]
	// stale holds the times of the rows that have changed since their hours may have been closed.
	stale []time.Time
}

// Open loads what was recorded before.
func Open(db *store.DB, ledger *meter.Ledger, log *slog.Logger) (*Meter, error) {
	figures, err := setting.Open(db, figuresSetting, figuresKey)
	if err != nil {
		return nil, err
	}
	m := &Meter{
		db: db, ledger: ledger, log: log, figures: figures, idleWatts: map[string]int64{},
		hours: newJournal[hour]("energy_hours"), minutes: newJournal[minute]("gpu_minutes"), faults: newJournal[[]XidTally]("gpu_faults"),
	}
	if err := errors.Join(m.hours.load(db), m.minutes.load(db), m.faults.load(db)); err != nil {
		return nil, fmt.Errorf("load GPU readings: %w", err)
	}
	return m, nil
}

// Run records readings until ctx ends, and then saves them.
func (m *Meter) Run(ctx context.Context, readings <-chan gpu.Snapshot, models func() []engine.Status) {
	defer m.Save()
	for {
		select {
		case s := <-readings:
			m.Record(s, models())
			if len(s.Devices) == 0 || len(s.Xids) > 0 || s.Time.Sub(m.saved).Abs() >= saveInterval {
				m.Save()
			}
		case <-ctx.Done():
			return
		}
	}
}

// Record adds a snapshot, taken while the models were as given.
func (m *Meter) Record(s gpu.Snapshot, models []engine.Status) {
	if s.Time.IsZero() {
		s.Time = time.Now()
	}
	m.recordFaults(s)
	if len(s.Devices) > 0 {
		m.recordHistory(s)
		m.recordEnergy(s, models)
	}
}

// Save writes what has changed, if anything has. What cannot be written waits for the next time.
func (m *Meter) Save() {
	m.saved = m.read
	m.closeHours()
	if len(m.hours.changed)+len(m.minutes.changed)+len(m.faults.changed) == 0 {
		return
	}
	err := store.Update(m.db, func(tx *store.Tx) error {
		return errors.Join(m.hours.save(tx), m.minutes.save(tx), m.faults.save(tx))
	})
	if err == nil {
		clear(m.hours.changed)
		clear(m.minutes.changed)
		clear(m.faults.changed)
	} else if !m.failing {
		m.log.Error("GPU readings cannot be saved; they are kept in memory until they can", "error", err)
	}
	m.failing = err != nil
}

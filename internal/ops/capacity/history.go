package capacity

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"launchpad/internal/store"
)

// HistoryDays is how long a model's hours are kept.
const HistoryDays = 30

const day = 24 * time.Hour

// hourTable has each model's hours with any traffic.
const hourTable store.Table[hour] = "capacity_hours"

// hour is one model's tally from the start of an hour, under one setup.
type hour struct {
	Model   string    `json:"model"`
	Start   time.Time `json:"start"`
	Setup   setup     `json:"setup"`
	Learned learned   `json:"learned"`
	// Updated is the time of the last change.
	Updated time.Time `json:"updated"`
	Tally   tally     `json:"tally"`
}

// history is hourTable in memory. Monitor.mu guards it.
type history struct {
	hours map[string]hour
	// unsaved has the keys of the hours that changed or were dropped since the last save.
	unsaved map[string]bool
}

// add counts more in the hour of now.
func (h *history) add(model string, under setup, known learned, more *tally, now time.Time) {
	start := now.Truncate(time.Hour)
	key := fmt.Sprintf("%d %s %v", start.Unix(), model, under)
	record := h.hours[key]
	record.Model = model
	record.Start = start
	record.Setup = under
	record.Updated = now
	record.Learned = record.Learned.updatedBy(known)
	record.Tally.merge(more)
	h.hours[key] = record
	h.unsaved[key] = true
}

// updatedBy keeps what was learned earlier, where nothing has been learned since.
func (l learned) updatedBy(newer learned) learned {
	if newer.Costs.Learned {
		l.Costs = newer.Costs
	}
	if newer.AllCache > 0 {
		l.AllCache = newer.AllCache
	}
	return l
}

// since returns a model's hours in some days up to now, the oldest first. It leaves out those that a wrong clock put in the future.
func (h *history) since(model string, days int, now time.Time) (hours []hour) {
	first := firstHour(days, now)
	for _, record := range h.hours {
		if record.Model == model && !record.Start.Before(first) && !record.Start.After(now) {
			hours = append(hours, record)
		}
	}
	slices.SortFunc(hours, func(a, b hour) int { return a.Updated.Compare(b.Updated) })
	return hours
}

// firstHour is the start of a period of some days that ends with the hour of now.
func firstHour(days int, now time.Time) time.Time {
	return now.Truncate(time.Hour).Add(time.Hour - time.Duration(days)*day)
}

// dropBefore forgets the hours that began before a time.
func (h *history) dropBefore(oldest time.Time) {
	for key, record := range h.hours {
		if record.Start.Before(oldest) {
			delete(h.hours, key)
			h.unsaved[key] = true
		}
	}
}

// takeUnsaved returns a copy of each hour that has changed, or nil for one that was dropped.
func (h *history) takeUnsaved() map[string]*hour {
	changes := map[string]*hour{}
	for key := range h.unsaved {
		changes[key] = nil
		if record, kept := h.hours[key]; kept {
			record.Tally.ByDevelopers = maps.Clone(record.Tally.ByDevelopers)
			changes[key] = &record
		}
	}
	clear(h.unsaved)
	return changes
}

// Save writes what has changed, and drops the hours that are too old. Requests do not wait for its commit.
func (m *Monitor) Save(now time.Time) error {
	var expiry time.Time
	err := store.View(m.db, func(tx *store.Tx) (err error) {
		expiry, err = store.ExpiryTime(tx, now)
		return err
	})
	if err != nil {
		return err
	}
	m.mu.Lock()
	m.history.dropBefore(firstHour(HistoryDays, expiry))
	changes := m.history.takeUnsaved()
	m.mu.Unlock()
	if len(changes) == 0 {
		return nil
	}
	err = store.Update(m.db, func(tx *store.Tx) error { return saveHours(tx, changes) })
	if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		for key := range changes {
			m.history.unsaved[key] = true
		}
	}
	return err
}

func saveHours(tx *store.Tx, changes map[string]*hour) (err error) {
	for key, record := range changes {
		if record == nil {
			err = hourTable.Delete(tx, key)
		} else {
			err = hourTable.Put(tx, key, *record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

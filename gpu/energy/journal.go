package energy

import (
	"strconv"
	"time"

	"launchpad/internal/store"
)

// A journal is a table with one record for each period, all held in memory.
type journal[T any] struct {
	table store.Table[*T]
	// records is keyed by a period's start, in Unix seconds.
	records map[int64]*T
	// changed marks the records that were written or dropped since the last save.
	changed map[int64]bool
}

func newJournal[T any](table store.Table[*T]) *journal[T] {
	return &journal[T]{table, map[int64]*T{}, map[int64]bool{}}
}

func (j *journal[T]) load(db *store.DB) error {
	stored, err := j.table.Load(db)
	if err != nil {
		return err
	}
	for key, record := range stored {
		start, err := strconv.ParseInt(key, 10, 64)
		if err != nil {
			return err
		}
		j.records[start] = record
	}
	return nil
}

// edit returns the record of the period that holds t, for changing.
func (j *journal[T]) edit(t time.Time, period time.Duration) *T {
	start := t.Truncate(period).Unix()
	if j.records[start] == nil {
		j.records[start] = new(T)
	}
	j.changed[start] = true
	return j.records[start]
}

// prune drops the records that are further than keep from now, either way, since
// clocks get set back. In case now is wrong, it spares those within keep of the trusted time.
func (j *journal[T]) prune(db *store.DB, now time.Time, keep time.Duration) {
	var trusted time.Time
	err := store.View(db, func(tx *store.Tx) (err error) {
		trusted, err = store.TrustedTime(tx, now)
		return err
	})
	if err != nil {
		return // The records wait for the next time.
	}
	for start := range j.records {
		began := time.Unix(start, 0)
		if now.Sub(began).Abs() > keep && trusted.Sub(began).Abs() > keep {
			delete(j.records, start)
			j.changed[start] = true
		}
	}
}

func (j *journal[T]) save(tx *store.Tx) (err error) {
	for start := range j.changed {
		key := strconv.FormatInt(start, 10)
		if record := j.records[start]; record != nil {
			err = j.table.Put(tx, key, record)
		} else {
			err = j.table.Delete(tx, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

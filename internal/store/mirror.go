package store

import (
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
)

// Mirror is a small table that every request reads and that seldom changes.
// Reads take no lock; a change is on disk before it is seen.
type Mirror[T any] struct {
	db      *DB
	table   Table[T]
	editing sync.Mutex
	records atomic.Pointer[map[string]T]
}

// Mirror loads the table.
func (t Table[T]) Mirror(db *DB) (*Mirror[T], error) {
	records, err := t.Load(db)
	m := &Mirror[T]{db: db, table: t}
	m.records.Store(&records)
	return m, err
}

// All returns every record. Neither the map nor its records may be changed.
func (m *Mirror[T]) All() map[string]T { return *m.records.Load() }

// Get returns the record under key, and whether there is one.
func (m *Mirror[T]) Get(key string) (T, bool) {
	record, ok := m.All()[key]
	return record, ok
}

// Put stores record under key.
func (m *Mirror[T]) Put(key string, record T) error {
	return m.change(func(tx *Tx, records map[string]T) error {
		records[key] = record
		return m.table.Put(tx, key, record)
	})
}

// Delete removes the record under key, if there is one.
func (m *Mirror[T]) Delete(key string) error {
	return m.change(func(tx *Tx, records map[string]T) error {
		delete(records, key)
		return m.table.Delete(tx, key)
	})
}

func (m *Mirror[T]) change(edit func(*Tx, map[string]T) error) error {
	m.editing.Lock()
	defer m.editing.Unlock()
	records := maps.Clone(m.All())
	if err := Update(m.db, func(tx *Tx) error { return edit(tx, records) }); err != nil {
		return fmt.Errorf("save %s: %w", string(m.table), err)
	}
	m.records.Store(&records)
	return nil
}

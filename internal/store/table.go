package store

import (
	"encoding/json"
	"fmt"
)

// Table names a bucket of JSON records of type T. The bucket is made on the
// first Put. A record's JSON field names are part of the store's format.
type Table[T any] string

// Get returns the record under key, and whether there is one.
func (t Table[T]) Get(tx *Tx, key string) (record T, found bool, err error) {
	b := tx.Bucket([]byte(t))
	if b == nil {
		return record, false, nil
	}
	data := b.Get([]byte(key))
	if data == nil {
		return record, false, nil
	}
	record, err = t.decode(key, data)
	return record, err == nil, err
}

// Put stores record under key.
func (t Table[T]) Put(tx *Tx, key string, record T) error {
	b, err := tx.CreateBucketIfNotExists([]byte(t))
	if err != nil {
		return err
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.Put([]byte(key), data)
}

// Delete removes the record under key, if there is one.
func (t Table[T]) Delete(tx *Tx, key string) error {
	if b := tx.Bucket([]byte(t)); b != nil {
		return b.Delete([]byte(key))
	}
	return nil
}

// All returns every record, by key.
func (t Table[T]) All(tx *Tx) (map[string]T, error) {
	records := map[string]T{}
	b := tx.Bucket([]byte(t))
	if b == nil {
		return records, nil
	}
	return records, b.ForEach(func(key, data []byte) (err error) {
		records[string(key)], err = t.decode(string(key), data)
		return err
	})
}

// Load is All in a transaction of its own.
func (t Table[T]) Load(db *DB) (records map[string]T, err error) {
	err = View(db, func(tx *Tx) error {
		records, err = t.All(tx)
		return err
	})
	return records, err
}

func (t Table[T]) decode(key string, data []byte) (record T, err error) {
	if err := json.Unmarshal(data, &record); err != nil {
		return record, fmt.Errorf("read %s %q: %w", string(t), key, damaged(err))
	}
	return record, nil
}

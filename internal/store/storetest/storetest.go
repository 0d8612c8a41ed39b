// Package storetest opens throwaway stores for tests.
package storetest

import (
	"testing"

	"launchpad/internal/store"
)

// New returns an empty store that is closed when the test ends. It does not wait for the disk.
func New(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	db.NoSync = true
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Commits counts the write transactions that the store has had.
func Commits(t testing.TB, db *store.DB) (count int) {
	t.Helper()
	err := db.View(func(tx *store.Tx) error {
		count = tx.ID()
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return count
}

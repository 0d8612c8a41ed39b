package store

import (
	"context"
	"errors"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// ErrHandedOver is the error of a transaction on a store that another daemon has taken over.
var ErrHandedOver = errors.New("the store was handed over to a newer daemon; try again")

// ErrBusy says that some transaction was open for as long as Suspend could wait.
var ErrBusy = errors.New("the store is busy, as with a backup or an export")

// DB is the open store. It can give its file to another process, and take it back.
type DB struct {
	// The embedded DB is closed during a suspension, and replaced after it.
	*bolt.DB
	path string

	mu sync.Mutex
	// users counts the calls that use the embedded DB now. They may be nested.
	users int
	// onIdle, if set, is called when the last user leaves.
	onIdle func()
	// resumed is not nil during a suspension, and is closed at its end.
	resumed chan struct{}
	// gone is why the store will not come back, or nil.
	gone error
}

func wrap(db *bolt.DB) *DB { return &DB{DB: db, path: db.Path()} }

// use calls do with the file open. It waits out a suspension.
func (db *DB) use(do func() error) error {
	db.mu.Lock()
	for db.resumed != nil {
		resumed := db.resumed
		db.mu.Unlock()
		<-resumed
		db.mu.Lock()
	}
	if db.gone != nil {
		defer db.mu.Unlock()
		return db.gone
	}
	db.users++
	db.mu.Unlock()

	defer func() {
		db.mu.Lock()
		defer db.mu.Unlock()
		db.users--
		if db.users == 0 && db.onIdle != nil {
			db.onIdle()
		}
	}()
	return do()
}

// Path is the store's file.
func (db *DB) Path() string { return db.path }

// View is bbolt's, which panics on a damaged page. The function View does not.
func (db *DB) View(read func(*Tx) error) error {
	return db.use(func() error { return db.DB.View(read) })
}

// Update is bbolt's, which panics on a damaged page. The function Update does not.
func (db *DB) Update(write func(*Tx) error) error {
	return db.use(func() error { return db.DB.Update(write) })
}

// Stats is zero for a store that has been handed over.
func (db *DB) Stats() (stats bolt.Stats) {
	_ = db.use(func() error {
		stats = db.DB.Stats()
		return nil
	})
	return stats
}

// Suspend closes the file at the first moment when nobody uses it, so that another process can
// open it. Transactions then wait, until Resume or Leave. If ctx ends first, it fails with ErrBusy.
func (db *DB) Suspend(ctx context.Context) error {
	suspended := make(chan struct{})
	db.mu.Lock()
	db.onIdle = func() {
		db.onIdle = nil
		db.resumed = make(chan struct{})
		close(suspended)
	}
	if db.users == 0 {
		db.onIdle()
	}
	db.mu.Unlock()

	select {
	case <-suspended:
	case <-ctx.Done():
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.onIdle != nil {
		db.onIdle = nil
		return ErrBusy
	}
	_ = db.Close() // Every commit is on disk, and the lock is given up whatever else fails.
	return nil
}

// Resume opens the file again. After an error, transactions fail with that error.
func (db *DB) Resume() error {
	reopened, err := open(db.path, false)
	if err == nil {
		db.DB = reopened.DB
	}
	db.endSuspension(err)
	return err
}

// Leave ends a suspension for good. Transactions then fail with ErrHandedOver.
func (db *DB) Leave() { db.endSuspension(ErrHandedOver) }

func (db *DB) endSuspension(gone error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.gone = gone
	close(db.resumed)
	db.resumed = nil
}

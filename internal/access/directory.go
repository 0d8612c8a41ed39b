// Package access knows who is asking: the teams, clients and keys that send
// requests, the administrators who manage them, and the log of their changes.
//
// A method that changes something takes the acting administrator's name as
// by, and commits its audit event in the same transaction as the change.
// Names are matched whatever their case; the stored spelling is returned.
package access

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"launchpad/internal/store"
)

// System is the actor of changes that the daemon makes by itself.
const System = "Launchpad"

// saveEvery bounds how much of the keys' last-used times a crash can lose.
const saveEvery = 5 * time.Minute

const (
	teamTable   store.Table[teamRecord]   = "teams"
	clientTable store.Table[clientRecord] = "clients"
	keyTable    store.Table[keyRecord]    = "keys"
)

// Directory holds teams, clients and keys in memory and writes them through
// to the store. It is safe for concurrent use.
type Directory struct {
	db *store.DB

	// grants maps a secret's digest to its *grant. It is all that
	// Authenticate reads, and is written with mu held.
	grants sync.Map

	mu      sync.RWMutex
	teams   map[string]teamRecord   // by folded name
	clients map[string]clientRecord // by folded name
	keys    map[string]*liveKey     // by ID
	keysOf  map[string][]*liveKey   // by the client's folded name

	stop  func()
	saver sync.WaitGroup
}

// Open loads the directory. Close it before db.
func Open(db *store.DB) (*Directory, error) {
	d := &Directory{db: db, keys: map[string]*liveKey{}, keysOf: map[string][]*liveKey{}}
	if err := db.View(d.load); err != nil {
		return nil, fmt.Errorf("load clients: %w", err)
	}
	done := make(chan struct{})
	d.stop = sync.OnceFunc(func() { close(done) })
	d.saver.Go(func() { d.saveUntil(done) })
	return d, nil
}

func (d *Directory) load(tx *store.Tx) (err error) {
	if d.teams, err = teamTable.All(tx); err != nil {
		return err
	}
	if d.clients, err = clientTable.All(tx); err != nil {
		return err
	}
	keys, err := keyTable.All(tx)
	for _, record := range keys {
		d.adoptLocked(record)
	}
	return err
}

// Close saves the keys' last-used times.
func (d *Directory) Close() error {
	d.stop()
	d.saver.Wait()
	return d.saveLastUsed()
}

func (d *Directory) saveUntil(done <-chan struct{}) {
	tick := time.NewTicker(saveEvery)
	defer tick.Stop()
	for {
		select {
		case <-done:
			return
		case <-tick.C:
			if err := d.saveLastUsed(); err != nil {
				slog.Warn("keys' last-used times were not saved", "error", err)
			}
		}
	}
}

func (d *Directory) saveLastUsed() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var used []keyRecord
	for _, key := range d.keys {
		if record := key.current(); !record.LastUsed.Equal(key.record.LastUsed) {
			used = append(used, record)
		}
	}
	if len(used) == 0 {
		return nil
	}
	if err := d.db.Update(func(tx *store.Tx) error { return putKeys(tx, used...) }); err != nil {
		return fmt.Errorf("save last-used times: %w", err)
	}
	for _, record := range used {
		d.keys[record.ID].record = record
	}
	return nil
}

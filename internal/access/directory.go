// Package access knows who is asking: the teams, clients and keys that send
// requests, the people who sign in, and the administrators who manage them.
//
// Every change is stored in one transaction with its audit event. A method that
// changes a team or a client takes a setting.Change, so that their limits can join
// it. One that changes a credential takes the acting administrator's name as by.
// Names are matched whatever their case; the stored spelling is returned.
package access

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/quota"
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
	db       *store.DB
	policies *setting.Group[Policy]
	// enforcer is told of the limits that clients inherit. It is nil where no requests are served.
	enforcer *quota.Enforcer

	// grants maps a secret's digest to its *grant. It is all that
	// Authenticate reads, and is written with mu held.
	grants sync.Map

	// mu guards the maps. They are written only after a setting.Change has been
	// stored, so what one reads in them stays true until that Change ends.
	mu sync.RWMutex
	// teams and clients are keyed by folded name.
	teams   map[string]teamRecord
	clients map[string]clientRecord
	// lastTeams follows deletedClientTable.
	lastTeams map[string]string
	// keys is keyed by ID, and keysOf by the client's folded name.
	keys   map[string]*liveKey
	keysOf map[string][]*liveKey

	// people and groups are keyed by ID. They need no lock.
	people    *setting.Group[Person]
	groups    *setting.Group[Group]
	scimToken *setting.Setting[scimToken]

	stop  func()
	saver sync.WaitGroup
}

// Open loads the directory. Close it before db.
func Open(db *store.DB) (*Directory, error) {
	policies, err := setting.OpenGroup(db, policySettings)
	if err != nil {
		return nil, err
	}
	d := &Directory{db: db, policies: policies, keys: map[string]*liveKey{}, keysOf: map[string][]*liveKey{}}
	if err := store.View(db, d.load); err != nil {
		return nil, fmt.Errorf("load clients: %w", err)
	}
	if err := d.openPeople(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	d.stop = sync.OnceFunc(func() { close(done) })
	d.saver.Go(func() { d.saveUntil(done) })
	return d, nil
}

func (d *Directory) load(tx *store.Tx) error {
	teams, teamsErr := teamTable.All(tx)
	clients, clientsErr := clientTable.All(tx)
	keys, keysErr := keyTable.All(tx)
	lastTeams, lastTeamsErr := deletedClientTable.All(tx)
	if err := errors.Join(teamsErr, clientsErr, keysErr, lastTeamsErr); err != nil {
		return err
	}
	for name, team := range teams {
		team.Revision = max(team.Revision, 1) // The first release counted no changes of a team.
		teams[name] = team
	}
	d.teams = teams
	d.clients = clients
	d.lastTeams = lastTeams
	for _, record := range keys {
		d.adoptLocked(record)
	}
	return nil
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
	return setting.ApplyUnaudited(d.db, func(change *setting.Change) error {
		d.mu.RLock()
		defer d.mu.RUnlock()
		var used []keyRecord
		for _, key := range d.keys {
			record := key.current()
			if !record.LastUsed.Equal(key.record.LastUsed) {
				used = append(used, record)
			}
		}
		d.saveKeys(change, used...)
		return nil
	})
}

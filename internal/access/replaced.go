package access

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/audit"
)

// ReplacedStore is what could be read of the store that a restore replaces.
// The zero value stands for one of which nothing could be read.
type ReplacedStore struct {
	keys     map[string]keyRecord
	accounts *accounts // accounts is nil unless all of it was read.
}

// ReadKeys reads the clients' keys.
func (r *ReplacedStore) ReadKeys(db *store.DB) error {
	keys, err := keyTable.Load(db)
	if err != nil {
		return err
	}
	r.keys = keys
	return nil
}

// ReadAccounts reads everything else that gives access, and the audit log.
func (r *ReplacedStore) ReadAccounts(db *store.DB) error {
	return store.View(db, func(tx *store.Tx) (err error) {
		r.accounts, err = readAccounts(tx)
		return err
	})
}

// accounts holds a store's tables, each under the keys that it is stored by.
type accounts struct {
	teams    map[string]teamRecord
	clients  map[string]clientRecord
	admins   map[string]adminRecord
	tokens   map[string]Token
	passes   map[string]pass
	policies map[string]Policy
	log      auditLog
	peopleTables
}

func readAccounts(tx *store.Tx) (_ *accounts, err error) {
	var a accounts
	a.teams, err = teamTable.All(tx)
	if err != nil {
		return nil, err
	}
	a.clients, err = clientTable.All(tx)
	if err != nil {
		return nil, err
	}
	a.admins, err = adminTable.All(tx)
	if err != nil {
		return nil, err
	}
	a.tokens, err = tokenTable.All(tx)
	if err != nil {
		return nil, err
	}
	a.passes, err = passTable.All(tx)
	if err != nil {
		return nil, err
	}
	a.peopleTables, err = readPeopleTables(tx)
	if err != nil {
		return nil, err
	}
	a.policies, err = policySettings.Table.All(tx)
	if err != nil {
		return nil, err
	}
	a.log, err = readAuditLog(tx)
	if err != nil {
		return nil, err
	}
	return &a, nil
}

// An auditLog is a run of events, oldest first.
type auditLog []audit.Event

func readAuditLog(tx *store.Tx) (auditLog, error) {
	bucket := tx.Bucket([]byte(audit.Table))
	if bucket == nil {
		return nil, nil
	}
	var log auditLog
	err := bucket.ForEach(func(_, data []byte) error {
		var event audit.Event
		err := json.Unmarshal(data, &event)
		log = append(log, event)
		return err
	})
	return log, err
}

// sharedWith returns the events that both logs start with. The logs of two unrelated stores share none.
func (l auditLog) sharedWith(other auditLog) auditLog {
	count := 0
	for count < min(len(l), len(other)) && sameEvent(l[count], other[count]) {
		count++
	}
	return l[:count]
}

func sameEvent(a, b audit.Event) bool {
	return a.Time.Equal(b.Time) && a.Action == b.Action && a.Target == b.Target && a.Detail == b.Detail
}

// about returns the events whose action starts with prefix, and whose target is name.
func (l auditLog) about(prefix, name string) auditLog {
	var found auditLog
	for _, event := range l {
		if strings.HasPrefix(event.Action, prefix) && Fold(event.Target) == Fold(name) {
			found = append(found, event)
		}
	}
	return found
}

// reaches reports whether any event happened at moment or later.
func (l auditLog) reaches(moment time.Time) bool {
	return slices.ContainsFunc(l, func(event audit.Event) bool { return !event.Time.Before(moment) })
}

// lastTime returns the time of the last event, or zero if there is none.
func (l auditLog) lastTime() time.Time {
	if len(l) == 0 {
		return time.Time{}
	}
	return l[len(l)-1].Time
}

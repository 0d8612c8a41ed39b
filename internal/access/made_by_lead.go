package access

import (
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// madeByLeadTable has when each client that a lead made was created, by the
// client's folded name. The time tells it from a later client of the same name.
const madeByLeadTable store.Table[time.Time] = "clients_made_by_leads"

// NoteMadeByLead has change record that a lead, and not an administrator, made a client.
func (d *Directory) NoteMadeByLead(change *setting.Change, client Client) {
	change.Write(func(tx *store.Tx) error { return madeByLeadTable.Put(tx, Fold(client.Name), client.Created) })
}

// MadeByLead reports whether a lead made a client.
func (d *Directory) MadeByLead(client Client) (bool, error) {
	created, err := madeByLeadTable.Load(d.db)
	return created[Fold(client.Name)].Equal(client.Created), err
}

// RevokeKeysOf has change revoke those of a client's keys that have not ended, and returns them.
func (d *Directory) RevokeKeysOf(change *setting.Change, client string, now time.Time) (revoked []Key) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, live := range d.keysOf[Fold(client)] {
		if record := live.current(); !record.Ended(now) {
			d.revoke(change, record)
			revoked = append(revoked, record.Key)
		}
	}
	return revoked
}

package access

import (
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/audit"
)

// commit makes a change to the accounts or the tokens and logs it, or does neither.
func (d *Directory) commit(event audit.Event, write func(*store.Tx) error) error {
	return store.Update(d.db, func(tx *store.Tx) error {
		if err := write(tx); err != nil {
			return err
		}
		return audit.Append(tx, event)
	})
}

// stamp is the current time as it is stored.
func stamp() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

package access

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"launchpad/internal/store"
)

// auditTable is keyed by big-endian event ID.
const auditTable store.Table[Event] = "audit"

// Event is one change in the audit log. It never holds a secret.
type Event struct {
	ID     uint64    `json:"id"`
	Time   time.Time `json:"time"`
	Actor  string    `json:"actor"`
	Action string    `json:"action" doc:"A noun and a verb, such as key.revoke."`
	Target string    `json:"target" doc:"The name of what was changed."`
	Detail string    `json:"detail,omitempty"`
}

// Record logs a change that another package made. It sets the ID and time.
func (d *Directory) Record(event Event) error {
	return d.commit(event, func(*store.Tx) error { return nil })
}

// commit makes a change and logs it, or does neither.
func (d *Directory) commit(event Event, change func(*store.Tx) error) error {
	return d.db.Update(func(tx *store.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return logEvent(tx, event)
	})
}

func logEvent(tx *store.Tx, event Event) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte(auditTable))
	if err != nil {
		return err
	}
	if event.ID, err = bucket.NextSequence(); err != nil {
		return err
	}
	event.Time = stamp()
	return auditTable.Put(tx, string(eventKey(event.ID)), event)
}

// Events returns up to limit events, newest first, that are older than the
// event with the ID before; 0 starts from the newest.
func (d *Directory) Events(before uint64, limit int) ([]Event, error) {
	events := []Event{}
	err := d.db.View(func(tx *store.Tx) error {
		bucket := tx.Bucket([]byte(auditTable))
		if bucket == nil {
			return nil
		}
		cursor := bucket.Cursor()
		key, data := cursor.Last()
		if before != 0 && before <= bucket.Sequence() {
			cursor.Seek(eventKey(before))
			key, data = cursor.Prev()
		}
		for ; key != nil && len(events) < limit; key, data = cursor.Prev() {
			var event Event
			if err := json.Unmarshal(data, &event); err != nil {
				return fmt.Errorf("read audit log: %w", err)
			}
			events = append(events, event)
		}
		return nil
	})
	return events, err
}

func eventKey(id uint64) []byte { return binary.BigEndian.AppendUint64(nil, id) }

// stamp is the current time as it is stored.
func stamp() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

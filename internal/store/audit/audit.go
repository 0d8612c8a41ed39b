// Package audit is the log of who changed what. An event is written in the
// transaction of the change that it describes.
package audit

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"launchpad/internal/store"
)

// Table holds the events. Its keys are their IDs, big-endian, so that they sort by age.
const Table store.Table[Event] = "audit"

// Event is one change in the audit log. It never holds a secret.
type Event struct {
	ID     uint64    `json:"id"`
	Time   time.Time `json:"time"`
	Actor  string    `json:"actor"`
	Action string    `json:"action" doc:"A noun and a verb, such as key.revoke."`
	Target string    `json:"target" doc:"The name of what was changed."`
	Detail string    `json:"detail,omitempty"`
}

// Append adds an event to the log. It sets the event's ID and time.
func Append(tx *store.Tx, event Event) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte(Table))
	if err != nil {
		return err
	}
	event.ID, err = bucket.NextSequence()
	if err != nil {
		return err
	}
	event.Time = time.Now().UTC().Truncate(time.Millisecond)
	return Table.Put(tx, string(keyOf(event.ID)), event)
}

// Events returns up to limit events, newest first. Unless before is 0, they are older than the event with that ID.
func Events(db *store.DB, before uint64, limit int) ([]Event, error) {
	events := []Event{}
	err := store.View(db, func(tx *store.Tx) error {
		bucket := tx.Bucket([]byte(Table))
		if bucket == nil {
			return nil
		}
		cursor := bucket.Cursor()
		key, data := cursor.Last()
		if before != 0 && before <= bucket.Sequence() {
			cursor.Seek(keyOf(before))
			key, data = cursor.Prev()
		}
		for key != nil && len(events) < limit {
			var event Event
			if err := json.Unmarshal(data, &event); err != nil {
				return fmt.Errorf("read audit log: %w", err)
			}
			events = append(events, event)
			key, data = cursor.Prev()
		}
		return nil
	})
	return events, err
}

// searchBatch is how many events Search reads in one transaction.
const searchBatch = 2000

// Search is Events for those that match. It reads in batches, so that no transaction lasts long.
func Search(db *store.DB, before uint64, limit int, matches func(Event) bool) ([]Event, error) {
	found := []Event{}
	for {
		batch, err := Events(db, before, searchBatch)
		if err != nil {
			return nil, err
		}
		for _, event := range batch {
			if len(found) < limit && matches(event) {
				found = append(found, event)
			}
			before = event.ID
		}
		if len(found) >= limit || len(batch) < searchBatch {
			return found, nil
		}
	}
}

func keyOf(id uint64) []byte { return binary.BigEndian.AppendUint64(nil, id) }

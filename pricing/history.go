package pricing

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"launchpad/internal/store"
)

// Change is one change to a model's price.
type Change struct {
	ID     uint64    `json:"id"`
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	Model  string    `json:"model"`
	Action string    `json:"action" doc:"override, reset or import."`
	Before *Rates    `json:"before,omitempty" doc:"Left out if the model was unpriced."`
	After  *Rates    `json:"after,omitempty" doc:"Left out if the model is now unpriced."`
}

var historyBucket = []byte("price_history")

func (c Change) save(tx *store.Tx) error {
	b, err := tx.CreateBucketIfNotExists(historyBucket)
	if err != nil {
		return err
	}
	c.ID, err = b.NextSequence()
	if err != nil {
		return err
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return b.Put(binary.BigEndian.AppendUint64(nil, c.ID), data)
}

// History returns up to limit changes, newest first. Unless they are zero, model
// picks one model's, and before those older than the change with that ID.
func (b *Book) History(model string, before uint64, limit int) ([]Change, error) {
	changes := []Change{}
	err := store.View(b.db, func(tx *store.Tx) error {
		history := tx.Bucket(historyBucket)
		if history == nil {
			return nil
		}
		cursor := history.Cursor()
		for key, data := cursor.Last(); key != nil && len(changes) < limit; key, data = cursor.Prev() {
			if before != 0 && binary.BigEndian.Uint64(key) >= before {
				continue
			}
			var c Change
			if err := json.Unmarshal(data, &c); err != nil {
				return err
			}
			if model == "" || c.Model == model {
				changes = append(changes, c)
			}
		}
		return nil
	})
	return changes, err
}

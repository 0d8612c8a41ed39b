// Package incident keeps a dated history of what has gone wrong with the box, across restarts.
//
// An incident begins when the fleet reports a fault, or when a health check finds something critical.
// It ends when the engine serves again, or the check no longer finds it.
package incident

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"launchpad/internal/base/words"
	"launchpad/internal/store"
)

// table is keyed by ID, big-endian, so that the incidents sort by age.
const table store.Table[Incident] = "incidents"

// kept is how many incidents are stored. The oldest make room.
const kept = 2000

// Kind says what an incident is about.
type Kind string

// The kinds.
const (
	// EngineDown is an engine that died, hung or could not start.
	EngineDown Kind = "engine_down"
	// ReplacementFailed ends as it begins, since the earlier settings go on serving.
	ReplacementFailed Kind = "replacement_failed"
	// Concern is a critical finding of a health check other than the engines'.
	Concern Kind = "concern"
)

// Incident is one thing that went wrong.
type Incident struct {
	ID      uint64    `json:"id"`
	Kind    Kind      `json:"kind" enum:"engine_down,replacement_failed,concern"`
	Model   string    `json:"model,omitempty"`
	Check   string    `json:"check,omitempty" doc:"The doctor's check that found a concern."`
	Subject string    `json:"subject" doc:"The engine, the model, or what the concern is about."`
	Text    string    `json:"text" doc:"The rest of the sentence that the subject begins, with the first cause."`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero" doc:"Left out while it lasts."`
}

// Lasts reports whether the incident has not ended.
func (i Incident) Lasts() bool { return i.Ended.IsZero() }

// Length words how long the incident lasted.
func (i Incident) Length() string {
	switch {
	case i.Lasts():
		return "ongoing"
	case i.Kind == ReplacementFailed:
		return words.Missing
	}
	return max(i.Ended.Sub(i.Began).Round(time.Second), time.Second).String()
}

// Sentence joins the incident's subject and its text.
func (i Incident) Sentence() string { return i.Subject + " " + i.Text }

// Query chooses incidents. A blank Model and a Before of 0 keep them all.
type Query struct {
	Model  string `query:"model" doc:"Lists only those of this model."`
	Before uint64 `query:"before" doc:"Lists those older than the one with this ID."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// load reads all the stored incidents, oldest first.
func load(db *store.DB) (incidents []Incident, err error) {
	err = store.View(db, func(tx *store.Tx) error {
		bucket := tx.Bucket([]byte(table))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(_, data []byte) error {
			var one Incident
			if err := json.Unmarshal(data, &one); err != nil {
				return fmt.Errorf("read the incidents: %w", err)
			}
			incidents = append(incidents, one)
			return nil
		})
	})
	return incidents, err
}

// save stores incidents, and deletes those that they push out.
func save(db *store.DB, incidents []Incident) error {
	return store.Update(db, func(tx *store.Tx) error {
		for _, one := range incidents {
			if err := table.Put(tx, keyOf(one.ID), one); err != nil {
				return err
			}
			if one.ID <= kept {
				continue
			}
			if err := table.Delete(tx, keyOf(one.ID-kept)); err != nil {
				return err
			}
		}
		return nil
	})
}

func keyOf(id uint64) string { return string(binary.BigEndian.AppendUint64(nil, id)) }

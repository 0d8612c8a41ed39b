package incident

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/internal/store"
)

// lookEvery is how often recoveries are looked for, and changes are stored.
const lookEvery = 500 * time.Millisecond

// History is the incidents. It answers from memory, so that it works while the disk is full. It is safe for concurrent use.
type History struct {
	db  *store.DB
	log *slog.Logger

	mu sync.Mutex
	// incidents lists the oldest first.
	incidents []Incident
	// unsaved holds the IDs of those that have changed since they were stored.
	unsaved map[uint64]bool
}

// Open reads the stored incidents. A history that cannot be read starts empty, since the box can serve without it.
func Open(db *store.DB, log *slog.Logger) *History {
	incidents, err := load(db)
	if err != nil {
		log.Error("earlier incidents cannot be read", "error", err)
	}
	return &History{db: db, log: log, incidents: incidents, unsaved: map[uint64]bool{}}
}

// List returns the incidents that a query chooses, newest first.
func (h *History) List(query Query) []Incident {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := []Incident{}
	for _, one := range slices.Backward(h.incidents) {
		if len(found) >= query.Limit {
			break
		}
		if (query.Model == "" || one.Model == query.Model) && (query.Before == 0 || one.ID < query.Before) {
			found = append(found, one)
		}
	}
	return found
}

// RecordFault takes a fault from the fleet. Further failures of an engine that is still down belong to the same incident.
func (h *History) RecordFault(fault engine.Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	cause := fault.Cause.Error()
	if fault.Replica == "" {
		h.addLocked(Incident{Kind: ReplacementFailed, Model: fault.Model, Subject: fault.Model, Text: "was not replaced: " + cause, Began: fault.Time, Ended: fault.Time})
		return
	}
	down := Incident{Kind: EngineDown, Model: fault.Model, Subject: fault.Replica, Text: "could not start: " + cause, Began: fault.Time}
	if fault.WasServing {
		down.Text = "went down: " + cause
		// The engine may have come back, and gone again, between two looks.
		h.endLocked(fault.Time, down.isAbout)
	}
	h.beginLocked(down)
}

// RecordConcerns takes all that the health checks find critical now. Earlier concerns that are not among them have ended.
func (h *History) RecordConcerns(concerns []Incident, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endLocked(now, func(open Incident) bool { return open.Kind == Concern && !slices.ContainsFunc(concerns, open.isAbout) })
	for _, concern := range concerns {
		concern.Began = now
		h.beginLocked(concern)
	}
}

// recordRecoveries ends the incidents of engines that serve again, or are no longer wanted.
// The statuses were read at now, so they say nothing of an incident that began later.
func (h *History) recordRecoveries(models []engine.Status, now time.Time) {
	stillDown := map[string]bool{}
	for _, model := range models {
		for _, replica := range model.Replicas {
			stillDown[replica.Name] = replica.State != engine.StateReady && replica.State != engine.StateUnloaded
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endLocked(now, func(open Incident) bool {
		return open.Kind == EngineDown && !stillDown[open.Subject] && open.Began.Before(now)
	})
}

// isAbout reports whether two incidents are faults of the same thing.
func (i Incident) isAbout(other Incident) bool {
	return i.Kind == other.Kind && i.Check == other.Check && i.Subject == other.Subject
}

// beginLocked adds an incident, unless one about the same thing lasts.
func (h *History) beginLocked(fresh Incident) {
	if !slices.ContainsFunc(h.incidents, func(old Incident) bool { return old.Lasts() && old.isAbout(fresh) }) {
		h.addLocked(fresh)
	}
}

func (h *History) addLocked(fresh Incident) {
	fresh.ID = 1
	if len(h.incidents) > 0 {
		fresh.ID += h.incidents[len(h.incidents)-1].ID
	}
	if len(h.incidents) >= kept {
		delete(h.unsaved, h.incidents[0].ID)
		h.incidents = h.incidents[1:]
	}
	h.incidents = append(h.incidents, fresh)
	h.unsaved[fresh.ID] = true
}

func (h *History) endLocked(now time.Time, isOver func(Incident) bool) {
	for i, one := range h.incidents {
		if one.Lasts() && isOver(one) {
			h.incidents[i].Ended = now
			h.unsaved[one.ID] = true
		}
	}
}

// Run looks for recoveries and stores what has changed, until ctx ends. It must end before the fleet is closed.
func (h *History) Run(ctx context.Context, models func() []engine.Status) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var lastErr error
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
		now := time.Now()
		h.recordRecoveries(models(), now)
		err := h.flush()
		if err != nil && lastErr == nil {
			h.log.Warn("an incident is not stored yet, so a restart would forget it", "error", err)
		}
		lastErr = err
	}
}

// flush stores the incidents that have changed. If that fails, the next flush tries them again.
func (h *History) flush() error {
	changed := h.takeUnsaved()
	if len(changed) == 0 {
		return nil
	}
	err := save(h.db, changed)
	if err != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, one := range changed {
			h.unsaved[one.ID] = true
		}
	}
	return err
}

func (h *History) takeUnsaved() (changed []Incident) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, one := range h.incidents {
		if h.unsaved[one.ID] {
			changed = append(changed, one)
		}
	}
	clear(h.unsaved)
	return changed
}

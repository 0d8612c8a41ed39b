package setting

import (
	"errors"
	"fmt"
	"sync"

	"launchpad/internal/store"
	"launchpad/internal/store/audit"
)

// changing lets one Change run at a time, from its first check until it is in
// force. It is taken before any other lock, and no request's path takes it.
var changing sync.Mutex

// Change collects what one action of an administrator writes, so that all of it
// is stored in one transaction, or none. Until then nothing is in force: code
// that reads a setting, in the same Change too, still sees the old value.
type Change struct {
	actor       string
	writes      []func(*store.Tx) error
	events      []audit.Event
	afterCommit []func() error
	// staged holds the latest entry that the change has for each setting.
	staged map[place]any
}

// place names one setting of a Group.
type place struct {
	group any
	key   string
}

// Apply calls prepare, stores what it wrote together with what it logged, and
// puts that in force. It refuses a Change that writes and logs nothing.
//
// No other Change runs meanwhile, so what prepare has read is still true when it
// is stored. No transaction is open while prepare runs. It must not call Apply.
func Apply(db *store.DB, actor string, prepare func(*Change) error) error {
	return apply(db, &Change{actor: actor}, func(change *Change) error {
		if err := prepare(change); err != nil {
			return err
		}
		if change.Modified() && !change.Logged() {
			return errors.New("a change has no event for the audit log")
		}
		return nil
	})
}

// ApplyUnaudited is Apply for the daemon's own bookkeeping, and for the last step of an action that was logged when it began.
func ApplyUnaudited(db *store.DB, prepare func(*Change) error) error {
	return apply(db, &Change{}, prepare)
}

func apply(db *store.DB, change *Change, prepare func(*Change) error) error {
	changing.Lock()
	defer changing.Unlock()
	if err := prepare(change); err != nil {
		return err
	}
	if change.Modified() || change.Logged() {
		if err := store.Update(db, change.save); err != nil {
			return fmt.Errorf("save the change: %w", err)
		}
	}
	var errs []error
	for _, step := range change.afterCommit {
		errs = append(errs, step())
	}
	return errors.Join(errs...)
}

func (c *Change) save(tx *store.Tx) error {
	for _, write := range c.writes {
		if err := write(tx); err != nil {
			return err
		}
	}
	for _, event := range c.events {
		if err := audit.Append(tx, event); err != nil {
			return err
		}
	}
	return nil
}

// Actor is who makes the change.
func (c *Change) Actor() string { return c.actor }

// Modified reports whether the change has anything to write so far.
func (c *Change) Modified() bool { return len(c.writes) > 0 }

// Writes counts what the change has to write so far, so that a caller can tell whether one step added any.
func (c *Change) Writes() int { return len(c.writes) }

// Logged reports whether the change has an event so far.
func (c *Change) Logged() bool { return len(c.events) > 0 }

// Log adds an event for the audit log. detail may be empty.
func (c *Change) Log(action, target, detail string) {
	c.events = append(c.events, audit.Event{Actor: c.actor, Action: action, Target: target, Detail: detail})
}

// Write adds a write of something that is not a Setting.
func (c *Change) Write(write func(*store.Tx) error) { c.writes = append(c.writes, write) }

// AfterCommit adds a step that brings memory in line with the store. Steps run in the order in which they were added.
func (c *Change) AfterCommit(step func()) {
	c.TryAfterCommit(func() error {
		step()
		return nil
	})
}

// TryAfterCommit is AfterCommit for a step that can fail. Apply returns its error, but the change stays stored.
func (c *Change) TryAfterCommit(step func() error) { c.afterCommit = append(c.afterCommit, step) }

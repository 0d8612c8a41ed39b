package store

import (
	"context"
	"fmt"
	"log/slog"
	"time"
)

// The system clock can be wrong by years, and what is deleted by it cannot be
// brought back. The store therefore keeps a trusted time. It follows the system
// clock through small steps. After a jump it advances only as long as the daemon
// runs, until the new time has held for a while. A box that was switched off
// looks the same as a jump, and is believed in the same way.
const (
	// smallStep is the greatest step of the system clock that is believed at once.
	smallStep = time.Hour
	// longestWait is the most running time that a jump waits to be believed.
	longestWait = 7 * 24 * time.Hour
	// reportedJump is the least jump that an administrator is told of. A weekend is less.
	reportedJump = 3 * 24 * time.Hour

	clockCheckInterval = time.Minute
	// clockSaveInterval is below smallStep, so that a crash does not look like a jump.
	clockSaveInterval = 30 * time.Minute
)

const clockTable Table[trustedClock] = "clock"

// clockKey is the key of that table's one record.
const clockKey = "trusted"

type trustedClock struct {
	Time time.Time `json:"time"`
	// Jump is how far the system clock is ahead of Time, or 0 if they agree.
	Jump time.Duration `json:"jump,omitempty"`
	// SinceJump is how long the daemon has run since the jump.
	SinceJump time.Duration `json:"doubted,omitempty"`
}

// waitToBelieve is how long the daemon must run after a jump before it is believed.
func waitToBelieve(jump time.Duration) time.Duration { return min(jump.Abs()/4, longestWait) }

// advance returns the clock after the daemon has run for a while, at the end of which the system clock says now.
func (c trustedClock) advance(ran time.Duration, now time.Time) trustedClock {
	now = now.UTC() // This drops the monotonic reading, which does not show a jump.
	c.Time = c.Time.Add(ran)
	c.SinceJump += ran
	if c.Jump != 0 && c.SinceJump >= waitToBelieve(c.Jump) {
		// Only the jump that has waited is believed. A later one waits its own time.
		c = trustedClock{Time: c.Time.Add(c.Jump)}
	}
	if c.Jump < 0 && now.Sub(c.Time) > c.Jump+smallStep {
		// The clock has gone ahead again after it was set back. A time that it had
		// kept for a while may have been the right one, so the jump counts from there.
		c = trustedClock{Time: c.cautiousTime()}
	}
	jump := now.Sub(c.Time)
	switch {
	case jump.Abs() <= smallStep:
		return trustedClock{Time: now}
	case c.Jump == 0, jump < c.Jump-smallStep:
		return trustedClock{Time: c.Time, Jump: jump}
	}
	return c
}

// cautiousTime is Time, or the system clock's if that was set back and has stayed so for more than smallStep.
func (c trustedClock) cautiousTime() time.Time {
	if c.Jump < 0 && c.SinceJump > smallStep {
		return c.Time.Add(c.Jump)
	}
	return c.Time
}

// TrustedTime is the latest time that the store believes to have come. It is now
// in a store that no daemon has used.
func TrustedTime(tx *Tx, now time.Time) (time.Time, error) {
	clock, found, err := clockTable.Get(tx, clockKey)
	if !found {
		return now, err
	}
	return clock.Time.Add(smallStep), nil
}

// ExpiryTime is the time by which to judge what is old enough to delete. It is
// now, unless the system clock has jumped ahead and is not yet believed.
func ExpiryTime(tx *Tx, now time.Time) (time.Time, error) {
	clock, found, err := clockTable.Get(tx, clockKey)
	latest := clock.cautiousTime().Add(smallStep)
	if found && latest.Before(now) {
		return latest, nil
	}
	return now, err
}

// ClockJump is a jump of the system clock, far ahead, that is not yet believed.
type ClockJump struct {
	Trusted time.Time     // Trusted is about what the time would be without it.
	Wait    time.Duration // Wait is how much longer the daemon must run to believe it.
}

// ClockAhead returns the jump that an administrator should know of, or nil. It is
// for a running daemon, since in a stopped one's store the trusted time stands still.
func ClockAhead(db *DB, now time.Time) (jump *ClockJump, err error) {
	err = View(db, func(tx *Tx) error {
		clock, found, err := clockTable.Get(tx, clockKey)
		if found {
			jump = clock.farAhead(now)
		}
		return err
	})
	return jump, err
}

func (c trustedClock) farAhead(now time.Time) *ClockJump {
	ahead := now.Sub(c.Time)
	if ahead < reportedJump {
		return nil
	}
	return &ClockJump{Trusted: c.Time, Wait: max(waitToBelieve(ahead)-c.SinceJump, time.Hour)}
}

// Describe is the rest of a sentence that begins with "The clock".
func (j *ClockJump) Describe(now time.Time) string {
	return fmt.Sprintf("says %s, but the store was last in use on %s. If the date is wrong, set it. "+
		"If the box was off, do nothing: Launchpad deletes nothing by the new date until it has run for %.0f more hours",
		now.UTC().Format(time.DateOnly), j.Trusted.Format(time.DateOnly), j.Wait.Hours())
}

// ClockTracker advances the store's trusted time while the daemon runs.
type ClockTracker struct {
	db  *DB
	log *slog.Logger

	clock    trustedClock
	saved    trustedClock
	reported bool // reported is true once the log has the current jump.
}

// OpenClock compares the system clock with the store's trusted time. Call it before anything expires.
func OpenClock(db *DB, log *slog.Logger, now time.Time) (*ClockTracker, error) {
	stored, err := clockTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load the trusted time: %w", err)
	}
	t := &ClockTracker{db: db, log: log, clock: stored[clockKey], saved: stored[clockKey]}
	if t.clock.Time.IsZero() {
		t.clock.Time = now.UTC()
	}
	t.Advance(0, now)
	return t, nil
}

// Run advances the trusted time until ctx ends, and then saves it.
func (t *ClockTracker) Run(ctx context.Context) {
	ticker := time.NewTicker(clockCheckInterval)
	defer ticker.Stop()
	last := time.Now()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		now := time.Now()
		t.Advance(now.Sub(last), now) // Sub uses the monotonic clock.
		last = now
	}
	t.save()
}

// Advance records that the daemon has run for a while, at the end of which the system clock says now.
func (t *ClockTracker) Advance(ran time.Duration, now time.Time) {
	t.clock = t.clock.advance(ran, now)
	jump := t.clock.farAhead(now)
	switch {
	case jump != nil && !t.reported:
		t.log.Error("the clock " + jump.Describe(now))
	case jump == nil && t.reported:
		t.log.Info("the clock is believed again, and old data expires by it")
	}
	t.reported = jump != nil
	if t.clock.Jump != t.saved.Jump || t.clock.Time.Sub(t.saved.Time).Abs() >= clockSaveInterval {
		t.save()
	}
}

// save only logs a failure, because a trusted time that lags does no more than delay expiry.
func (t *ClockTracker) save() {
	err := Update(t.db, func(tx *Tx) error { return clockTable.Put(tx, clockKey, t.clock) })
	if err != nil {
		t.log.Warn("the trusted time cannot be saved, so old data may expire late", "error", err)
		return
	}
	t.saved = t.clock
}

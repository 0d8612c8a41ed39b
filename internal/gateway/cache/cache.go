// Package cache answers a request with the answer to an identical one: from
// memory if that has ended, and as it comes if it is still running.
//
// It keeps what the engine sent, byte for byte, so a replay goes through the
// same reader and writer as a live answer. Nothing of it reaches the disk.
package cache

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

const (
	maxBytes   = 256 << 20
	entryBytes = 512 // what an entry takes beside its answer

	// DefaultTTL is how long an answer is kept unless that is changed.
	DefaultTTL = time.Hour
	maxTTL     = 30 * 24 * time.Hour
)

// Settings say whether answers are kept, and for how long.
type Settings struct {
	Enabled bool          `json:"enabled"`
	TTL     time.Duration `json:"ttl"`
}

// Validate reports a setting that cannot be used.
func (s Settings) Validate() error {
	if s.TTL < time.Second || s.TTL > maxTTL {
		return problem.Invalid("ttl", "must be from 1s to %s", maxTTL)
	}
	return nil
}

const settingsTable store.Table[Settings] = "response_cache"

const settingsKey = "settings"

// Cache holds the answers. It is safe for concurrent use.
type Cache struct {
	db      *store.DB
	answers atomic.Pointer[otter.Cache[Key, *Run]] // nil while it is off

	mu       sync.Mutex
	stored   Settings
	declared *Settings // by the config file, which then owns them
	running  map[Key]*Run
}

// Open returns an empty cache with the stored settings.
func Open(db *store.DB) (*Cache, error) {
	stored, err := settingsTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load response cache settings: %w", err)
	}
	c := &Cache{db: db, running: map[Key]*Run{}}
	c.change(func() { c.stored = cmp.Or(stored[settingsKey], Settings{TTL: DefaultTTL}) })
	return c, nil
}

// Enabled reports whether the cache is on.
func (c *Cache) Enabled() bool { return c.answers.Load() != nil }

// Settings returns the settings in force, and whether the config file owns them.
func (c *Cache) Settings() (s Settings, declared bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settingsLocked(), c.declared != nil
}

func (c *Cache) settingsLocked() Settings { return *cmp.Or(c.declared, &c.stored) }

// Declare puts the config file's settings in force, or with nil the stored ones again.
func (c *Cache) Declare(s *Settings) { c.change(func() { c.declared = s }) }

// Set stores the settings. A change empties the cache.
func (c *Cache) Set(s Settings) error {
	if _, declared := c.Settings(); declared {
		return problem.Conflict("", "the config file sets response_cache; change it there, or take it out of the file")
	}
	if err := s.Validate(); err != nil {
		return err
	}
	if err := c.db.Update(func(tx *store.Tx) error { return settingsTable.Put(tx, settingsKey, s) }); err != nil {
		return fmt.Errorf("save response cache settings: %w", err)
	}
	c.change(func() { c.stored = s })
	return nil
}

func (c *Cache) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.settingsLocked()
	if apply(); c.settingsLocked() != before {
		c.resetLocked()
	}
}

// Clear forgets every answer, and keeps none of those that are running.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resetLocked()
}

func (c *Cache) resetLocked() {
	clear(c.running)
	var answers *otter.Cache[Key, *Run]
	if s := c.settingsLocked(); s.Enabled {
		answers = otter.Must(&otter.Options[Key, *Run]{
			MaximumWeight:    maxBytes,
			Weigher:          func(_ Key, r *Run) uint32 { return uint32(min(cap(r.data)+entryBytes, maxBytes+1)) },
			ExpiryCalculator: otter.ExpiryWriting[Key, *Run](s.TTL),
		})
	}
	c.answers.Store(answers)
}

// Role is a request's part in a run.
type Role int

// The roles.
const (
	Lead Role = iota // it must make the run, and End it
	Join             // the run is another request's, and has not ended
	Hit              // the run ended earlier
)

// Enter finds the run of an identical request, or starts one. A request that
// leads or joins must Leave. When all have left, a run is stopped through its leader's stop.
func (c *Cache) Enter(key Key, stop func()) (*Run, Role) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answers := c.answers.Load(); answers != nil {
		if run, ok := answers.GetIfPresent(key); ok {
			return run, Hit
		}
	}
	if run := c.running[key]; run != nil {
		run.watchers++
		return run, Join
	}
	run := &Run{key: key, watchers: 1, stop: stop}
	c.running[key] = run
	return run, Lead
}

// Leave says that one request no longer wants the run's answer.
func (c *Cache) Leave(run *Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if run.watchers--; run.watchers == 0 && run.stop != nil {
		run.stop()
		c.closeLocked(run)
	}
}

// End ends a run, as a success if err is nil, and keeps its answer if keep is set too.
func (c *Cache) End(run *Run, err error, keep bool) {
	run.end(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	run.stop = nil // it refers to the leader's request
	if answers := c.answers.Load(); c.closeLocked(run) && answers != nil && err == nil && keep {
		answers.Set(run.key, run)
	}
}

// closeLocked lets no more requests join the run, and reports whether they could until now.
func (c *Cache) closeLocked(run *Run) bool {
	open := c.running[run.key] == run
	if open {
		delete(c.running, run.key)
	}
	return open
}

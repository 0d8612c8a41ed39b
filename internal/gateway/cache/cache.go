// Package cache answers a request with the answer to an identical one: from
// memory if that has ended, and as it comes if it is still running.
//
// It keeps what the engine sent, byte for byte, so a replay goes through the
// same reader and writer as a live answer. Nothing of it reaches the disk.
package cache

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

const (
	maxBytes   = 256 << 20
	entryBytes = 512 // An entry takes this much beside its answer.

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

var definition = setting.Definition[Settings]{Table: "response_cache", Default: Settings{TTL: DefaultTTL}, ConfigKey: "response_cache"}

const settingsKey = "settings"

// Cache holds the answers. It is safe for concurrent use.
type Cache struct {
	settings *setting.Setting[Settings]
	// answers is nil while the cache is off.
	answers atomic.Pointer[otter.Cache[Key, *Run]]

	mu sync.Mutex
	// applied is the settings that answers was made with.
	applied Settings
	running map[Key]*Run
}

// Open returns an empty cache with the stored settings.
func Open(db *store.DB) (*Cache, error) {
	settings, err := setting.Open(db, definition, settingsKey)
	if err != nil {
		return nil, err
	}
	c := &Cache{settings: settings, running: map[Key]*Run{}}
	c.applySettings()
	return c, nil
}

// Enabled reports whether the cache is on.
func (c *Cache) Enabled() bool { return c.answers.Load() != nil }

// Settings returns the settings in force, and whether the config file owns them.
func (c *Cache) Settings() (s Settings, declared bool) {
	current := c.settings.Get()
	return current.Value, current.Owner == setting.File
}

// Setting is Settings with their revision.
func (c *Cache) Setting() setting.Current[Settings] { return c.settings.Get() }

// Declare puts the config file's settings in force, or with nil the stored ones again.
func (c *Cache) Declare(s *Settings) {
	c.settings.Declare(s)
	c.applySettings()
}

// Set replaces the settings. If they differ from those in force, that empties the cache.
func (c *Cache) Set(change *setting.Change, seen setting.Revision, s Settings) error {
	if err := s.Validate(); err != nil {
		return err
	}
	if err := c.settings.Set(change, seen, s); err != nil {
		return err
	}
	change.AfterCommit(c.applySettings)
	return nil
}

func (c *Cache) applySettings() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current := c.settings.Get().Value; current != c.applied {
		c.applied = current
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
	if c.applied.Enabled {
		answers = otter.Must(&otter.Options[Key, *Run]{
			MaximumWeight:    maxBytes,
			Weigher:          func(_ Key, r *Run) uint32 { return uint32(min(cap(r.data)+entryBytes, maxBytes+1)) },
			ExpiryCalculator: otter.ExpiryWriting[Key, *Run](c.applied.TTL),
		})
	}
	c.answers.Store(answers)
}

// Role is a request's part in a run.
type Role int

// The roles.
const (
	Lead Role = iota // The request must make the run, and End it.
	Join             // The run is another request's, and has not ended.
	Hit              // The run ended earlier.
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
	run.watchers--
	if run.watchers == 0 && run.stop != nil {
		run.stop()
		c.closeLocked(run)
	}
}

// End ends a run, as a success if err is nil, and keeps its answer if keep is set too.
func (c *Cache) End(run *Run, err error, keep bool) {
	run.end(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	run.stop = nil // It refers to the leader's request, which a kept answer must not hold on to.
	wasOpen := c.closeLocked(run)
	answers := c.answers.Load()
	if wasOpen && answers != nil && err == nil && keep {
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

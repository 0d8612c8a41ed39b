package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
)

// pause is the least wait after a start or a failure. It keeps a backup from
// competing with models that load, and a crash loop from wearing the disk.
const pause = 10 * time.Minute

// Settings is the config's backups section.
type Settings struct {
	Dir   string        `mapstructure:"dir"`
	Every time.Duration `mapstructure:"every"` // Every is 0 if backups are made only on request.
	Keep  int           `mapstructure:"keep"`
}

// Validate names the key that is wrong.
func (s Settings) Validate() error {
	switch {
	case s.Every != 0 && s.Every < time.Minute:
		return problem.Invalid("every", "must be 1m or longer, or 0 for no scheduled backups")
	case s.Keep < 1:
		return problem.Invalid("keep", "must be 1 or more; to make no backups, set every to 0")
	}
	return nil
}

// Status reads the backup directory.
func (s Settings) Status() Status {
	files, err := List(s.Dir)
	status := Status{Dir: s.Dir, EverySeconds: int64(s.Every.Seconds()), Keep: s.Keep, Files: files}
	if err != nil {
		status.Error = err.Error()
	}
	return status
}

// CheckNotLost refuses a state directory whose store is gone while its backups
// are there. An empty store would reset every limit, and then push them out.
func (s Settings) CheckNotLost(stateDir string) error {
	_, err := os.Lstat(store.Path(stateDir))
	isMissing := errors.Is(err, fs.ErrNotExist)
	files := s.Status().Files
	if isMissing && len(files) > 0 {
		return fmt.Errorf(`%s is missing, but it has backups; run "launchpad backup restore %s", or move %s away to start with an empty ledger`,
			store.Path(stateDir), files[0].Path, s.Dir)
	}
	return nil
}

// Run makes a backup whenever the newest scheduled one is Every old, until ctx ends.
func (m *Manager) Run(ctx context.Context, log *slog.Logger) {
	if m.settings.Every == 0 {
		return
	}
	shortestWait := min(m.settings.Every, pause)
	wait := shortestWait
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		now := time.Now()
		wait = m.untilDue(now)
		if wait > 0 {
			continue
		}
		wait = shortestWait
		made, err := m.Create(ctx, now)
		if err == nil {
			log.Info("backup made", "file", made.Path, "bytes", made.Bytes, "took", time.Since(now).Round(time.Millisecond))
		} else if ctx.Err() == nil {
			log.Error("the scheduled backup failed", "error", err, "retry_in", wait)
		}
	}
}

// untilDue returns the time left until the next backup. It passes over manual backups, and those from the future, which a wrong clock named.
func (m *Manager) untilDue(now time.Time) time.Duration {
	for _, file := range m.settings.Status().Files {
		if !file.Manual && !file.Time.After(now) {
			return file.Time.Add(m.settings.Every).Sub(now)
		}
	}
	return 0
}

// Span writes a duration as the config would: 24h, not 24h0m0s.
func Span(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

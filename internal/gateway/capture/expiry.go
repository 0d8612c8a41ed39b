package capture

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	sweepEvery = 15 * time.Second
	// abandonedAfter is the age at which a file that is no turn cannot be a draft that is still being written.
	abandonedAfter = time.Minute
)

// bounds limit what is on disk for all clients together.
type bounds struct {
	bytes int64
	turns int
}

var defaultBounds = bounds{bytes: 1 << 30, turns: 10_000}

// Run deletes turns as they expire, until ctx ends. It goes by the wall
// clock even if that has jumped, since a prompt is better deleted early than late.
func (s *Store) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.sweep()
		}
	}
}

// sweep goes by the folder, which can hold turns that an earlier process wrote as it drained.
func (s *Store) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("the captured turns could not be listed", "error", err)
		return
	}
	now := time.Now()
	kept := map[string]Summary{}
	for _, entry := range entries {
		summary, known := s.turns[entry.Name()]
		if !known {
			summary = s.adopt(entry)
		}
		switch {
		case !summary.Expires.After(now):
			s.discardLocked(entry.Name())
		case summary.ID != "":
			kept[summary.ID] = summary
		}
	}
	s.turns = kept
	s.evictLocked()
}

// adopt reads the summary of a file that is new to this process. If the file is no turn, the summary has only an expiry.
func (s *Store) adopt(entry fs.DirEntry) Summary {
	info, err := entry.Info()
	if err != nil {
		return Summary{}
	}
	summary, err := readSummary(filepath.Join(s.dir, entry.Name()))
	if err != nil || summary.ID != entry.Name() {
		return Summary{Expires: info.ModTime().Add(abandonedAfter)}
	}
	summary.Bytes = info.Size()
	return summary
}

// discardLocked removes a file, or else leaves it to the next sweep.
func (s *Store) discardLocked(name string) {
	if err := s.removeLocked(name); err != nil {
		s.log.Warn("a captured turn could not be deleted", "error", err)
		delete(s.turns, name)
	}
}

// evictLocked keeps to the bounds. It deletes the oldest turns of whichever client has
// the greatest share, so that a flood from one client does not push out another's few turns.
func (s *Store) evictLocked() {
	type holding struct {
		bytes  int64
		turns  int
		oldest string
	}
	for {
		var total int64
		byClient := map[string]holding{}
		for id, turn := range s.turns {
			total += turn.Bytes
			h := byClient[turn.Client]
			h.bytes += turn.Bytes
			h.turns++
			if h.oldest == "" || id < h.oldest {
				h.oldest = id
			}
			byClient[turn.Client] = h
		}
		tooLarge := total > s.bounds.bytes
		if !tooLarge && len(s.turns) <= s.bounds.turns {
			return
		}
		var greatest holding
		for _, h := range byClient {
			if tooLarge && h.bytes > greatest.bytes || !tooLarge && h.turns > greatest.turns {
				greatest = h
			}
		}
		s.discardLocked(greatest.oldest)
	}
}

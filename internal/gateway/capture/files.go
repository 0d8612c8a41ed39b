package capture

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/klauspost/compress/gzip"

	"launchpad/internal/base/disk"
	"launchpad/internal/base/problem"
)

// A turn's file is named by its ID. It holds the Summary as a line of JSON, and then
// the whole Turn as JSON, compressed and sealed with that line as its scope.

// Save writes a turn. A failure must not touch the request, so it is logged, and shown by LastLoss.
func (s *Store) Save(turn Turn) {
	s.writing.Lock()
	defer s.writing.Unlock()
	size, err := s.write(turn)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		if s.lastLoss == nil {
			s.log.Warn("a turn could not be captured", "client", turn.Client, "error", err)
		}
		s.lastLoss = &Loss{Time: turn.Time, Cause: err.Error()}
		return
	}
	s.lastLoss = nil
	turn.Bytes = size
	s.turns[turn.ID] = turn.Summary
	s.evictLocked()
}

func (s *Store) write(turn Turn) (size int64, err error) {
	var packed strings.Builder
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	if err := errors.Join(json.NewEncoder(packer).Encode(turn), packer.Close()); err != nil {
		return 0, err
	}
	line, _ := json.Marshal(turn.Summary) // It was just encoded as a part of the turn.
	sealed, err := s.vault.Seal(packed.String(), string(line))
	if err != nil {
		return 0, err
	}
	content := slices.Concat(line, []byte("\n"), sealed)
	size = int64(len(content))

	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return 0, err
	}
	space, err := disk.At(s.dir)
	if err != nil {
		return 0, err
	}
	if space.FreeBytes-size < space.Reserve() {
		return 0, errors.New("the disk is nearly full, and the rest is left to the ledger")
	}
	return size, renameio.WriteFile(filepath.Join(s.dir, turn.ID), content, 0o600, renameio.WithTempDir(s.dir))
}

// LastLoss returns the latest turn that could not be saved, unless one has been since.
func (s *Store) LastLoss() *Loss {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastLoss
}

// List returns the turns that are kept, the newest first.
func (s *Store) List(now time.Time) []Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	turns := slices.AppendSeq([]Summary{}, maps.Values(s.turns))
	turns = slices.DeleteFunc(turns, func(t Summary) bool { return !t.Expires.After(now) })
	slices.SortFunc(turns, func(a, b Summary) int { return cmp.Compare(b.ID, a.ID) }) // An ID starts with its time.
	return turns
}

// ErrNotKept is the error for a turn that is not there, or that its reader may not know of.
var ErrNotKept = problem.NotFound("that turn was not captured, or is no longer kept")

// Find returns the summary of a request's turn.
func (s *Store) Find(id string, now time.Time) (Summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary, found := s.turns[strings.ToLower(strings.TrimSpace(id))]
	if !found || !summary.Expires.After(now) {
		return Summary{}, ErrNotKept
	}
	return summary, nil
}

// Read decrypts a turn that Find or List has returned.
func (s *Store) Read(summary Summary) (turn Turn, err error) {
	content, err := os.ReadFile(filepath.Join(s.dir, summary.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return turn, ErrNotKept
	}
	if err != nil {
		return turn, err
	}
	line, sealed, _ := bytes.Cut(content, []byte("\n"))
	packed, err := s.vault.Unseal(sealed, string(line))
	if err != nil || packed == "" {
		return turn, problem.Conflict("", "that turn cannot be decrypted: its file is damaged, or the key file was lost or replaced")
	}
	unpacker, err := gzip.NewReader(strings.NewReader(packed))
	if err != nil {
		return turn, fmt.Errorf("unpack a captured turn: %w", err)
	}
	err = json.NewDecoder(unpacker).Decode(&turn)
	turn.Summary = summary
	return turn, err
}

// Delete removes the turns that match, and returns how many it removed.
func (s *Store) Delete(matches func(Summary) bool) (deleted int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, summary := range s.turns {
		if !matches(summary) {
			continue
		}
		if err := s.removeLocked(id); err != nil {
			return deleted, err
		}
		deleted++
	}
	return deleted, nil
}

func (s *Store) removeLocked(name string) error {
	if err := os.Remove(filepath.Join(s.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	delete(s.turns, name)
	return nil
}

// readSummary reads the first line of a turn's file.
func readSummary(path string) (summary Summary, err error) {
	file, err := os.Open(path)
	if err != nil {
		return summary, err
	}
	defer file.Close()
	line, err := bufio.NewReader(file).ReadSlice('\n')
	if err != nil {
		return summary, err
	}
	return summary, json.Unmarshal(line, &summary)
}

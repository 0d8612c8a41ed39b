package capture

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/gateway/budget"
	"launchpad/internal/provider"
	"launchpad/internal/store/storetest"
)

func open(t *testing.T, stateDir string) *Store {
	db := storetest.New(t)
	vault, err := provider.Open(db, stateDir)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(db, stateDir, vault, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func turnOf(client string, n int, keep time.Duration) Turn {
	return Turn{Summary: Summary{ID: fmt.Sprintf("%024d", n), Client: client, Expires: time.Now().Add(keep)}, Request: Body{Text: "a prompt"}}
}

func files(s *Store) int {
	entries, _ := os.ReadDir(s.dir)
	return len(entries)
}

func TestAFloodPushesOutOnlyItsOwnOldestTurns(t *testing.T) {
	for _, limit := range []bounds{{bytes: 1 << 30, turns: 5}, {bytes: 2500, turns: 100}} {
		s := open(t, t.TempDir())
		s.bounds = limit
		s.Save(turnOf("quiet", 0, time.Hour))
		for n := range 12 {
			s.Save(turnOf("loud", 1+n, time.Hour))
		}
		kept := s.List(time.Now())
		if len(kept) > 8 || files(s) != len(kept) || kept[0].ID != turnOf("", 12, 0).ID || kept[len(kept)-1].Client != "quiet" {
			t.Errorf("%+v kept %d files: %+v", limit, files(s), kept)
		}
	}
}

func TestASweepDeletesWhatHasExpiredWhoeverWroteIt(t *testing.T) {
	dir := t.TempDir()
	s, earlier := open(t, dir), open(t, dir)
	earlier.Save(turnOf("ci", 1, -time.Second))
	earlier.Save(turnOf("ci", 2, time.Hour))
	draft := filepath.Join(s.dir, ".draft")
	if err := os.WriteFile(draft, nil, 0o600); err != nil || os.Chtimes(draft, time.Time{}, time.Now().Add(-time.Hour)) != nil {
		t.Fatal(err)
	}
	s.sweep()
	kept := s.List(time.Now())
	if len(kept) != 1 || files(s) != 1 {
		t.Fatalf("%d files: %+v", files(s), kept)
	}
	if turn, err := s.Read(kept[0]); err != nil || turn.Request.Text != "a prompt" {
		t.Errorf("%+v, %v", turn, err)
	}
}

func TestATurnWhoseOwnerWasEditedDoesNotOpen(t *testing.T) {
	s := open(t, t.TempDir())
	turn := turnOf("ann", 1, time.Hour)
	s.Save(turn)
	path := filepath.Join(s.dir, turn.ID)
	content, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte(strings.Replace(string(content), "ann", "bob", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Read(turn.Summary); !problem.Is(err, problem.KindConflict) {
		t.Errorf("the error is %v", err)
	}
}

func TestATurnThatCannotBeSavedIsReported(t *testing.T) {
	s := open(t, t.TempDir())
	if err := os.WriteFile(s.dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s.Save(turnOf("ci", 1, time.Hour))
	if s.LastLoss() == nil || len(s.List(time.Now())) > 0 {
		t.Error("the loss is not reported")
	}
}

func TestWhatDoesNotFitIsCutAndTheClientStillGetsAllOfIt(t *testing.T) {
	long := make([]byte, MaxBodyBytes+1)
	for memory, kept := range map[int64]int{1 << 30: MaxBodyBytes, 1 << 20: 0} {
		recording := Record(nil, []byte("{}"), budget.New(memory).Reserve("ci"))
		client := httptest.NewRecorder()
		_, _ = recording.Answering(client).Write(long)
		turn := recording.Turn(Summary{})
		if client.Body.Len() != len(long) || len(turn.Answer.Text) != kept || !turn.Answer.Cut || turn.Request.Cut {
			t.Errorf("with %d bytes of memory, the client got %d bytes and the turn %d", memory, client.Body.Len(), len(turn.Answer.Text))
		}
	}
}

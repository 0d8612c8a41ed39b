package incident

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/internal/store/storetest"
)

var (
	quiet = slog.New(slog.DiscardHandler)
	start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func down(seconds int, wasServing bool, cause string) engine.Fault {
	return engine.Fault{Time: at(seconds), Model: "m", Replica: "m#1", WasServing: wasServing, Cause: errors.New(cause)}
}

func in(state engine.State) []engine.Status {
	return []engine.Status{{Replicas: []engine.ReplicaStatus{{Name: "m#1", State: state}}}}
}

func wantHistory(t *testing.T, h *History, want string) {
	t.Helper()
	var got string
	for _, one := range h.List(Query{Limit: 10}) {
		got += fmt.Sprintf("%s (%s); ", one.Sentence(), one.Length())
	}
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnOutageIsOneIncidentAcrossRetriesAndARestart(t *testing.T) {
	db := storetest.New(t)
	h := Open(db, quiet)
	h.RecordFault(down(1, true, "killed"))
	h.recordRecoveries(in(engine.StateReady), at(0))
	h.RecordFault(down(2, false, "out of memory"))
	h.recordRecoveries(in(engine.StateLoading), at(3))
	if err := h.flush(); err != nil {
		t.Fatal(err)
	}

	h = Open(db, quiet)
	wantHistory(t, h, "m#1 went down: killed (ongoing); ")
	h.recordRecoveries(in(engine.StateReady), at(13))
	h.RecordFault(down(20, true, "hung"))
	h.RecordFault(down(22, true, "killed again"))
	h.recordRecoveries(nil, at(25))
	wantHistory(t, h, "m#1 went down: killed again (3s); m#1 went down: hung (2s); m#1 went down: killed (12s); ")
}

func TestAConcernLastsWhileItIsFound(t *testing.T) {
	h := Open(storetest.New(t), quiet)
	full := []Incident{{Kind: Concern, Check: "disk", Subject: "The disk", Text: "is full"}}
	for i, concerns := range [][]Incident{full, full, nil, full} {
		h.RecordConcerns(concerns, at(30*i))
	}
	wantHistory(t, h, "The disk is full (ongoing); The disk is full (1m0s); ")
}

func TestOnlyTheNewestAreKept(t *testing.T) {
	db := storetest.New(t)
	h := Open(db, quiet)
	for i := range kept + 10 {
		h.RecordFault(engine.Fault{Time: at(i), Model: "m", Cause: errors.New("no")})
		if i%kept == 9 {
			if err := h.flush(); err != nil {
				t.Fatal(err)
			}
		}
	}
	if all := Open(db, quiet).List(Query{Limit: 2 * kept}); len(all) != kept || all[0].ID != kept+10 {
		t.Errorf("%d are kept, up to %d", len(all), all[0].ID)
	}
}

package main

import (
	"strings"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/internal/admin"
	"launchpad/internal/ops/health"
	"launchpad/meter"
)

func TestAReplicaThatIsDownSaysWhenItIsTriedAgain(t *testing.T) {
	for want, nextTry := range map[string]time.Time{
		"no GPU":                         {},
		"no GPU (next try in 5 minutes)": time.Now().Add(5 * time.Minute),
		"no GPU (trying again now)":      time.Now().Add(-time.Second),
	} {
		if got := replicaNote(engine.ReplicaStatus{Cause: "no GPU", NextTry: nextTry}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheStatusShowsDamageAndItsFixBesideTheRest(t *testing.T) {
	var out strings.Builder
	printSummary(&out, admin.Summary{
		Concerns:   []health.Concern{{Severity: health.Critical, Subject: "The store", Text: "is damaged.", Fix: "restore a backup"}},
		Today:      &meter.Totals{Requests: 2},
		UsageError: "the file is damaged",
	})
	for _, want := range []string{"! The store is damaged.", "Fix: restore a backup", "2 requests", "This month:\tcannot be read: the file is damaged", "Last backup"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in %s", want, &out)
		}
	}
}

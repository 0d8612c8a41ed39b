package upstream

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func sameSettings() string { return "settings" }

// answering is a sink whose first output came at a given time.
type answering time.Time

func (answering) Receive(io.Reader, bool) error { return nil }
func (a answering) FirstOutput() time.Time      { return time.Time(a) }

// crash has the engine crash under a request that was sent a moment ago, and reports whether the request is now refused.
func crash(q *quarantine, fingerprint uint64, trial *probation) bool {
	time.Sleep(time.Millisecond)
	return q.noteCrash(fingerprint, sameSettings(), time.Now(), trial) != nil
}

func TestARequestIsRefusedAfterTwoCrashesUntilTheModelChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuarantine()
		if crash(q, 1, nil) || !crash(q, 1, nil) {
			t.Fatal("the second crash, and only that, must refuse the request")
		}
		if _, refusal := q.check(1, sameSettings); refusal == nil || refusal.Retryable() {
			t.Errorf("sent again, it gets %v", refusal)
		}
		if _, refusal := q.check(1, func() string { return "a newer engine" }); refusal != nil {
			t.Errorf("with other settings it gets %v", refusal)
		}
		if suspect, _ := q.check(2, sameSettings); suspect {
			t.Error("another request is a suspect")
		}
	})
}

func TestCopiesOfARequestThatSawOneCrashCountItOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, sent := newQuarantine(), time.Now()
		for range 3 {
			time.Sleep(time.Millisecond)
			if refusal := q.noteCrash(1, sameSettings(), sent, nil); refusal != nil {
				t.Fatal(refusal)
			}
		}
	})
}

func TestASuspectThatPassedItsProbationIsNotBlamedForTheNext(t *testing.T) {
	const innocent, guilty = 1, 2
	for _, guiltyHearsFirst := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			q := newQuarantine()
			crash(q, innocent, nil)
			crash(q, guilty, nil)
			began := time.Now()
			first := q.beginProbation(t.Context(), "coder", answering(began))
			second := q.beginProbation(t.Context(), "coder", answering{})
			if waited := time.Since(began); waited != probationOutput {
				t.Errorf("the second suspect waited %s", waited)
			}

			blameGuilty := func() {
				if !crash(q, guilty, second) {
					t.Error("the guilty request may be sent again")
				}
				second.end()
			}
			if guiltyHearsFirst {
				blameGuilty()
			}
			if crash(q, innocent, first) {
				t.Error("the innocent request is refused")
			}
			if !guiltyHearsFirst {
				blameGuilty()
			}
			time.Sleep(probationOutput) // The probation's watcher returns.
		})
	}
}

func TestARequestThatCrashedTwoModelsIsSentToNeitherAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuarantine()
		models := []string{"the first choice", "its fallback"}
		for _, revision := range models {
			time.Sleep(time.Millisecond)
			_ = q.noteCrash(1, revision, time.Now(), nil)
		}
		for _, revision := range models {
			if _, refusal := q.check(1, func() string { return revision }); refusal == nil {
				t.Errorf("it may be sent to %s", revision)
			}
		}
	})
}

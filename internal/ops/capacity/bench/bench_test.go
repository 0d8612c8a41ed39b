package bench

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
	"launchpad/internal/ops/capacity/workload"
	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
)

// fakeEngine has some slots, and takes the same time over every turn.
type fakeEngine struct {
	subject  Subject
	slots    chan struct{}
	turnTime time.Duration
	failure  error

	inUse          atomic.Bool
	sending, turns atomic.Int64
}

func newFakeEngine(slots int, turnTime time.Duration) *fakeEngine {
	return &fakeEngine{subject: Subject{ContextTokens: 4096}, slots: make(chan struct{}, slots), turnTime: turnTime}
}

// countTokens is a tokenizer with three bytes to a token, and a template of six tokens to a message.
func countTokens(messages []Message) (tokens int64) {
	for _, message := range messages {
		tokens += 6 + int64(len(message.Content))/3
	}
	return tokens
}

func (e *fakeEngine) Load(context.Context) (Subject, error) { return e.subject, nil }

func (e *fakeEngine) InUse() bool { return e.inUse.Load() }

func (e *fakeEngine) Send(ctx context.Context, turn Request, started func()) (Usage, error) {
	e.sending.Add(1)
	defer e.sending.Add(-1)
	e.turns.Add(1)
	usage := Usage{Prompt: countTokens(turn.Messages), Output: int64(turn.Output), Answering: e.turnTime}
	if usage.Prompt+usage.Output > e.subject.ContextTokens {
		return Usage{}, errors.New("the prompt is too long")
	}
	select {
	case e.slots <- struct{}{}:
		defer func() { <-e.slots }()
	case <-ctx.Done():
		return Usage{}, ctx.Err()
	}
	started()
	select {
	case <-time.After(e.turnTime):
		return usage, e.failure
	case <-ctx.Done():
		return Usage{}, ctx.Err()
	}
}

func runnerOf(db *store.DB, engine Engine) *Runner {
	return NewRunner(db, slog.New(slog.DiscardHandler), func(string) (Engine, error) { return engine, nil })
}

func noRecord(Run) error { return nil }

func start(t *testing.T, runner *Runner, options Options) Run {
	t.Helper()
	run, err := runner.Start("coder", "ada", options, noRecord)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func finish(runner *Runner) Run {
	<-runner.latest.ended
	return runner.latest.current()
}

func TestItFindsTheMostDevelopersWhoseTurnsStartInTime(t *testing.T) {
	db := storetest.New(t)
	// Agents that pause for a second keep every slot busy. With 4 slots and turns of
	// 3 s, the last of 16 waits for three turns less its pause, and the last of 17 for four.
	synctest.Test(t, func(t *testing.T) {
		runner := runnerOf(db, newFakeEngine(4, 3*time.Second))
		start(t, runner, Options{Pause: spec.Duration(time.Second)})
		run := finish(runner)
		if run.State != Done || run.Cause != "" || run.Carried == nil || *run.Carried < 16 || *run.Carried > 18 {
			t.Fatalf("got %s (%s): %s %v", run.State, run.Cause, run.Result, run.Rounds)
		}
		for _, round := range run.Rounds {
			if busy := round.Developers >= 8 && round.Carried; busy && (round.TurnsPerMinute < 72 || round.TurnsPerMinute > 80) {
				t.Errorf("%d developers had %.1f turns a minute, and the engine makes 80", round.Developers, round.TurnsPerMinute)
			}
		}
	})
}

func TestPausesCountThoughIdleTimeIsSkipped(t *testing.T) {
	db := storetest.New(t)
	synctest.Test(t, func(t *testing.T) {
		runner := runnerOf(db, newFakeEngine(8, time.Second))
		start(t, runner, Options{Developers: 2})
		run := finish(runner)
		// People at work pause for about 50 s, so two of them send some 2.4 turns a minute.
		if rate := run.Rounds[0].TurnsPerMinute; rate < 1.5 || rate > 4 {
			t.Errorf("two developers sent %.1f turns a minute", rate)
		}
		if took := run.Ended.Sub(run.Began); took > 2*time.Minute {
			t.Errorf("100 turns of a second took %s", took)
		}
		if run.Result != "coder carries at least 2 developers." || len(run.Rounds) != 1 {
			t.Errorf("got %q after %v", run.Result, run.Rounds)
		}
	})
}

func TestItGivesWayToClientsAndThenGoesOn(t *testing.T) {
	db := storetest.New(t)
	synctest.Test(t, func(t *testing.T) {
		engine := newFakeEngine(4, time.Second)
		runner := runnerOf(db, engine)
		start(t, runner, Options{Developers: 8, Pause: spec.Duration(time.Second)})
		time.Sleep(10 * time.Second)
		engine.inUse.Store(true)
		time.Sleep(2 * watchEvery)
		sent := engine.turns.Load()
		if left := engine.sending.Load(); left != 0 {
			t.Errorf("%d turns stayed at the engine", left)
		}
		time.Sleep(time.Minute)
		if stage := runner.latest.current().Progress.Stage; stage != StageGivingWay || engine.turns.Load() != sent {
			t.Errorf("beside a client it is %s, and sent %d turns", stage, engine.turns.Load()-sent)
		}
		engine.inUse.Store(false)
		if run := finish(runner); run.Interruptions != 1 || len(run.Rounds) != 1 || run.Rounds[0].Turns != usualTurns {
			t.Errorf("got %+v", run)
		}
	})
}

func TestEveryEndIsToldAsItWas(t *testing.T) {
	db := storetest.New(t)
	for name, c := range map[string]struct {
		prepare func(*fakeEngine)
		stop    func(*Runner, Run)
		state   State
		cause   string
	}{
		"out of time":  {prepare: func(e *fakeEngine) { e.inUse.Store(true) }, state: Done, cause: "time limit"},
		"engine fails": {prepare: func(e *fakeEngine) { e.failure = errors.New("it crashed") }, state: Failed, cause: "it crashed"},
		"small window": {prepare: func(e *fakeEngine) { e.subject.ContextTokens = 512 }, state: Failed, cause: "needs 2,048"},
		"cancelled":    {stop: func(r *Runner, run Run) { _, _ = r.Cancel(run.ID, noRecord) }, state: Cancelled, cause: "cancelled"},
		"shut down":    {stop: func(r *Runner, _ Run) { r.Close() }, state: Cancelled, cause: "daemon stopped"},
	} {
		synctest.Test(t, func(t *testing.T) {
			engine := newFakeEngine(1, time.Second)
			if c.prepare != nil {
				c.prepare(engine)
			}
			runner := runnerOf(db, engine)
			run := start(t, runner, Options{TimeLimit: spec.Duration(time.Minute)})
			if c.stop != nil {
				time.Sleep(10 * time.Second)
				c.stop(runner, run)
			}
			finish(runner)
			// A new runner has only what was stored.
			run, err := runnerOf(db, engine).Run(run.ID)
			if err != nil || run.State != c.state || !strings.Contains(run.Cause, c.cause) || run.Carried != nil || engine.sending.Load() != 0 {
				t.Errorf("%s: got %+v, %v", name, run, err)
			}
		})
	}
}

func TestItRefusesBadOptionsAndASecondBenchmark(t *testing.T) {
	db := storetest.New(t)
	synctest.Test(t, func(t *testing.T) {
		runner := runnerOf(db, newFakeEngine(1, time.Second))
		defer runner.Close()
		for _, bad := range []Options{{Developers: -1}, {Developers: MaxDevelopers + 1}, {Pause: -1}, {TimeLimit: -1}, {TimeLimit: spec.Duration(5 * time.Hour)}} {
			if _, err := runner.Start("coder", "ada", bad, noRecord); !problem.Is(err, problem.KindInvalid) {
				t.Errorf("%+v: got %v", bad, err)
			}
		}
		start(t, runner, Options{})
		if _, err := runner.Start("other", "bob", Options{}, noRecord); !problem.Is(err, problem.KindConflict) {
			t.Errorf("a second benchmark got %v", err)
		}
	})
}

func TestPromptsHaveTheirLengthAndExtendTheirParent(t *testing.T) {
	engine := newFakeEngine(1, 0)
	engine.subject.ContextTokens = 32_000
	w, err := calibrate(t.Context(), engine, "salt-00", 32_000)
	if err != nil {
		t.Fatal(err)
	}
	s := &script{generator: workload.Generator{Window: 32_000}, writer: w, longestPause: time.Minute, salt: "salt"}
	d := s.newDeveloper(0)
	for range 300 {
		turn, request := d.conversation[d.next], d.request(d.next)
		if got := float64(countTokens(request.Messages)); got < 0.97*float64(turn.Prompt) || got > 1.03*float64(turn.Prompt) {
			t.Fatalf("a prompt of %d tokens was written with %.0f", turn.Prompt, got)
		}
		if turn.Parent >= 0 {
			shared := d.request(turn.Parent).Messages
			if turn.Reused < d.conversation[turn.Parent].Prompt {
				shared = shared[:1]
			}
			if !slices.Equal(request.Messages[:len(shared)], shared) {
				t.Fatalf("%+v does not open as its parent does", turn)
			}
		}
		d.advance()
	}
}

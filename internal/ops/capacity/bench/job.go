package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"launchpad/internal/base/words"
	"launchpad/internal/ops/capacity/workload"
)

// usualRounds is about how many rounds a search takes. Each gets that share of the time limit.
const usualRounds = 7

// job carries out one benchmark.
type job struct {
	engine Engine
	cancel context.CancelCauseFunc
	// ended is closed once the run has its last state.
	ended chan struct{}

	script     *script
	developers []*developer

	// mu guards run, which the API reads meanwhile.
	mu  sync.Mutex
	run Run
}

func (j *job) current() Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.run
}

func (j *job) update(change func(*Run)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.run)
}

func (j *job) report(progress Progress) { j.update(func(run *Run) { run.Progress = &progress }) }

// measure plays rounds until the search is over.
func (j *job) measure(ctx context.Context) error {
	if err := j.load(ctx); err != nil {
		return err
	}
	if err := j.betweenClients(ctx, j.writeScript); err != nil {
		return err
	}
	for nextDevelopers(j.current()) > 0 {
		if err := j.betweenClients(ctx, j.playNextRound); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) load(ctx context.Context) error {
	subject, err := j.engine.Load(ctx)
	if err != nil {
		return err
	}
	if subject.ContextTokens == 0 {
		return errors.New("the engine does not tell its window; set the model's context_tokens")
	}
	if subject.ContextTokens < minWindow {
		return fmt.Errorf("the model's window is %s, and a benchmark needs %s", words.Plural(subject.ContextTokens, "token"), words.Count(minWindow))
	}
	j.update(func(run *Run) { run.Subject = subject })
	return nil
}

func (j *job) writeScript(ctx context.Context) error {
	run := j.current()
	// Texts only come near the lengths that they are meant to have, so a tenth of the window is left free.
	window := int(run.Subject.ContextTokens) * 9 / 10
	s := &script{
		generator:    workload.Generator{Seed: run.Options.Seed, Window: window},
		longestPause: time.Duration(run.Options.Pause),
		salt:         rand.Text()[:8],
	}
	j.update(func(run *Run) { run.Scale = s.generator.Scale() })
	var err error
	s.writer, err = calibrate(ctx, j.engine, s.salt, window)
	j.script = s
	return err
}

func (j *job) playNextRound(ctx context.Context) error {
	run := j.current()
	count := nextDevelopers(run)
	for len(j.developers) < count {
		j.developers = append(j.developers, j.script.newDeveloper(len(j.developers)))
	}
	j.report(Progress{Stage: StageWarming, Developers: count, Total: count})
	err := warm(ctx, j.engine, j.developers[:count], func(done int) {
		j.report(Progress{Stage: StageWarming, Developers: count, Done: done, Total: count})
	})
	if err != nil {
		return err
	}
	round, err := playRound(ctx, j.engine, j.developers[:count], roundLimit(ctx, run.Options), func(done, total int) {
		j.report(Progress{Stage: StageMeasuring, Developers: count, Done: done, Total: total})
	})
	if err != nil {
		return err
	}
	if err := j.checkUnchanged(ctx, run.Subject); err != nil {
		return err
	}
	j.update(func(run *Run) { run.Rounds = append(run.Rounds, round) })
	return nil
}

// roundLimit is how long a round may measure for. A benchmark of one round has most of the time that is left.
func roundLimit(ctx context.Context, options Options) time.Duration {
	deadline, _ := ctx.Deadline()
	mostOfWhatIsLeft := time.Until(deadline) * 9 / 10
	if options.Developers > 0 {
		return mostOfWhatIsLeft
	}
	return min(time.Duration(options.TimeLimit)/usualRounds, mostOfWhatIsLeft)
}

// checkUnchanged keeps the rounds of two setups out of one result.
func (j *job) checkUnchanged(ctx context.Context, before Subject) error {
	now, err := j.engine.Load(ctx)
	if err != nil {
		return err
	}
	// An engine's caches are read some time after it has loaded.
	now.CacheTokens = before.CacheTokens
	now.HasHostCache = before.HasHostCache
	if !reflect.DeepEqual(now, before) {
		return errors.New("the model's settings or replicas changed while it ran")
	}
	return nil
}

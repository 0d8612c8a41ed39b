package bench

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/meter"
)

// runTable has the benchmarks that have ended, by id.
const runTable store.Table[Run] = "benchmarks"

// runsKept bounds runTable. The oldest go first.
const runsKept = 50

var (
	errTimeLimit = errors.New("the time limit was reached")
	errCancelled = errors.New("an administrator cancelled it")
	errStopping  = errors.New("the daemon stopped")
)

// Runner runs one benchmark at a time, and keeps the results.
type Runner struct {
	db  *store.DB
	log *slog.Logger
	// engineOf returns a hosted model, or a problem.
	engineOf func(model string) (Engine, error)

	mu sync.Mutex
	// latest is the job that runs or ran last, if any.
	latest *job
	closed bool
}

// NewRunner returns a runner of benchmarks on the models that engineOf finds.
func NewRunner(db *store.DB, log *slog.Logger, engineOf func(model string) (Engine, error)) *Runner {
	return &Runner{db: db, log: log, engineOf: engineOf}
}

// Start begins a benchmark, unless one runs. It calls record once nothing else can refuse it.
func (r *Runner) Start(model, by string, options Options, record func(Run) error) (Run, error) {
	options, err := options.complete()
	if err != nil {
		return Run{}, err
	}
	engine, err := r.engineOf(model)
	if err != nil {
		return Run{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return Run{}, problem.Conflict("", "the daemon is stopping")
	}
	if running := r.runningLocked(); running != nil {
		other := running.current()
		return Run{}, problem.Conflict("", "%s is already running a benchmark of %s; wait for it, or cancel it", other.By, other.Model)
	}
	now := time.Now()
	run := Run{
		ID: meter.NewID(now).String(), Model: model, By: by, Options: options, Began: now,
		State: Running, Progress: &Progress{Stage: StageLoading}, Rounds: []Round{}, Method: Method,
	}
	if err := record(run); err != nil {
		return Run{}, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	r.latest = &job{engine: engine, run: run, cancel: cancel, ended: make(chan struct{})}
	go r.carryOut(ctx, r.latest)
	return run, nil
}

func (r *Runner) runningLocked() *job {
	if r.latest != nil && r.latest.current().State == Running {
		return r.latest
	}
	return nil
}

func (r *Runner) carryOut(ctx context.Context, j *job) {
	defer close(j.ended)
	ctx, stop := context.WithTimeoutCause(ctx, time.Duration(j.current().Options.TimeLimit), errTimeLimit)
	defer stop()
	err := j.measure(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}

	run := j.current()
	run.Ended = time.Now()
	run.Progress = nil
	run.State = finalState(err)
	if err != nil {
		run.Cause = err.Error()
	}
	run.conclude()
	if err := r.save(run); err != nil {
		r.log.Warn("a benchmark's result could not be saved", "model", run.Model, "error", err)
	}
	j.update(func(shown *Run) { *shown = run })
	j.script = nil
	j.developers = nil
}

func finalState(err error) State {
	switch {
	case err == nil, errors.Is(err, errTimeLimit):
		return Done
	case errors.Is(err, errCancelled), errors.Is(err, errStopping):
		return Cancelled
	}
	return Failed
}

func (r *Runner) save(run Run) error {
	return store.Update(r.db, func(tx *store.Tx) error {
		runs, err := runTable.All(tx)
		if err != nil {
			return err
		}
		for _, old := range newestFirst(runs)[min(len(runs), runsKept-1):] {
			if err := runTable.Delete(tx, old.ID); err != nil {
				return err
			}
		}
		return runTable.Put(tx, run.ID, run)
	})
}

func newestFirst(runs map[string]Run) []Run {
	sorted := slices.AppendSeq([]Run{}, maps.Values(runs))
	slices.SortFunc(sorted, func(a, b Run) int { return b.Began.Compare(a.Began) })
	return sorted
}

// Runs lists the benchmarks, the newest first.
func (r *Runner) Runs() ([]Run, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	runs, err := runTable.Load(r.db)
	if err != nil {
		return nil, fmt.Errorf("read the benchmarks: %w", err)
	}
	if r.latest != nil {
		run := r.latest.current()
		runs[run.ID] = run
	}
	return newestFirst(runs), nil
}

// Run returns one benchmark.
func (r *Runner) Run(id string) (Run, error) {
	runs, err := r.Runs()
	if err != nil {
		return Run{}, err
	}
	if i := slices.IndexFunc(runs, func(run Run) bool { return run.ID == id }); i >= 0 {
		return runs[i], nil
	}
	return Run{}, problem.NotFound("there is no benchmark %.60q", id)
}

// Cancel stops a benchmark, and returns it once its turns have left the engine. It calls record first.
func (r *Runner) Cancel(id string, record func(Run) error) (Run, error) {
	r.mu.Lock()
	j := r.runningLocked()
	r.mu.Unlock()
	if j == nil || j.current().ID != id {
		return r.Run(id)
	}
	// A full disk must not keep a benchmark running, so it stops even if that cannot be recorded.
	err := record(j.current())
	j.cancel(errCancelled)
	<-j.ended
	return j.current(), err
}

// Close stops the running benchmark, and refuses new ones.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	j := r.latest
	r.mu.Unlock()
	if j != nil {
		j.cancel(errStopping)
		<-j.ended
	}
}

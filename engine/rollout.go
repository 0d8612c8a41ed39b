package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

var errCalledOff = errors.New("it was called off")

// A rollout takes a model to a new Spec, or leaves it with its old one. A
// model's rollouts run one at a time, and a newer one cancels the older.
type rollout struct {
	model *Model
	spec  Spec
	// commit is nil for a change that came through Apply.
	commit func(context.Context) error
	cancel context.CancelFunc
	done   chan struct{}

	mu sync.Mutex
	// progress reaches an end only with model.mu held too, together with the change to the model.
	progress   Deployment
	candidates []*replica
}

func (m *Model) isRollingOutLocked() bool { return m.rollout != nil && !m.rollout.hasEnded() }

func (m *Model) startRolloutLocked(s Spec, commit func(context.Context) error) {
	ctx, cancel := context.WithCancel(m.fleet.ctx)
	ro := &rollout{
		model: m, spec: s, commit: commit, cancel: cancel, done: make(chan struct{}),
		progress: Deployment{Stage: StageStarting, Began: time.Now()},
	}
	earlier := m.rollout
	if earlier != nil {
		earlier.cancel()
	}
	m.rollout = ro
	m.logs.dropRejected()
	m.wakeLocked()
	m.fleet.goroutines.Go(func() {
		defer close(ro.done)
		defer cancel()
		if earlier != nil {
			<-earlier.done
		}
		m.finishRollout(ctx, ro, ro.prepare(ctx))
		ro.restoreDisplaced()
	})
}

// prepare does all but the switch of traffic.
func (ro *rollout) prepare(ctx context.Context) error {
	if err := ro.fetchWeights(ctx); err != nil {
		return err
	}
	if err := ro.prepareGPUs(ctx); err != nil {
		return err
	}
	ro.enter(StageStarting)
	ro.model.startCandidates(ctx, ro)
	for _, r := range ro.currentCandidates() {
		if err := ro.test(ctx, r); err != nil {
			return err
		}
	}
	if ctx.Err() != nil || ro.commit == nil {
		return ctx.Err()
	}
	return ro.commit(ctx)
}

// fetchWeights gets the weights that the engine cannot start without. A Deploy
// also gets those that the engine could download itself, so that it can show
// the progress and check the fit.
func (ro *rollout) fetchWeights(ctx context.Context) error {
	d := driver.Named(ro.spec.Engine)
	if d.Package == nil {
		return nil
	}
	stateDir := ro.model.fleet.opts.StateDir
	source := driver.Weights(stateDir, ro.spec)
	_, isLocal := source.Local()
	_, canStart := d.WeightsArgument(stateDir, ro.spec)
	if isLocal || canStart && ro.commit == nil {
		return nil
	}
	ro.enter(StagePulling)
	source.Progress = func(done, total int64) {
		ro.update(func(d *Deployment) { d.Pull = &Pull{DoneBytes: done, TotalBytes: total} })
	}
	_, err := source.Fetch(ctx)
	return err
}

// prepareGPUs checks the fit, and stops the engines that are in the way.
func (ro *rollout) prepareGPUs(ctx context.Context) error {
	m := ro.model
	footprint := driver.Named(ro.spec.Engine).Footprint(m.fleet.opts.StateDir, ro.spec)
	var plan FitPreview
	if ro.commit != nil {
		plan = m.planDeployment(ctx, ro.spec, footprint)
	} else {
		plan = m.plan(ctx, ro.spec, footprint)
	}
	if !plan.Fits {
		return failure.Errorf(failure.DoesNotFit, "%s", plan.Cause)
	}
	ro.update(func(d *Deployment) { d.Strategy = plan.Strategy })
	ro.displace(plan.Displaces)
	if plan.Strategy == StrategySwap {
		m.retireForSwap(ctx, ro.spec)
	}
	startsProcess := slices.ContainsFunc(plan.Engines, func(e PlannedEngine) bool { return e.Command != "" })
	if !startsProcess {
		return ctx.Err()
	}
	for _, r := range m.fleet.draining.list() {
		ro.enter(StageDraining)
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// retireForSwap stops the engines that s has no use for, unless the rollout has been called off.
func (m *Model) retireForSwap(ctx context.Context, s Spec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() == nil {
		diff := m.diffLocked(s)
		m.switchLocked(diff.kept, diff.unwanted)
	}
}

// startCandidates starts the engines that a rollout's Spec lacks, unless it has been called off.
func (m *Model) startCandidates(ctx context.Context, ro *rollout) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	candidates := m.newReplicas(ro.spec, m.diffLocked(ro.spec))
	for _, r := range candidates {
		r.startAsCandidate()
	}
	ro.setCandidates(candidates)
}

// test waits for a candidate to load, and smoke-tests it.
func (ro *rollout) test(ctx context.Context, r *replica) error {
	l, err := ro.model.leaseCandidate(ctx, r)
	if err != nil {
		return err
	}
	defer l.Release(false)
	ro.enter(StageTesting)
	test := smokeTest{lease: l, full: ro.commit != nil, onCheck: func(check SmokeCheck) {
		ro.update(func(d *Deployment) { d.Smoke = append(slices.Clip(d.Smoke), check) })
	}}
	return test.run(ctx)
}

func (m *Model) leaseCandidate(ctx context.Context, r *replica) (*Lease, error) {
	var l *Lease
	err := m.await(ctx, func() (bool, error) {
		l = m.leaseLocked(r)
		if l != nil {
			return true, nil
		}
		return false, r.failedWith()
	})
	return l, err
}

// finishRollout switches to the candidates. After an error it drops them, and restores what a swap stopped.
func (m *Model) finishRollout(ctx context.Context, ro *rollout, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.wakeLocked()
	log := m.fleet.opts.Log.With("model", m.name)
	candidates := ro.currentCandidates()
	ro.setCandidates(nil)

	// What was committed must come to serve, even if a newer rollout waits.
	committed := err == nil && ro.commit != nil
	if m.removed || ctx.Err() != nil && !committed {
		m.fleet.draining.retire(candidates)
		ro.fail(StageFailed, errCalledOff)
		return
	}
	if err == nil {
		diff := m.diffLocked(ro.spec)
		m.spec = ro.spec
		m.deployed = true
		m.switchLocked(append(diff.kept, candidates...), diff.unwanted)
		ro.enter(StageDone)
		log.Info("model deployed", "strategy", ro.status().Strategy)
		return
	}

	m.fleet.draining.retire(candidates)
	outcome := StageFailed
	if diff := m.diffLocked(m.spec); m.deployed && len(diff.missing) > 0 {
		outcome = StageRolledBack
		m.startMissingLocked(diff)
	}
	if m.deployed {
		for _, r := range candidates {
			r.rejected.Store(true)
		}
		m.fleet.opts.OnFault(Fault{Time: time.Now(), Model: m.name, Cause: err})
	}
	ro.fail(outcome, err)
	log.Error("model was not deployed", "outcome", outcome, "cause", err)
}

// update calls change with ro.mu held.
func (ro *rollout) update(change func(*Deployment)) {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	change(&ro.progress)
}

func (ro *rollout) enter(stage Stage) {
	ro.update(func(d *Deployment) {
		d.Stage = stage
		d.Pull = nil
	})
}

func (ro *rollout) fail(stage Stage, cause error) {
	ro.enter(stage)
	ro.update(func(d *Deployment) {
		d.Cause = cause.Error()
		d.CauseKind = failure.KindOf(cause)
		d.CausePath = failure.PathOf(cause)
	})
}

func (ro *rollout) hasEnded() bool {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	return ro.progress.Stage.Ended()
}

func (ro *rollout) status() Deployment {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	d := ro.progress
	for _, r := range ro.candidates {
		d.Candidates = append(d.Candidates, r.status())
	}
	return d
}

func (ro *rollout) currentCandidates() []*replica {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	return ro.candidates
}

func (ro *rollout) setCandidates(candidates []*replica) {
	ro.mu.Lock()
	defer ro.mu.Unlock()
	ro.candidates = candidates
}

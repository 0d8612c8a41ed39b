package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Stage is how far a deployment has come.
type Stage string

// The stages. The last three are ends.
const (
	StagePulling  Stage = "pulling"
	StageDraining Stage = "draining" // engines that are in the way
	StageStarting Stage = "starting"
	StageTesting  Stage = "testing"
	StageDone     Stage = "done"
	StageFailed   Stage = "failed" // whatever served before still does
	// StageRolledBack is a failed swap: the earlier engines are started again.
	StageRolledBack Stage = "rolled_back"
)

// Ended reports whether nothing more will happen.
func (s Stage) Ended() bool { return s == StageDone || s == StageFailed || s == StageRolledBack }

// Deployment is a model's latest deployment or replacement.
type Deployment struct {
	Stage    Stage        `json:"stage" enum:"pulling,draining,starting,testing,done,failed,rolled_back"`
	Strategy Strategy     `json:"strategy,omitempty"`
	Began    time.Time    `json:"began"`
	Cause    string       `json:"cause,omitempty"`
	Pull     *Pull        `json:"pull,omitempty"`
	Smoke    []SmokeCheck `json:"smoke_test,omitempty"`
	// Candidates are the new engines, until they take traffic.
	Candidates []ReplicaStatus `json:"candidates,omitempty"`
}

// A rollout takes a model to a new Spec, or leaves it with its old one. A
// model's rollouts run one at a time, and a newer one cancels the older.
type rollout struct {
	model *Model
	spec  Spec
	// commit is nil for a change that came through Apply.
	commit func(context.Context) error
	cancel context.CancelFunc
	done   chan struct{}

	// Guarded by model.mu.
	status     Deployment
	candidates []*replica
}

func (m *Model) rollingLocked() bool { return m.rollout != nil && !m.rollout.status.Stage.Ended() }

func (m *Model) rollLocked(spec Spec, commit func(context.Context) error) {
	ctx, cancel := context.WithCancel(m.fleet.ctx)
	earlier := m.rollout
	ro := &rollout{model: m, spec: spec, commit: commit, cancel: cancel, done: make(chan struct{})}
	ro.status = Deployment{Stage: StageStarting, Began: time.Now()}
	if m.rollout = ro; earlier != nil {
		earlier.cancel()
	}
	m.wakeLocked()
	m.fleet.running.Go(func() {
		defer close(ro.done)
		defer cancel()
		if earlier != nil {
			<-earlier.done
		}
		ro.finish(ctx, ro.try(ctx))
	})
}

// try does all but the switch.
func (ro *rollout) try(ctx context.Context) error {
	m := ro.model
	w := Weights{StateDir: m.fleet.opts.StateDir, Spec: ro.spec, Progress: func(done, total int64) {
		ro.update(func() { ro.status.Pull = &Pull{done, total} })
	}}
	if _, here := w.Local(); !here && (w.needed() || ro.commit != nil && drivers[ro.spec.Engine].args != nil) {
		ro.enter(StagePulling)
		if _, err := w.Fetch(ctx); err != nil {
			return err
		}
	}
	if err := ro.makeRoom(ctx, w.footprint()); err != nil {
		return err
	}

	ro.enter(StageStarting)
	var candidates []*replica
	ro.update(func() {
		if ctx.Err() == nil {
			kept, _, missing := m.compareLocked(ro.spec)
			candidates = m.startLocked(ro.spec, missing, kept, nil, true)
			ro.candidates = candidates
		}
	})
	for _, r := range candidates {
		if err := ro.test(ctx, r); err != nil {
			return err
		}
	}
	if ctx.Err() != nil || ro.commit == nil {
		return ctx.Err()
	}
	return ro.commit(ctx)
}

// makeRoom checks the fit, and stops the engines that are in the way.
func (ro *rollout) makeRoom(ctx context.Context, size footprint) error {
	m := ro.model
	plan := m.plan(ctx, ro.spec, size)
	if !plan.Fits {
		return errors.New(plan.Cause)
	}
	ro.update(func() {
		if ro.status.Strategy = plan.Strategy; plan.Strategy == StrategySwap && ctx.Err() == nil {
			kept, outgoing, _ := m.compareLocked(ro.spec)
			m.replaceLocked(kept, outgoing)
		}
	})
	if !slices.ContainsFunc(plan.Engines, func(e PlannedEngine) bool { return e.Command != "" }) {
		return ctx.Err()
	}
	for _, r := range m.fleet.leavers() {
		ro.enter(StageDraining)
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// test waits for a candidate to load, and smoke-tests it.
func (ro *rollout) test(ctx context.Context, r *replica) error {
	var l *Lease
	err := ro.model.until(ctx, func() (bool, error) {
		if r.status.State == StateFailed {
			return false, errors.New(r.status.Cause)
		}
		if r.serving != nil {
			l = r.leaseLocked()
		}
		return l != nil, nil
	})
	if err != nil {
		return err
	}
	defer l.Release(false)
	ro.enter(StageTesting)
	return smokeTest(ctx, l, ro.commit != nil, func(c SmokeCheck) {
		c.Replica = r.name
		ro.update(func() { ro.status.Smoke = append(slices.Clip(ro.status.Smoke), c) })
	})
}

// finish switches to the candidates, or else drops them and restores what a swap stopped.
func (ro *rollout) finish(ctx context.Context, err error) {
	m, log := ro.model, ro.model.fleet.opts.Log.With("model", ro.model.name)
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.wakeLocked()
	candidates := ro.candidates
	ro.candidates, ro.status.Pull = nil, nil
	// What was committed must come to serve, even if a newer rollout waits.
	if err == nil && !m.removed && (ctx.Err() == nil || ro.commit != nil) {
		kept, outgoing, _ := m.compareLocked(ro.spec)
		m.spec, m.settled, ro.status.Stage = ro.spec, true, StageDone
		m.replaceLocked(append(kept, candidates...), outgoing)
		log.Info("model deployed", "strategy", ro.status.Strategy)
		return
	}
	m.fleet.dismiss(candidates)
	ro.status.Stage, ro.status.Cause = StageFailed, fmt.Sprint(err)
	if ctx.Err() != nil {
		ro.status.Cause = "it was called off"
		return
	}
	if kept, _, missing := m.compareLocked(m.spec); m.settled && len(missing) > 0 {
		ro.status.Stage = StageRolledBack
		m.replaceLocked(append(kept, m.startLocked(m.spec, missing, kept, m.fleet.leavers(), false)...), nil)
	}
	log.Error("model was not deployed", "outcome", ro.status.Stage, "cause", err)
}

func (ro *rollout) update(change func()) {
	ro.model.mu.Lock()
	defer ro.model.mu.Unlock()
	change()
}

func (ro *rollout) enter(stage Stage) {
	ro.update(func() { ro.status.Stage, ro.status.Pull = stage, nil })
}

func (ro *rollout) statusLocked() *Deployment {
	d := ro.status
	for _, r := range ro.candidates {
		d.Candidates = append(d.Candidates, r.statusLocked())
	}
	return &d
}

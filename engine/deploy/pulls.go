package deploy

import (
	"context"
	"slices"
	"sync"

	"launchpad/engine"
	"launchpad/internal/base/problem"
)

const maxPulls = 32

// PullJob is a download that was asked for ahead of a deployment.
type PullJob struct {
	Source string `json:"source"`
	Engine string `json:"engine" doc:"Decides the format."`
	State  string `json:"state" enum:"pulling,done,failed"`
	engine.Pull
	Path  string `json:"path,omitempty"`
	Cause string `json:"cause,omitempty"`
}

// The states of a PullJob.
const (
	Pulling    = "pulling"
	PullDone   = "done"
	PullFailed = "failed"
)

type pulls struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	jobs []*PullJob
}

// Pull begins to fetch weights, unless it is at that already. source may be a
// name from the catalog, and engineName may be "".
func (r *Registry) Pull(source, engineName string) (PullJob, error) {
	spec, err := r.complete(r.pulls.ctx, engine.Spec{Name: "pull", Source: source, Engine: engineName})
	if err != nil {
		return PullJob{}, err
	}
	p := &r.pulls
	p.mu.Lock()
	defer p.mu.Unlock()
	same := func(j *PullJob) bool { return j.Source == spec.Source && j.Engine == spec.Engine }
	p.jobs = slices.DeleteFunc(p.jobs, func(j *PullJob) bool { return j.State != Pulling && (same(j) || len(p.jobs) == maxPulls) })
	if i := slices.IndexFunc(p.jobs, same); i >= 0 {
		return *p.jobs[i], nil
	}
	if len(p.jobs) == maxPulls {
		return PullJob{}, problem.Conflict("", "%d pulls are running; wait for one to end", maxPulls)
	}
	job := &PullJob{Source: spec.Source, Engine: spec.Engine, State: Pulling}
	p.jobs = append(p.jobs, job)
	p.running.Go(func() { p.run(job, engine.Weights{StateDir: r.deps.StateDir, Spec: spec}) })
	return *job, nil
}

func (p *pulls) run(job *PullJob, w engine.Weights) {
	w.Progress = func(done, total int64) {
		p.mu.Lock()
		defer p.mu.Unlock()
		job.Pull = engine.Pull{DoneBytes: done, TotalBytes: total}
	}
	path, err := w.Fetch(p.ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		job.State, job.Cause = PullFailed, err.Error()
	} else {
		job.State, job.Path = PullDone, path
	}
}

// Pulls lists the recent pulls, oldest first.
func (r *Registry) Pulls() []PullJob {
	r.pulls.mu.Lock()
	defer r.pulls.mu.Unlock()
	jobs := []PullJob{}
	for _, job := range r.pulls.jobs {
		jobs = append(jobs, *job)
	}
	return jobs
}

// Close ends the pulls, which resume when they are asked for again.
func (r *Registry) Close() error {
	r.pulls.cancel()
	r.pulls.running.Wait()
	return nil
}

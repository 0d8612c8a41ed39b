package deploy

import (
	"context"
	"slices"
	"sync"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/weights"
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

// These are the states of a PullJob.
const (
	Pulling    = "pulling"
	PullDone   = "done"
	PullFailed = "failed"
)

// pulls holds the recent PullJobs. Its context ends when the Registry closes.
type pulls struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	jobs []*PullJob
}

// Pull begins to fetch weights, unless that is under way already. source may be a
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
	// A pull that has ended makes way for a new one of the same weights, and all of them do if the list is full.
	isFull := len(p.jobs) == maxPulls
	p.jobs = slices.DeleteFunc(p.jobs, func(j *PullJob) bool { return j.State != Pulling && (same(j) || isFull) })
	if i := slices.IndexFunc(p.jobs, same); i >= 0 {
		return *p.jobs[i], nil
	}
	if len(p.jobs) == maxPulls {
		return PullJob{}, problem.Conflict("", "%d pulls are running; wait for one to end", maxPulls)
	}
	job := &PullJob{Source: spec.Source, Engine: spec.Engine, State: Pulling}
	p.jobs = append(p.jobs, job)
	p.running.Go(func() { p.run(job, driver.Weights(r.deps.StateDir, spec)) })
	return *job, nil
}

func (p *pulls) run(job *PullJob, source weights.Source) {
	source.Progress = func(done, total int64) {
		p.mu.Lock()
		defer p.mu.Unlock()
		job.Pull = engine.Pull{DoneBytes: done, TotalBytes: total}
	}
	path, err := source.Fetch(p.ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		job.State = PullFailed
		job.Cause = err.Error()
		return
	}
	job.State = PullDone
	job.Path = path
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

package engine

import "time"

// A Fault is something that went wrong with a model's engines, as Options.OnFault is told of it.
type Fault struct {
	Time  time.Time
	Model string
	// Replica is the engine that is down. It is "" for a replacement that failed.
	Replica string
	// WasServing is true if the engine had been ready until now.
	WasServing bool
	Cause      error
}

// reportDown tells of a replica that is down. A candidate's failure is its rollout's to tell.
func (r *replica) reportDown(cause error, wasServing bool) {
	r.mu.Lock()
	isCandidate := r.candidate
	r.mu.Unlock()
	if !isCandidate {
		r.model.fleet.opts.OnFault(Fault{Time: time.Now(), Model: r.model.name, Replica: r.name, WasServing: wasServing, Cause: cause})
	}
}

// noteEnd closes the log of an engine that ended unasked with the cause, since a killed process prints none.
func (r *replica) noteEnd(in *instance, cause error) {
	if in.output != nil {
		in.output.add("--- " + time.Now().Format(time.RFC3339) + " " + r.name + " is down: " + in.output.redactor.Replace(cause.Error()))
	}
}

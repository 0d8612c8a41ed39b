package process

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"launchpad/engine/failure"
)

// Note returns what Start was given as Command.Note. It is nil unless the run can be adopted: its
// leader still runs, and nobody has begun to stop it. The boot, the pid and the start time identify the leader.
func (r *Run) Note() json.RawMessage {
	if r.record.Boot != r.dir.boot || r.record.Leader.PID == 0 || !r.leaderRuns() {
		return nil
	}
	return r.record.Note
}

// Began is when the run was started.
func (r *Run) Began() time.Time { return r.record.Began }

// HadLoaded reports whether the run's engine came to serve.
func (r *Run) HadLoaded() bool { return r.record.Loaded }

// leaderRuns takes the leader to run if a shortage of ours keeps it from looking.
func (r *Run) leaderRuns() bool {
	now, err := readStat(r.record.Leader.PID)
	return failure.IsShortage(err) || err == nil && !now.ended && now.Started == r.record.Leader.Started
}

// Adopt takes over a run that another daemon started. stopEnv is for its stop command, and readOutput is as in Command.
func (r *Run) Adopt(stopEnv []string, readOutput func(io.Reader)) *Process {
	r.stopEnv = stopEnv
	p := newProcess(r, r.openOutput(), readOutput)
	p.PID = r.record.Leader.PID
	alive, exited := context.WithCancel(context.Background())
	p.alive = alive
	// Only a parent can wait for a process, or learn how it ended.
	go func() {
		defer exited()
		for r.leaderRuns() {
			time.Sleep(pollInterval)
		}
	}()
	return p
}

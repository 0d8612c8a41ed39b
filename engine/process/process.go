// Package process starts an engine's program, and makes sure that none of its
// processes outlives it. An engine does outlive a daemon that is killed or that
// hands over, so that the next one can adopt it. If none comes, the keeper kills it.
//
// A Dir holds a record on disk of each Run, which is one start of an engine.
// A Process is a Run that has started. Each is used by one goroutine, except
// where a method says otherwise.
package process

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"launchpad/engine/failure"
)

// Command is what to run.
type Command struct {
	Argv []string
	Env  []string
	// Stop, if set, is run to end work that is not the program's descendant, as in a container.
	Stop []string
	// ReadOutput gets the standard output and error in a goroutine of its own, and must read them to the end.
	ReadOutput func(io.Reader)
	// Note is recorded as JSON, for a daemon that may adopt the run.
	Note any
}

// Process is an engine's program, the leader, with all its descendants, the workers.
type Process struct {
	// PID is the leader's, and also the number of its process group.
	PID int

	run   *Run
	alive context.Context
	// state is set before alive ends. It stays nil for a process that was adopted.
	state *os.ProcessState
	// endOutput has the output read to its end, after which outputRead is closed.
	endOutput  context.CancelFunc
	outputRead chan struct{}
}

// newProcess starts reading a run's output, if it has any.
func newProcess(r *Run, output *os.File, read func(io.Reader)) *Process {
	writing, endOutput := context.WithCancel(context.Background())
	p := &Process{run: r, endOutput: endOutput, outputRead: make(chan struct{})}
	go func() {
		defer close(p.outputRead)
		if output != nil {
			follow(output, writing.Done(), read)
		}
	}()
	return p
}

// Start runs the command as the leader of a new process group. If it fails, the run is cleaned up.
func (r *Run) Start(c Command) (*Process, error) {
	r.record.Stop = c.Stop
	r.record.Began = time.Now()
	r.stopEnv = c.Env
	var p *Process
	err := r.dir.act(func() (err error) {
		p, err = r.start(c)
		return err
	})
	if err != nil {
		r.record.Stop = nil // There is nothing to stop.
		r.Clean()
		return nil, fmt.Errorf("cannot start: %w", err)
	}
	return p, nil
}

func (r *Run) start(c Command) (*Process, error) {
	note, err := json.Marshal(c.Note)
	if err != nil {
		return nil, err
	}
	r.record.Note = note
	output, err := r.createOutput()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Env = slices.Concat(c.Env, r.markEnv())
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := r.fork(cmd); err != nil {
		output.Close()
		return nil, err
	}

	p := newProcess(r, output, c.ReadOutput)
	p.PID = cmd.Process.Pid
	alive, exited := context.WithCancel(context.Background())
	p.alive = alive
	go func() {
		defer exited()
		_ = cmd.Wait() // The exit status is in ProcessState.
		p.state = cmd.ProcessState
	}()
	return p, nil
}

// fork starts the leader. The record is on disk, and the keeper runs, before the program's first instruction.
func (r *Run) fork(cmd *exec.Cmd) error {
	if err := r.save(); err != nil {
		return err
	}
	r.dir.keeper.start()
	if err := cmd.Start(); err != nil {
		return failure.Wrap(failure.MissingProgram, err)
	}
	r.record.Leader, _ = readStat(cmd.Process.Pid) // Without it, the environment's mark still finds the processes.
	r.warnIfUnsaved(r.save())
	return nil
}

// Alive returns a context that ends when the leader has exited. Any goroutine may call it.
func (p *Process) Alive() context.Context { return p.alive }

// Exited reports whether the leader has exited. Any goroutine may call it.
func (p *Process) Exited() bool { return p.alive.Err() != nil }

// RecordWorkers writes down the run's processes, some of which may be known
// only through a parent that will die before them.
func (p *Process) RecordWorkers() {
	if members, err := p.run.members(); err == nil {
		p.run.record.Workers = members
		p.run.saveOrWarn()
	}
}

// RecordLoaded writes down that the engine serves.
func (p *Process) RecordLoaded() {
	p.run.record.Loaded = true
	p.run.saveOrWarn()
}

// Stop sends SIGTERM, then SIGKILL after grace, and returns when the leader and
// every worker are gone. Workers get no grace once their leader has exited.
func (p *Process) Stop(grace time.Duration) {
	defer p.endOutput()
	p.run.record.Note = nil // An engine that is stopping must not be adopted.
	p.run.saveOrWarn()
	p.run.runStopCommand()
	if !p.Exited() {
		p.RecordWorkers()
		if err := p.run.signal(-p.PID, syscall.SIGTERM); err != nil {
			return
		}
		select {
		case <-p.alive.Done():
		case <-time.After(grace):
		}
	}
	p.run.Clean()
}

// Signal returns the signal that ended the leader, or ended the program that a
// shell ran as the leader. It is 0 if there was none, if the leader still runs, or if it was adopted.
func (p *Process) Signal() syscall.Signal {
	if !p.Exited() || p.state == nil {
		return 0
	}
	if status, ok := p.state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	const shellSignalBase = 128
	return syscall.Signal(max(p.state.ExitCode()-shellSignalBase, 0))
}

// ExitStatus describes the leader's exit, as "exit status 1". The leader must have exited.
func (p *Process) ExitStatus() string {
	if p.state == nil {
		return "status unknown, since an earlier daemon started it"
	}
	return p.state.String()
}

// FinishOutput kills the workers of a leader that has exited, since they may
// still write, and waits a moment for the last of the output to be read.
func (p *Process) FinishOutput() {
	p.run.kill()
	p.endOutput()
	select {
	case <-p.outputRead:
	case <-time.After(time.Second):
	}
}

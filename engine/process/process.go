// Package process starts an engine's program, and makes sure that none of its
// processes outlives it, even if the daemon is killed.
//
// A Dir holds a record on disk of each Run, which is one start of an engine.
// A Process is a Run that has started. Each is used by one goroutine, except
// where a method says otherwise.
package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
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
}

// Process is an engine's program, the leader, with all its descendants, the workers.
type Process struct {
	// PID is the leader's, and also the number of its process group.
	PID int

	run   *Run
	alive context.Context
	// state is set before alive ends.
	state *os.ProcessState
	// outputRead is closed when the output has been read to its end.
	outputRead chan struct{}
}

// Start runs the command as the leader of a new process group. If it fails, the run is cleaned up.
func (r *Run) Start(c Command) (*Process, error) {
	r.record.Stop = c.Stop
	r.record.Began = time.Now()
	r.stopEnv = c.Env
	p, err := r.start(c)
	if err != nil {
		r.record.Stop = nil // There is nothing to stop.
		r.Clean()
		return nil, fmt.Errorf("cannot start: %w", err)
	}
	return p, nil
}

func (r *Run) start(c Command) (*Process, error) {
	// With a pipe of our own, Wait returns when the leader exits, although
	// workers may still hold the other end.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if info, err := reader.Stat(); err == nil {
		r.record.Output = fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
	}
	p := &Process{run: r, outputRead: make(chan struct{})}
	go func() {
		defer close(p.outputRead)
		defer reader.Close()
		c.ReadOutput(reader)
	}()

	// The record is on disk before the program's first instruction.
	if err := r.save(); err != nil {
		return nil, err
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Env = slices.Concat(c.Env, r.markEnv())
	cmd.Stdout = writer
	cmd.Stderr = writer
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}

	alive, exited := context.WithCancel(context.Background())
	p.alive = alive
	started := make(chan error)
	go func() {
		defer exited()
		p.forkAndWait(cmd, started)
	}()
	if err := <-started; err != nil {
		return nil, failure.Wrap(failure.MissingProgram, err)
	}
	return p, nil
}

// forkAndWait keeps its thread until the leader exits, because Pdeathsig fires when the thread that forked ends.
func (p *Process) forkAndWait(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	p.PID = cmd.Process.Pid
	p.run.record.Leader, _ = readStat(p.PID) // Without it, the environment's mark still finds the processes.
	p.run.saveOrWarn()
	started <- nil
	_ = cmd.Wait() // The exit status is in ProcessState.
	p.state = cmd.ProcessState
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

// Stop sends SIGTERM, then SIGKILL after grace, and returns when the leader and
// every worker are gone. Workers get no grace once their leader has exited.
func (p *Process) Stop(grace time.Duration) {
	p.run.runStopCommand()
	if !p.Exited() {
		p.RecordWorkers()
		_ = syscall.Kill(-p.PID, syscall.SIGTERM)
		select {
		case <-p.alive.Done():
		case <-time.After(grace):
		}
	}
	p.run.Clean()
}

// Signal returns the signal that ended the leader, or ended the program that a
// shell ran as the leader. It is 0 if there was none, or if the leader still runs.
func (p *Process) Signal() syscall.Signal {
	if !p.Exited() {
		return 0
	}
	if status, ok := p.state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	const shellSignalBase = 128
	return syscall.Signal(max(p.state.ExitCode()-shellSignalBase, 0))
}

// ExitStatus describes the leader's exit, as "exit status 1". The leader must have exited.
func (p *Process) ExitStatus() string { return p.state.String() }

// FinishOutput kills the workers of a leader that has exited, since they hold
// the pipe open, and waits a moment for the last of the output to be read.
func (p *Process) FinishOutput() {
	p.run.kill()
	select {
	case <-p.outputRead:
	case <-time.After(time.Second):
	}
}

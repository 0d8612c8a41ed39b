package engine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// A process is an engine's program with all its descendants.
type process struct {
	run    *run
	pid    int
	output *logTail
	alive  context.Context  // ends when the leader has exited
	state  *os.ProcessState // set once alive has ended
	read   chan struct{}    // closed when output is complete
}

// startProcess runs argv as the leader of a new process group.
func startProcess(run *run, argv, env []string, output *logTail) (*process, error) {
	// With a pipe of our own, Wait returns when the leader exits, although
	// workers may still hold the other end.
	pr, pw, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer pw.Close()
	if info, err := pr.Stat(); err == nil {
		run.Output = fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
	}
	alive, exited := context.WithCancel(context.Background())
	p := &process{run: run, output: output, alive: alive, read: make(chan struct{})}
	go func() {
		defer close(p.read)
		defer pr.Close()
		output.readFrom(pr)
	}()

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(env, run.marks()...), pw, pw
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	started := make(chan error)
	go func() {
		defer exited()
		runtime.LockOSThread() // Pdeathsig follows the thread that forked
		defer runtime.UnlockOSThread()
		err := run.start(cmd)
		if started <- err; err == nil {
			_ = cmd.Wait()
			p.state = cmd.ProcessState
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	p.pid = cmd.Process.Pid
	return p, nil
}

// stop returns when the leader and every worker are gone. Workers get no grace
// once their leader has exited.
func (p *process) stop(grace time.Duration) {
	p.run.runStop()
	if p.alive.Err() == nil {
		p.run.noteWorkers()
		_ = syscall.Kill(-p.pid, syscall.SIGTERM)
		pause(p.alive, grace)
	}
	p.run.clean()
}

// wasKilled reports whether a signal from outside ended the leader, or the
// program that a shell ran as the leader.
func (p *process) wasKilled() bool {
	if p == nil || p.alive.Err() == nil {
		return false
	}
	signal := p.signal()
	return signal == syscall.SIGKILL || signal == syscall.SIGTERM
}

func (p *process) signal() syscall.Signal {
	if status, ok := p.state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	return syscall.Signal(max(p.state.ExitCode()-128, 0))
}

// exitCause explains why the leader exited, from its status and last words.
func (p *process) exitCause(served bool) string {
	if p.signal() == syscall.SIGKILL {
		return "killed by SIGKILL, from an operator or because the machine ran out of memory"
	}
	p.run.kill() // workers hold the pipe open
	select {
	case <-p.read:
	case <-time.After(time.Second):
	}
	return diagnose(p.state.String(), p.output.snapshot(), served)
}

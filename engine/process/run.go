package process

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"launchpad/engine/failure"
)

const (
	// killTimeout bounds the wait for killed processes, since one that is stuck in a driver never ends.
	killTimeout = 30 * time.Second
	// shortageTimeout bounds the wait for the descriptors that it takes to find them.
	shortageTimeout = 5 * time.Minute
	pollInterval    = 100 * time.Millisecond
)

// Run is one start of an engine.
type Run struct {
	ID string

	dir *Dir
	// path is the name of the run's files, without their suffixes.
	path   string
	record record
	// stopEnv is the stop command's environment. It may hold secrets, so it is not recorded.
	stopEnv []string
}

// A record is what is kept on disk about a run. Later versions read it, so a field keeps its name and its meaning.
type record struct {
	// Boot identifies the boot of the machine in which the pids had their meaning.
	Boot   string
	Leader procStat
	// Workers are the run's processes, as they were last seen.
	Workers []procStat
	// Output is the file that the run writes its log to, as /proc/PID/fd names it.
	Output    string
	SocketDir string
	// Began is when the run was started.
	Began time.Time
	// Stop is the stop command, until it has been run.
	Stop []string
	// Note is what Start was given for a daemon that adopts the run, until the run begins to stop.
	Note json.RawMessage `json:",omitempty"`
	// Loaded is true once the engine has served.
	Loaded bool
}

// mark is the environment entry by which a run's processes are known even if they leave its group.
func (r *Run) mark() string { return "ENGINE_RUN_ID=" + r.ID }

// markEnv adds SPT_NOENV to the mark, which keeps Python's setproctitle from overwriting it.
func (r *Run) markEnv() []string { return []string{r.mark(), "SPT_NOENV=1"} }

func (r *Run) save() error {
	data, err := json.Marshal(r.record)
	if err != nil {
		return err
	}
	if err := os.WriteFile(r.path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(r.path+".new", r.path+recordSuffix)
}

func (r *Run) saveOrWarn() { r.warnIfUnsaved(r.dir.act(r.save)) }

func (r *Run) warnIfUnsaved(err error) {
	if err != nil && !errors.Is(err, ErrLeft) {
		r.dir.log.Warn("cannot record the engine's processes", "error", err)
	}
}

// signal fails only with ErrLeft. A process that has gone already needs no signal.
func (r *Run) signal(pid int, signal syscall.Signal) error {
	return r.dir.act(func() error {
		_ = syscall.Kill(pid, signal)
		return nil
	})
}

// Clean kills the run's processes and removes its files. If one survives, the record stays.
func (r *Run) Clean() {
	r.runStopCommand()
	if !r.kill() {
		return
	}
	if strings.Contains(filepath.Base(r.record.SocketDir), r.ID) { // A damaged record must not name another folder.
		_ = os.RemoveAll(r.record.SocketDir)
	}
	if !r.record.Began.IsZero() {
		for _, path := range removeAbandoned(cacheFiles, r.record.Began) {
			r.dir.log.Warn("freed a host cache that an engine left behind", "file", path)
		}
	}
	_ = os.Remove(r.path + recordSuffix)
}

// kill sends SIGKILL until none of the run's processes is left, and reports whether it got there.
func (r *Run) kill() bool {
	deadline := time.Now().Add(killTimeout)
	for wait := time.Millisecond; ; wait = min(2*wait, pollInterval) {
		var members []procStat
		err := despiteShortage(func() (err error) {
			members, err = r.members()
			return err
		})
		if err != nil {
			r.dir.log.Error("cannot look for the engine's processes", "error", err)
			return false
		}
		r.record.Workers = members
		if len(members) == 0 {
			return true
		}
		for _, p := range members {
			if err := r.signal(p.PID, syscall.SIGKILL); err != nil {
				return false
			}
		}
		if time.Now().After(deadline) {
			r.dir.log.Error("engine processes survive SIGKILL", "processes", members)
			return false
		}
		time.Sleep(wait)
	}
}

// runStopCommand runs the stop command, if there is one that has not been run.
func (r *Run) runStopCommand() {
	argv := r.record.Stop
	if len(argv) == 0 {
		return
	}
	r.record.Stop = nil
	err := despiteShortage(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = slices.Concat(r.stopEnv, r.markEnv())
		if err := r.dir.act(cmd.Start); err != nil {
			return err
		}
		return cmd.Wait()
	})
	if err != nil && !errors.Is(err, ErrLeft) {
		r.dir.log.Warn("the stop command failed", "program", argv[0], "error", err)
	}
}

// despiteShortage repeats a step for as long as it fails for want of the daemon's own resources.
func despiteShortage(step func() error) error {
	deadline := time.Now().Add(shortageTimeout)
	for {
		err := step()
		if !failure.IsShortage(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pollInterval)
	}
}

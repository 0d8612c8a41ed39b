package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"launchpad/internal/base/childenv"
)

// killTimeout bounds the wait for killed processes; one stuck in a driver never ends.
const killTimeout = 30 * time.Second

// A runDir holds a record of each running engine, so that the next daemon can
// clean up after one that was killed. The lock says whose engines they are.
type runDir struct {
	path string
	lock *flock.Flock
	log  *slog.Logger
}

func openRunDir(path string, log *slog.Logger) (*runDir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create run directory: %w", err)
	}
	d := &runDir{path, flock.New(filepath.Join(path, "lock")), log}
	if ok, err := d.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock run directory: %w", err)
	} else if !ok {
		return nil, fmt.Errorf("another daemon is running engines in %s", filepath.Dir(path))
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		d.close()
		return nil, fmt.Errorf("read run directory: %w", err)
	}
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			r := d.run(id)
			if data, err := os.ReadFile(r.path + ".json"); err == nil {
				_ = json.Unmarshal(data, r) // of a torn record, the name still finds the processes
			}
			log.Warn("cleaning up an engine that the last daemon left behind", "pid", r.Leader.PID)
			r.clean()
		}
	}
	return d, nil
}

func (d *runDir) close() { _ = d.lock.Unlock() }

func (d *runDir) newRun() *run { return d.run(rand.Text()[:12]) }

func (d *runDir) run(id string) *run {
	return &run{ID: id, Boot: bootID(), path: filepath.Join(d.path, id), log: d.log, stopEnv: childenv.Inherited()}
}

// A run is the record of one start of an engine.
type run struct {
	ID        string `json:"-"`
	Boot      string
	Leader    procStat
	Workers   []procStat // its processes, when they were last noted
	Output    string     // its log's pipe, as /proc/PID/fd names it
	SocketDir string
	Stop      []string // the stop command, until it has been run

	path string // of its files, less their suffix
	log  *slog.Logger
	// stopEnv may hold secrets, so it is not recorded.
	stopEnv []string
}

// marks are the environment entries by which a run's processes are known even
// if they leave its group. SPT_NOENV keeps Python's setproctitle from overwriting them.
func (r *run) marks() []string { return []string{"ENGINE_RUN_ID=" + r.ID, "SPT_NOENV=1"} }

// start starts cmd, with a record on disk from before its first instruction.
func (r *run) start(cmd *exec.Cmd) error {
	if err := r.save(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.Leader, _ = readStat(cmd.Process.Pid)
	r.record()
	return nil
}

// noteWorkers records the run's processes, some of which may be known only by a parent that is about to die.
func (r *run) noteWorkers() {
	r.Workers = r.members()
	r.record()
}

func (r *run) record() {
	if err := r.save(); err != nil {
		r.log.Warn("cannot record the engine's processes", "error", err)
	}
}

func (r *run) save() error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.WriteFile(r.path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(r.path+".new", r.path+".json")
}

// kill sends SIGKILL until none of the run's processes is left, and reports whether that came.
func (r *run) kill() bool {
	deadline := time.Now().Add(killTimeout)
	for wait := time.Millisecond; ; wait = min(2*wait, 100*time.Millisecond) {
		// Without descriptors /proc seems empty, which must not pass for an engine that is gone.
		short := isShortage(checkDescriptors())
		members := r.members()
		if short || isShortage(checkDescriptors()) {
			if time.Now().Before(deadline.Add(maxBackoff)) {
				time.Sleep(wait)
				continue
			}
			return false
		}
		r.Workers = members
		if len(r.Workers) == 0 {
			return true
		}
		if time.Now().After(deadline) {
			r.log.Error("engine processes survive SIGKILL", "processes", r.Workers)
			return false
		}
		for _, p := range r.Workers {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
		}
		time.Sleep(wait)
	}
}

// runStop runs the stop command, if there is one that has not been run.
func (r *run) runStop() {
	if len(r.Stop) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.Stop[0], r.Stop[1:]...)
	cmd.Env, r.Stop = append(slices.Clip(r.stopEnv), r.marks()...), nil
	if err := cmd.Run(); err != nil {
		r.log.Warn("the stop command failed", "program", cmd.Path, "error", err)
	}
}

// clean kills the run's processes and removes its files. The record of a survivor stays.
func (r *run) clean() {
	r.runStop()
	if !r.kill() {
		return
	}
	if strings.Contains(filepath.Base(r.SocketDir), r.ID) {
		_ = os.RemoveAll(r.SocketDir)
	}
	_ = os.Remove(r.path + ".json")
}

package engine

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/engine/process"
)

// abandon ends a fleet, and leaves its engines running as a crash would.
func abandon(t *testing.T, f *Fleet) {
	t.Helper()
	_, err := f.Suspend()
	check(t, err)
	f.Leave()
	f.Close()
}

func TestTheNextFleetAdoptsAnEngineWithItsKeyAndItsLog(t *testing.T) {
	dir := t.TempDir()
	spec := child(t, enginetest.Child{Print: "loaded with hf_private", WorkerFile: dir + "/workers"})
	spec.Env = []string{"HF_TOKEN=hf_private"}
	first := openFleet(t, Options{StateDir: dir})
	m := apply(t, first, spec)
	ready(t, m)
	pid := pidOf(m)
	abandon(t, first)
	records, _ := filepath.Glob(dir + "/run/*.json")
	if record, err := os.ReadFile(records[0]); err != nil || strings.Contains(string(record), "hf_private") {
		t.Errorf("the record is %s: %v", record, err)
	}

	spec.HangTimeout = duration(time.Hour) // This needs no new engine.
	second := openFleet(t, Options{StateDir: dir})
	m = apply(t, second, spec)
	_, err := chat(t.Context(), m, hello)
	check(t, err)
	eventually(t, "its log", func() bool { return strings.Contains(strings.Join(m.Logs(), "\n"), "\nloaded with ") })
	if logs := strings.Join(m.Logs()[1:], "\n"); pidOf(m) != pid || strings.Contains(logs, "hf_private") {
		t.Errorf("pid %d became %d, with the log %s", pid, pidOf(m), logs)
	}

	check(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "a restart", func() bool { return pidOf(m) != pid && m.Serving() })
	second.Close()
	if n := livingWorkers(t, dir+"/workers"); n != 0 {
		t.Errorf("%d workers are left", n)
	}
}

func TestALoadGoesOnUnderTheNextFleet(t *testing.T) {
	dir := t.TempDir()
	spec := child(t, enginetest.Child{LoadedFile: dir + "/loaded"})
	first := openFleet(t, Options{StateDir: dir})
	m := apply(t, first, spec)
	eventually(t, "its start", func() bool { return pidOf(m) != 0 })
	pid := pidOf(m)
	abandon(t, first)

	m = apply(t, openFleet(t, Options{StateDir: dir}), spec)
	check(t, os.WriteFile(dir+"/loaded", nil, 0o600))
	ready(t, m)
	if pidOf(m) != pid {
		t.Errorf("pid %d became %d", pid, pidOf(m))
	}
}

func TestOnlyTheEnginesThatAreStillWantedAreAdopted(t *testing.T) {
	for name, test := range map[string]struct {
		change   func(*Spec)
		wantKept int
	}{
		"fewer replicas": {func(s *Spec) { s.Replicas = 1 }, 1},
		"other settings": {func(s *Spec) { s.Env = []string{"A=b"} }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			spec := child(t, enginetest.Child{})
			spec.Replicas = 2
			first := openFleet(t, Options{StateDir: dir})
			m := apply(t, first, spec)
			eventually(t, "both replicas", func() bool { return len(m.Capacities()) == 2 })
			before := m.Status().Replicas
			abandon(t, first)

			test.change(&spec)
			ready(t, apply(t, openFleet(t, Options{StateDir: dir}), spec))
			eventually(t, "the end of the others", func() bool {
				kept := 0
				for _, r := range before {
					if living(r.PID) {
						kept++
					}
				}
				return kept == test.wantKept
			})
		})
	}
}

func TestAnEngineIsNotStoppedWhileAnEarlierDaemonHasARequestOnIt(t *testing.T) {
	dir := t.TempDir()
	spec := child(t, enginetest.Child{})
	first := openFleet(t, Options{StateDir: dir})
	m := apply(t, first, spec)
	ready(t, m)
	pid := pidOf(m)
	abandon(t, first)

	second := openFleet(t, Options{StateDir: dir, Suspended: true})
	m = apply(t, second, spec)
	release := m.LeaseAdopted("m#1")
	check(t, second.Apply(nil))
	check(t, second.Resume())
	time.Sleep(200 * time.Millisecond)
	if !living(pid) {
		t.Error("it was stopped under a request")
	}
	release()
	eventually(t, "its end", func() bool { return !living(pid) })
}

func TestTheKeeperKillsEnginesThatNoDaemonComesFor(t *testing.T) {
	dir := t.TempDir()
	f := openFleet(t, Options{StateDir: dir})
	m := apply(t, f, child(t, enginetest.Child{WorkerFile: dir + "/workers", Detach: true}))
	ready(t, m)
	pid := pidOf(m)
	abandon(t, f)
	check(t, process.Keep(RunDir(dir), strings.NewReader(""), time.Millisecond))
	if living(pid) || livingWorkers(t, dir+"/workers") != 0 {
		t.Error("the engine or its worker is left")
	}
}

func TestAKeeperLeavesTheEnginesToALaterOne(t *testing.T) {
	dir := t.TempDir()
	f := openFleet(t, Options{StateDir: dir})
	m := apply(t, f, child(t, enginetest.Child{}))
	ready(t, m)
	pid := pidOf(m)
	abandon(t, f)

	laterDaemon, crash := io.Pipe()
	laterEnded := make(chan error)
	go func() { laterEnded <- process.Keep(RunDir(dir), laterDaemon, time.Millisecond) }()
	_, err := crash.Write([]byte{0}) // It is on duty once it reads.
	check(t, err)
	check(t, process.Keep(RunDir(dir), strings.NewReader(""), time.Hour))
	if !living(pid) {
		t.Error("the engine was killed while a daemon lived")
	}
	check(t, crash.Close())
	check(t, <-laterEnded)
	if living(pid) {
		t.Error("the later keeper did not kill it")
	}
}

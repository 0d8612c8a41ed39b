package engine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/failure"
	"launchpad/gpu"
)

func TestAFailedModelComesBackWhenItsCauseIsGone(t *testing.T) {
	var gpuFree atomic.Bool
	gpus := func() gpu.Snapshot {
		if gpuFree.Load() {
			return readings(device(0, 80, 80))()
		}
		return readings(device(0, 80, 1))()
	}
	for name, prepare := range map[string]func(t *testing.T, file string) (spec Spec, cure func()){
		"a late driver": func(t *testing.T, file string) (Spec, func()) {
			spec := child(t, enginetest.Child{})
			spec.Command = append([]string{"sh", "-c", `test -f "$0" && exec "$@"; echo "Found no NVIDIA driver"; exit 1`, file}, spec.Command...)
			return spec, func() { check(t, os.WriteFile(file, nil, 0o600)) }
		},
		"a missing command": func(t *testing.T, file string) (Spec, func()) {
			return Spec{Engine: driver.Command, Command: []string{file, "--port", "{port}"}}, func() { check(t, os.Symlink(standIn(t), file)) }
		},
		"a missing program": func(t *testing.T, file string) (Spec, func()) {
			return Spec{Engine: driver.LlamaCpp, Source: tinyModel, Binary: file}, func() { check(t, os.Symlink(standIn(t), file)) }
		},
		"missing weights": func(t *testing.T, file string) (Spec, func()) {
			return Spec{Engine: driver.LlamaCpp, Source: file, Binary: standIn(t)}, func() { check(t, os.WriteFile(file, nil, 0o600)) }
		},
		"a full GPU": func(t *testing.T, _ string) (Spec, func()) {
			spec := child(t, enginetest.Child{})
			spec.GPUs = 1
			return spec, func() { gpuFree.Store(true) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec, cure := prepare(t, filepath.Join(t.TempDir(), "file"))
			m := apply(t, openFleet(t, Options{FailedBackoff: 10 * time.Millisecond, GPUs: gpus}), spec)
			if _, err := m.Ready(t.Context()); !errors.Is(err, ErrFailed) || m.Status().NextTry.IsZero() {
				t.Fatalf("%v, with %+v", err, m.Status())
			}
			cure()
			eventually(t, "recovery", m.Serving)
			if s := m.Status(); !s.NextTry.IsZero() {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestRequestsDoNotWaitForAFailedModelsNextTry(t *testing.T) {
	dir := t.TempDir()
	spec := child(t, enginetest.Child{LoadedFile: dir + "/never"})
	spec.Command = append([]string{"sh", "-c", `test -f "$0" && touch "$0.began" && exec "$@"; exit 1`, dir + "/slow"}, spec.Command...)
	m := apply(t, openFleet(t, Options{FailedBackoff: time.Millisecond}), spec)
	eventually(t, "the failed state", func() bool { return m.Status().State == StateFailed })
	check(t, os.WriteFile(dir+"/slow", nil, 0o600))
	eventually(t, "a slow load", func() bool { return exists(dir + "/slow.began") })
	if _, err := m.Ready(t.Context()); !errors.Is(err, ErrFailed) {
		t.Error(err)
	}
}

func TestTheBackoffDoublesUpToFiveMinutes(t *testing.T) {
	var history failureHistory
	var waits []string
	opts := Options{Backoff: 250 * time.Millisecond, FailedBackoff: 5 * time.Second}
	for range 100 {
		_, wait := history.add(ending{}, false, opts, time.Now())
		waits = append(waits, wait.String())
	}
	got := strings.Join(waits, " ")
	want := "250ms 500ms 1s 2s 5s 10s 20s 40s 1m20s 2m40s" + strings.Repeat(" 5m0s", 90)
	if got != want {
		t.Errorf("got %s", got)
	}
	if state, wait := history.add(ending{duringRequest: true}, false, opts, time.Now()); state != StateRestarting || wait != time.Second {
		t.Errorf("after a crash under a request it is %s for %s", state, wait)
	}
}

func TestCrashesThatRequestsCauseNeverFailAModel(t *testing.T) {
	spec := child(t, enginetest.Child{AbortOn: "poison"})
	m := start(t, spec)
	for range 3 * crashLoop {
		l, err := m.Lease(t.Context(), "")
		check(t, err)
		if _, err := post(t.Context(), l, `{"poison":1}`); err == nil || !l.Crashed(t.Context()) {
			t.Fatalf("it did not crash: %v", err)
		}
		l.Release(true)
	}
	says(t, m, "Hello")
}

func TestAnEngineThatCrashesOnEveryRequestFails(t *testing.T) {
	m := start(t, child(t, enginetest.Child{AbortOn: "messages"}))
	eventually(t, "the failed state", func() bool {
		_, err := chat(t.Context(), m, hello)
		return errors.Is(err, ErrFailed)
	})
}

// withoutDescriptors runs during while this process can open nothing. No other test may run meanwhile.
func withoutDescriptors(t *testing.T, during func()) {
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	during()
}

func TestAnEngineIsNotBlamedForOurOwnShortageOfDescriptors(t *testing.T) {
	c := enginetest.Child{}
	c.OwnedBy = driver.LlamaCpp // Every request to it needs a new connection.
	spec := child(t, c)
	spec.HangTimeout = 10 * brief
	m := apply(t, openFleet(t, Options{HealthInterval: time.Millisecond, ProbeAfter: time.Millisecond}), spec)
	ready(t, m)
	before := m.Status()
	l := lease(t, m, "")
	withoutDescriptors(t, func() {
		eventually(t, "a failed request", func() bool {
			_, err := post(t.Context(), l, hello)
			return err != nil
		})
		if l.Crashed(t.Context()) {
			t.Error("it is said to have crashed")
		}
		l.Release(true)
		pause(t.Context(), 50*time.Duration(brief))
	})
	says(t, m, "Hello")
	if s := m.Status(); s.Restarts != 0 || s.Cause != "" || s.Replicas[0].PID != before.Replicas[0].PID {
		t.Errorf("got %+v", s)
	}
}

func TestAStartWaitsOutOurOwnShortageOfDescriptors(t *testing.T) {
	f := openFleet(t, Options{})
	spec := child(t, enginetest.Child{})
	spec.ReplicaURLs = []string{enginetest.New(t, enginetest.Options{}).URL}
	var m *Model
	withoutDescriptors(t, func() {
		m = apply(t, f, spec)
		eventually(t, "the cause", func() bool { return m.Status().CauseKind == failure.Shortage })
		pause(t.Context(), (crashLoop+1)*shortageRetry)
		for _, r := range m.Status().Replicas {
			if r.State != StateWaiting && r.State != StateLoading || r.Restarts != 0 {
				t.Errorf("got %+v", r)
			}
		}
	})
	allReady(t, m, 2)
}

func TestNoWorkerIsOverlookedForWantOfDescriptors(t *testing.T) {
	workers := t.TempDir() + "/workers"
	m := start(t, child(t, enginetest.Child{WorkerFile: workers}))
	ready(t, m)
	pid := pidOf(m)
	withoutDescriptors(t, func() {
		check(t, syscall.Kill(pid, syscall.SIGKILL))
		eventually(t, "the exit", func() bool { return !m.Serving() })
		pause(t.Context(), 5*time.Duration(brief))
	})
	ready(t, m)
	if n := livingWorkers(t, workers); n != 1 {
		t.Errorf("%d workers live", n)
	}
}

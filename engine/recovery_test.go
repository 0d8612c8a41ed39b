package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/failure"
	"launchpad/engine/process"
)

func livingWorkers(t *testing.T, file string) (n int) {
	data, err := os.ReadFile(file)
	check(t, err)
	for _, word := range strings.Fields(string(data)) {
		if pid, _ := strconv.Atoi(word); living(pid) {
			n++
		}
	}
	return n
}

func TestKillsUnderLoadLeaveNoWorkerAndOneRetrySuffices(t *testing.T) {
	const kills = 4 * crashLoop
	workers := filepath.Join(t.TempDir(), "workers")
	m := start(t, child(t, enginetest.Child{WorkerFile: workers}))
	for range kills {
		ready(t, m)
		pid := pidOf(m)
		stop := underLoad(t, func() error { return withRetry(t.Context(), m) })
		eventually(t, "a request", func() bool { return m.Status().InFlight > 0 })
		check(t, syscall.Kill(pid, syscall.SIGKILL))
		eventually(t, "recovery", func() bool { return pidOf(m) != pid && m.Serving() })
		stop() // so that no request spans two kills
	}
	if s := m.Status(); s.Restarts != kills || !strings.Contains(s.Cause, "SIGKILL") || livingWorkers(t, workers) != 1 {
		t.Errorf("%+v, with %d workers", s, livingWorkers(t, workers))
	}
}

func withRetry(ctx context.Context, m *Model) error {
	_, err := chat(ctx, m, hello)
	if err != nil {
		_, err = chat(ctx, m, hello)
	}
	return err
}

func TestCloseKillsWhatIgnoresTermOrLeftTheGroup(t *testing.T) {
	dir := t.TempDir()
	f := openFleet(t, Options{StateDir: dir, StopGrace: time.Millisecond})
	m := apply(t, f, child(t, enginetest.Child{WorkerFile: dir + "/workers", Detach: true, IgnoreTerm: true}))
	ready(t, m)
	pid := pidOf(m)
	f.Close()
	if left, _ := os.ReadDir(dir + "/run"); living(pid) || livingWorkers(t, dir+"/workers") != 0 || len(left) != 1 {
		t.Errorf("leader alive: %v; files: %v", living(pid), left)
	}
}

func TestNoWorkerOfAKilledDaemonSurvivesAStartThatDoesNotWantIt(t *testing.T) {
	if dir := os.Getenv("DOOMED_DAEMON_DIR"); dir != "" {
		spec := child(t, enginetest.Child{WorkerFile: dir + "/workers"})
		spec.Command = append([]string{"env", "-u", "ENGINE_RUN_ID"}, spec.Command...) // known by its group alone
		ready(t, apply(t, openFleet(t, Options{StateDir: dir}), spec))
		fmt.Println("ready")
		<-time.After(time.Minute)
		return
	}
	dir := t.TempDir()
	daemon := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), "DOOMED_DAEMON_DIR="+dir)
	out, err := daemon.StdoutPipe()
	check(t, err)
	check(t, daemon.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	check(t, daemon.Process.Kill())
	_ = daemon.Wait()
	if line != "ready\n" || livingWorkers(t, dir+"/workers") != 1 {
		t.Fatalf("the daemon said %q and left no worker", line)
	}
	check(t, openFleet(t, Options{StateDir: dir}).Apply(nil))
	eventually(t, "the worker's end", func() bool { return livingWorkers(t, dir+"/workers") == 0 })
}

func TestACrashLoopEndsInAFailedStateThatRestartLeaves(t *testing.T) {
	fixed := filepath.Join(t.TempDir(), "fixed")
	spec := child(t, enginetest.Child{})
	spec.Command = append([]string{"sh", "-c", `test -f "$0" && exec "$@"; echo "CUDA out of memory with $HF_TOKEN"; echo bye; exit 3`, fixed}, spec.Command...)
	spec.Env = []string{"HF_TOKEN=hf_private"}
	m := start(t, spec)
	_, err := m.Ready(t.Context())
	if !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), "out of memory; ") || !strings.Contains(err.Error(), "exit status 3") {
		t.Fatal(err)
	}
	if logs := strings.Join(m.Logs(), "\n"); strings.Count(logs, "\nbye") != crashLoop || strings.Contains(logs+err.Error(), "hf_private") {
		t.Errorf("logs:\n%s", logs)
	}
	if m.Usable() || m.Status().CauseKind != failure.OutOfMemory {
		t.Error("it is called usable")
	}
	check(t, os.WriteFile(fixed, nil, 0o600))
	m.Restart()
	if !m.Usable() {
		t.Error("it is not called usable")
	}
	ready(t, m)
}

func TestASlowLoadIsAwaitedUpToItsTimeout(t *testing.T) {
	loaded := filepath.Join(t.TempDir(), "loaded")
	spec := child(t, enginetest.Child{LoadedFile: loaded, Options: enginetest.Options{Tokenize: true}})
	m := start(t, spec)
	eventually(t, "loading", func() bool { return m.Status().State == StateLoading })
	if _, err := m.CountTokens(t.Context(), []byte(hello)); !errors.Is(err, ErrNoTokenizer) || m.Serving() {
		t.Errorf("while loading: %v", err)
	}

	spec.LoadTimeout = duration(20 * time.Millisecond)
	if _, err := start(t, spec).Ready(t.Context()); !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), "load_timeout") {
		t.Errorf("with a short timeout: %v", err)
	}
	check(t, os.WriteFile(loaded, nil, 0o600))
	ready(t, m)
	if m.Status().Restarts != 0 {
		t.Errorf("got %+v", m.Status())
	}
}

func TestAnEngineThatStaysUnhealthyIsReplaced(t *testing.T) {
	healthy := filepath.Join(t.TempDir(), "healthy")
	check(t, os.WriteFile(healthy, nil, 0o600))
	m := apply(t, openFleet(t, Options{HealthInterval: time.Millisecond}), child(t, enginetest.Child{LoadedFile: healthy}))
	ready(t, m)
	pid := pidOf(m)
	check(t, os.Remove(healthy))
	eventually(t, "its end", func() bool { return !living(pid) })
	check(t, os.WriteFile(healthy, nil, 0o600))
	ready(t, m)
	if !strings.Contains(m.Status().Cause, "health checks") {
		t.Errorf("got %+v", m.Status())
	}
}

func TestAFixedAddressThatIsTakenIsRefused(t *testing.T) {
	m := start(t, Spec{Engine: driver.Command, Command: []string{"sleep", "600"}, URL: enginetest.New(t, enginetest.Options{}).URL})
	if _, err := m.Ready(t.Context()); err == nil || !strings.Contains(err.Error(), "already listens") {
		t.Error(err)
	}
}

func TestTheStopCommandRunsAfterEveryStart(t *testing.T) {
	dir := t.TempDir()
	f := openFleet(t, Options{StateDir: dir})
	spec := child(t, enginetest.Child{})
	spec.Stop = []string{"sh", "-c", `echo "$1" >>"$0"`, dir + "/stops", "{id}"}
	m := apply(t, f, spec)
	ready(t, m)
	check(t, syscall.Kill(pidOf(m), syscall.SIGKILL))
	check(t, withRetry(t.Context(), m))
	f.Close()
	openFleet(t, Options{StateDir: dir})
	stops, err := os.ReadFile(dir + "/stops")
	if ids := strings.Fields(string(stops)); err != nil || len(ids) != 2 || ids[0] == ids[1] {
		t.Errorf("stopped %q: %v", ids, err)
	}
}

func TestABindFailureIsTriedAgainAtAnotherAddress(t *testing.T) {
	spec := child(t, enginetest.Child{})
	spec.Command = append([]string{"sh", "-c", `test -f "$0" && exec "$@"; touch "$0"; echo "Address already in use"; exit 1`, t.TempDir() + "/tried"}, spec.Command...)
	if d := outcome(t, deploy(t, openFleet(t, Options{}), spec)); d.Stage != StageDone {
		t.Errorf("got %+v", d)
	}
}

func TestAWorkerWithNeitherOurGroupNorOurEnvironmentIsKilled(t *testing.T) {
	for name, script := range map[string]string{
		"a silent child": `setsid env -i sleep 600 >/dev/null 2>&1 & echo $! >>"$0"`,
		"an orphan":      `(setsid env -i sleep 600 & echo $! >>"$0")`,
	} {
		workers, spec := t.TempDir()+"/workers", child(t, enginetest.Child{})
		spec.Command = append([]string{"sh", "-c", script + `; exec "$@"`, workers}, spec.Command...)
		m := start(t, spec)
		ready(t, m)
		check(t, syscall.Kill(pidOf(m), syscall.SIGKILL))
		check(t, withRetry(t.Context(), m))
		if n := livingWorkers(t, workers); n != 1 {
			t.Errorf("%s: %d live", name, n)
		}
	}
}

func TestAStrangerThatTakesThePortDuringTheLoadGetsNoTraffic(t *testing.T) {
	file, spec := t.TempDir()+"/port", child(t, enginetest.Child{})
	spec.Command = append([]string{"sh", "-c", `test -f "$0" && exec "$@"; echo {port} >"$0"; exec sleep 600`, file}, spec.Command...)
	m := start(t, spec)
	var port []byte
	eventually(t, "the port", func() bool { port, _ = os.ReadFile(file); return len(port) > 0 })
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", process.Loopback+":"+strings.TrimSpace(string(port)))
	check(t, err)
	defer listener.Close()
	stranger := enginetest.Handler(enginetest.Options{})
	go func() { _ = http.Serve(listener, stranger) }()
	if _, err := chat(t.Context(), m, hello); err != nil || len(stranger.Requests()) > 0 {
		t.Errorf("%v; the stranger got %d requests", err, len(stranger.Requests()))
	}
}

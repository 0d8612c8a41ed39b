package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/engine/spec"
)

const hello = `{"max_tokens":4,"messages":[{"role":"user","content":"Say hello to everyone in the room, please."}]}`

// duration names the type where a variable called spec hides its package.
type duration = spec.Duration

func openFleet(t testing.TB, opts Options) *Fleet {
	t.Helper()
	if opts.StateDir == "" {
		opts.StateDir = t.TempDir()
	}
	opts.Backoff = time.Millisecond
	opts.FailedBackoff = cmp.Or(opts.FailedBackoff, time.Hour)
	f, err := NewFleet(opts)
	check(t, err)
	t.Cleanup(f.Close)
	return f
}

// start runs spec, as "m", in a fleet of its own.
func start(t testing.TB, spec Spec) *Model {
	t.Helper()
	return apply(t, openFleet(t, Options{}), spec)
}

func apply(t testing.TB, f *Fleet, spec Spec) *Model {
	t.Helper()
	spec.Name = "m"
	check(t, f.Apply([]Spec{spec}))
	return f.Models()[0]
}

func child(t testing.TB, c enginetest.Child) Spec {
	return Spec{Name: "m", Engine: driver.Command, Command: c.Command(t)}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ready(t testing.TB, m *Model) Info {
	t.Helper()
	info, err := m.Ready(t.Context())
	if err != nil {
		t.Fatalf("%v\n%s", err, strings.Join(m.Logs(), "\n"))
	}
	return info
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for tick := time.Tick(time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for: " + what)
		}
	}
}

// outcome waits for the end of a model's deployment.
func outcome(t *testing.T, m *Model) (d Deployment) {
	t.Helper()
	eventually(t, "the deployment's end", func() bool {
		if now := m.Status().Deployment; now != nil {
			d = *now
		}
		return d.Stage == "" || d.Stage.Ended()
	})
	return d
}

func pidOf(m *Model) int { return m.Status().Replicas[0].PID }

func living(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	isZombie := strings.Contains(string(status), "State:\tZ") && strings.Contains(string(status), "Threads:\t1\n")
	return err == nil && !isZombie
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func post(ctx context.Context, l *Lease, body string) (string, error) {
	resp, err := l.Post(ctx, Request{
		Path: chatPath, Body: []byte(body), Streamed: gjson.Get(body, "stream").Bool(),
		MaxTokens: gjson.Get(body, "max_tokens").Int(), HasTools: gjson.Get(body, "tools").Exists(),
	})
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = errors.New(string(answer))
	}
	return string(answer), err
}

func chat(ctx context.Context, m *Model, body string) (string, error) {
	l, err := m.Lease(ctx, "")
	if err != nil {
		return "", err
	}
	answer, err := post(ctx, l, body)
	l.Release(err != nil)
	return answer, err
}

func saying(text string) enginetest.Child {
	return enginetest.Child{Options: enginetest.Options{Default: enginetest.Reply{Text: []string{text}}}}
}

func TestApplyRestartsOnlyWhatChanged(t *testing.T) {
	f := openFleet(t, Options{})
	a, b := child(t, saying("a")), child(t, saying("b"))
	a.Name, b.Name = "a", "b"
	check(t, f.Apply([]Spec{a, b}))
	ma, mb := f.Models()[0], f.Models()[1]
	ready(t, ma)
	ready(t, mb)
	pidA, pidB := pidOf(ma), pidOf(mb)

	if err := f.Apply([]Spec{a, a}); err == nil || len(f.Models()) != 2 || !mb.Serving() {
		t.Fatalf("a repeated name: %v", err)
	}
	a.Vision, a.MaxConcurrency, a.Env, b.Env = true, 3, []string{}, []string{"X=1"}
	check(t, f.Apply([]Spec{a, b}))
	if info := ready(t, ma); pidOf(ma) != pidA || !info.Profile.Vision || info.Concurrency != 3 {
		t.Errorf("a has pid %d, was %d, with %+v", pidOf(ma), pidA, info)
	}
	eventually(t, "b's replacement", func() bool { return pidOf(mb) != pidB && !living(pidB) && mb.Serving() })
}

func TestARemovedModelDrainsBeforeItStops(t *testing.T) {
	f := openFleet(t, Options{})
	m := apply(t, f, child(t, saying("a")))
	l, err := m.Lease(t.Context(), "")
	check(t, err)
	pid := pidOf(m)
	check(t, f.Apply(nil))
	if _, err := m.Lease(t.Context(), ""); !errors.Is(err, ErrStopped) {
		t.Errorf("a new lease: %v", err)
	}
	successor := apply(t, f, child(t, saying("b")))
	if _, err := post(t.Context(), l, hello); err != nil || successor.Status().State != StateWaiting {
		t.Errorf("while draining: %v, and the successor is %s", err, successor.Status().State)
	}
	l.Release(false)
	ready(t, successor)
	if living(pid) {
		t.Error("both run at once")
	}
}

func TestADrainEndsAtItsTimeout(t *testing.T) {
	f := openFleet(t, Options{DrainTimeout: time.Millisecond})
	m := apply(t, f, child(t, saying("a")))
	l, err := m.Lease(t.Context(), "")
	check(t, err)
	ready(t, apply(t, f, child(t, saying("b"))))
	l.Release(true)
	if m.Status().InFlight != 0 || !m.Serving() {
		t.Errorf("got %+v", m.Status())
	}
}

func TestSwapsAndRestartsUnderLoadFailNoRequest(t *testing.T) {
	f := openFleet(t, Options{})
	m := apply(t, f, child(t, saying("first")))
	stop := underLoad(t, func() error { _, err := chat(t.Context(), m, hello); return err })
	defer stop()
	for _, text := range []string{"a", "b", "c", "d"} {
		apply(t, f, child(t, saying("passing")))
		apply(t, f, child(t, saying(text)))
		outcome(t, m)
		m.Restart()
		m.Restart()
		answer, err := chat(t.Context(), m, hello)
		if got := gjson.Get(answer, "choices.0.message.content").Str; err != nil || got != text {
			t.Fatalf("got %q, not %q: %v", got, text, err)
		}
	}
}

func underLoad(t *testing.T, request func() error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for range 3 {
		clients.Go(func() {
			for ctx.Err() == nil {
				if err := request(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	return func() { cancel(); clients.Wait() }
}

func TestCloseWakesWaitersAndFreesTheStateDirectory(t *testing.T) {
	dir := t.TempDir()
	f := openFleet(t, Options{StateDir: dir})
	m := apply(t, f, child(t, enginetest.Child{LoadedFile: filepath.Join(dir, "never")}))
	if _, err := NewFleet(Options{StateDir: dir}); err == nil || !strings.Contains(err.Error(), "another daemon") {
		t.Errorf("a second fleet: %v", err)
	}
	go f.Close()
	if _, err := m.Ready(t.Context()); !errors.Is(err, ErrStopped) {
		t.Errorf("a waiter: %v", err)
	}
	f.Close()
	openFleet(t, Options{StateDir: dir})
}

func BenchmarkLease(b *testing.B) {
	m := start(b, Spec{Engine: driver.Attached, URL: enginetest.New(b, enginetest.Options{}).URL})
	for b.Loop() {
		l, _ := m.Lease(b.Context(), "")
		l.Release(false)
	}
}

func lease(t *testing.T, m *Model, prefer string) *Lease {
	t.Helper()
	l, err := m.Lease(t.Context(), prefer)
	check(t, err)
	t.Cleanup(func() { l.Release(false) })
	return l
}

func allReady(t *testing.T, m *Model, n int) {
	t.Helper()
	eventually(t, "every replica", func() bool {
		replicas := m.Status().Replicas
		return len(replicas) == n && !slices.ContainsFunc(replicas, func(r ReplicaStatus) bool { return r.State != StateReady })
	})
}

func TestAConversationKeepsItsReplicaUntilThatIsFull(t *testing.T) {
	spec := child(t, saying("local"))
	spec.Replicas, spec.MaxConcurrency, spec.ReplicaURLs = 2, 2, []string{enginetest.New(t, enginetest.Options{ContextTokens: 99}).URL}
	f := openFleet(t, Options{})
	m := apply(t, f, spec)
	allReady(t, m, 3)
	if m.Slots() != 6 || ready(t, m).ContextTokens != 99 {
		t.Errorf("%d slots, and %+v", m.Slots(), ready(t, m))
	}
	openers := map[string]bool{}
	for range 3 {
		l := lease(t, m, "")
		openers[l.Replica()] = true
		l.Release(false)
	}
	a := lease(t, m, "m#3")
	b := lease(t, m, "m#3")
	c := lease(t, m, "m#3")
	if a.Replica() != "m#3" || b.Replica() != "m#3" || c.Replica() == "m#3" || len(openers) != 3 {
		t.Errorf("went to %s, %s and %s; new conversations went to %v", a.Replica(), b.Replica(), c.Replica(), openers)
	}
	pid := pidOf(m)
	spec.Replicas = 3
	allReady(t, apply(t, f, spec), 4)
	if pidOf(m) != pid {
		t.Error("adding a replica restarted another")
	}
}

func TestARetryAvoidsTheReplicaThatFailed(t *testing.T) {
	broken := enginetest.New(t, enginetest.Options{Default: enginetest.Reply{Status: 500}})
	m := start(t, Spec{Engine: driver.Attached, URL: broken.URL, ReplicaURLs: []string{enginetest.New(t, enginetest.Options{}).URL}})
	allReady(t, m, 2)
	lease(t, m, "m#1").Release(true)
	for range 100 {
		l := lease(t, m, "m#1")
		l.Release(false)
		if l.Replica() != "m#2" {
			t.Fatal("it went back")
		}
	}
}

func TestRequestsThatRaceAnIdleUnloadAreAllServed(t *testing.T) {
	workers := filepath.Join(t.TempDir(), "workers")
	spec := child(t, enginetest.Child{WorkerFile: workers})
	spec.IdleUnload = duration(5 * time.Millisecond)
	m := start(t, spec)
	for i := range 10 {
		l := lease(t, m, "")
		pid := pidOf(m)
		pause(t.Context(), 10*time.Millisecond) // a lease outlasts the idle time
		_, err := post(t.Context(), l, hello)
		check(t, err)
		l.Release(false)
		eventually(t, "the unload", func() bool { return m.Status().State == StateUnloaded && (i%2 == 0 || !living(pid)) })
		if !m.Usable() || !m.Serving() || livingWorkers(t, workers) > 1 {
			t.Fatalf("%+v, with %d workers", m.Status(), livingWorkers(t, workers))
		}
	}
	if s := m.Status(); s.Restarts != 0 || s.Cause != "" {
		t.Errorf("got %+v", s)
	}
}

// Usable reports whether a request would be served, now or after a wait.
func (m *Model) Usable() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.unavailableLocked() == nil
}

func TestSlotsAndUsableDoNotAllocate(t *testing.T) {
	m := start(t, Spec{Engine: driver.Attached, URL: enginetest.New(t, enginetest.Options{}).URL})
	ready(t, m)
	if n := testing.AllocsPerRun(1000, func() { _, _ = m.Slots(), m.Usable() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

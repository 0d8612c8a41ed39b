package engine

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
)

const (
	brief = duration(20 * time.Millisecond)
	// terse is a request that even a slow engine would soon answer.
	terse = `{"stream":true}`
)

func mute(t *testing.T, dir string, pid int) {
	check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(pid)), nil, 0o600))
}

func TestAHealthyEngineThatYieldsNothingIsReplacedAndItsRequestsRetried(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	spec := child(t, enginetest.Child{MuteDir: dir, RequestFile: dir + "/requests"})
	spec.HangTimeout = brief
	m := start(t, spec)
	ready(t, m)
	pid := pidOf(m)
	mute(t, dir, pid)
	if _, err := chat(t.Context(), m, terse); err == nil {
		t.Fatal("a mute engine answered")
	}
	_, err := chat(t.Context(), m, terse)
	requests, _ := os.ReadFile(dir + "/requests")
	if s := m.Status(); err != nil || living(pid) || !strings.Contains(s.Cause, "hung") || strings.Count(string(requests), "\n") != 2 {
		t.Errorf("%v, with %+v after the requests %q", err, s, requests)
	}
}

func TestAnIdleEngineThatYieldsNothingIsFoundByProbes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	spec := child(t, enginetest.Child{MuteDir: dir})
	spec.HangTimeout = brief
	m := apply(t, openFleet(t, Options{ProbeAfter: time.Millisecond}), spec)
	ready(t, m)
	pid := pidOf(m)
	mute(t, dir, pid)
	eventually(t, "its replacement", func() bool { return !living(pid) && strings.Contains(m.Status().Cause, "makes no token") })
}

func TestAHungAttachedReplicaGetsNoTrafficUntilItMakesAToken(t *testing.T) {
	t.Parallel()
	var cured atomic.Bool
	hung := enginetest.New(t, enginetest.Options{})
	hung.Script(func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Hang: !cured.Load()} })
	m := start(t, Spec{Engine: driver.Attached, URL: hung.URL, HangTimeout: brief, ReplicaURLs: []string{enginetest.New(t, enginetest.Options{}).URL}})
	allReady(t, m, 2)
	if _, err := post(t.Context(), lease(t, m, "m#1"), terse); err == nil {
		t.Fatal("a mute engine answered")
	}
	eventually(t, "probes", func() bool { return len(hung.Requests()) > 2 })
	if l := lease(t, m, "m#1"); l.Replica() != "m#2" {
		t.Error("it got a request")
	}
	cured.Store(true)
	allReady(t, m, 2)
}

// Each engine is silent for many times hang_timeout, and fails its health checks meanwhile.
func TestABusyEngineIsNotTakenForHung(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		body     string
		counters bool
	}{
		"a long prompt":          {body: `{"stream":true,"prompt":"` + strings.Repeat("word ", 1000) + `"}`},
		"an answer in one piece": {body: `{"max_tokens":500}`},
		"counters that move":     {body: terse, counters: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake, done := enginetest.Handler(enginetest.Options{}), make(chan struct{})
			fake.Script(func(enginetest.Request) enginetest.Reply {
				fake.Unhealthy.Store(true)
				return enginetest.Reply{Wait: done}
			})
			var steps atomic.Int64
			spec := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/metrics" && c.counters {
					fmt.Fprintf(w, "llamacpp:requests_deferred 0\nllamacpp:n_decode_total %d\n", steps.Add(1))
				} else {
					fake.ServeHTTP(w, r)
				}
			})
			spec.HangTimeout = brief
			m := apply(t, openFleet(t, Options{HealthInterval: time.Millisecond, ScrapeInterval: time.Millisecond}), spec)
			l := lease(t, m, "")
			time.AfterFunc(50*time.Duration(brief), func() { fake.Unhealthy.Store(false); close(done) })
			if _, err := post(t.Context(), l, c.body); err != nil || len(fake.Requests()) != 1 {
				t.Errorf("%v, after %d requests", err, len(fake.Requests()))
			}
		})
	}
}

func TestAClientThatReadsSlowlyIsNoHang(t *testing.T) {
	t.Parallel()
	fake := enginetest.New(t, enginetest.Options{Default: enginetest.Reply{Stall: make(chan struct{})}})
	m := start(t, Spec{Engine: driver.Attached, URL: fake.URL, HangTimeout: brief})
	resp, err := lease(t, m, "").Post(t.Context(), Request{Path: chatPath, Body: []byte(terse), Streamed: true})
	check(t, err)
	defer resp.Body.Close()
	pause(t.Context(), 50*time.Duration(brief))
	if m.Status().Cause != "" {
		t.Errorf("got %+v", m.Status())
	}
}

func TestKeepAlivesAndRolesAreNoProgress(t *testing.T) {
	t.Parallel()
	spec := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.URL.Path == chatPath && r.Context().Err() == nil {
			fmt.Fprint(w, ": ping\n\n", `data: {"choices":[{"delta":{"role":"assistant","content":""}}]}`, "\n\n")
			_ = http.NewResponseController(w).Flush()
			pause(r.Context(), 10*time.Millisecond)
		}
	})
	spec.HangTimeout = brief
	if _, err := chat(t.Context(), start(t, spec), terse); err == nil || !strings.Contains(err.Error(), "hung") {
		t.Error(err)
	}
}

func TestAnEngineFromTheFileIsSentNothingThatNobodyAskedFor(t *testing.T) {
	dir := t.TempDir()
	attached := enginetest.New(t, enginetest.Options{})
	spec := child(t, enginetest.Child{RequestFile: dir + "/requests"})
	spec.HangTimeout, spec.ReplicaURLs = duration(time.Millisecond), []string{attached.URL}
	m := apply(t, openFleet(t, Options{HealthInterval: time.Millisecond}), spec)
	allReady(t, m, 2)
	m.Restart()
	allReady(t, m, 2)
	lease(t, m, "m#1").Release(true)
	pause(t.Context(), 5*time.Duration(brief))
	if exists(dir+"/requests") || len(attached.Requests()) > 0 {
		t.Error("it got a generation request")
	}
}

func TestTheAllowanceFollowsThePaceThatWasSeen(t *testing.T) {
	m := start(t, Spec{Engine: driver.Attached, URL: enginetest.New(t, enginetest.Options{}).URL})
	l := lease(t, m, "")
	if _, err := post(t.Context(), l, terse); err != nil || l.instance.slowestPrompt.Load() == 0 {
		t.Errorf("no pace was seen: %v", err)
	}
	const turn = 200_000 // bytes
	for _, c := range []struct {
		took []time.Duration
		want time.Duration
	}{
		{nil, maxAllowance},
		{[]time.Duration{time.Millisecond}, 100 * time.Second},
		{[]time.Duration{20 * time.Second, time.Millisecond}, 400 * time.Second},
		{[]time.Duration{10 * time.Minute}, maxAllowance},
	} {
		in := &instance{server: driver.ServerNamed("")}
		for _, took := range c.took {
			in.notePromptTime(turn, took)
		}
		if got := in.allowance([]*Lease{{current: sentRequest{unreadBytes: turn}}}).Round(time.Second); got != c.want {
			t.Errorf("after %v it is %s", c.took, got)
		}
	}
}

func TestAHangIsFoundAlthoughItsClientsGiveUpFirst(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	spec := child(t, enginetest.Child{MuteDir: dir})
	spec.HangTimeout = 5 * brief
	m := start(t, spec)
	ready(t, m)
	pid := pidOf(m)
	mute(t, dir, pid)
	eventually(t, "its replacement", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Duration(brief))
		defer cancel()
		if l, err := m.Lease(ctx, ""); err == nil {
			_, _ = post(ctx, l, hello)
			l.Release(false)
		}
		pause(t.Context(), 15*time.Duration(brief))
		return !living(pid)
	})
}

func TestAYoungEngineThatFailsEveryRequestIsReplaced(t *testing.T) {
	t.Parallel()
	spec := child(t, enginetest.Child{Options: enginetest.Options{Default: enginetest.Reply{Status: 500}}})
	spec.HangTimeout = brief
	m := start(t, spec)
	for range suspectFailures {
		lease(t, m, "").Release(true)
	}
	eventually(t, "its replacement", func() bool { return strings.Contains(m.Status().Cause, "makes no token") })
}

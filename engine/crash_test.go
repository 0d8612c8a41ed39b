package engine

import (
	"context"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
)

// failInFlight sends a request, calls upset once the engine has it, and returns its lease after it has failed.
func failInFlight(t *testing.T, m *Model, arrived func() bool, upset func()) *Lease {
	t.Helper()
	l := lease(t, m, "")
	failed := make(chan error)
	go func() {
		_, err := post(t.Context(), l, terse)
		failed <- err
	}()
	eventually(t, "the request's arrival", arrived)
	upset()
	if <-failed == nil {
		t.Fatal("the request succeeded")
	}
	return l
}

// hangingChild is an engine that answers no request, and a test of whether one has arrived.
func hangingChild(t *testing.T) (Spec, func() bool) {
	requests := t.TempDir() + "/requests"
	c := enginetest.Child{RequestFile: requests}
	c.Default.Hang = true
	return child(t, c), func() bool { return exists(requests) }
}

func TestARequestInFlightAtAnExitHasCrashedButOneSentLaterHasNot(t *testing.T) {
	spec, arrived := hangingChild(t)
	m := start(t, spec)
	late := lease(t, m, "")
	pid := pidOf(m)
	l := failInFlight(t, m, arrived, func() { check(t, syscall.Kill(pid, syscall.SIGKILL)) })
	if !l.Crashed(t.Context()) {
		t.Error("the exit was not reported")
	}
	eventually(t, "the exit", func() bool { return !living(pid) })
	if _, err := post(t.Context(), late, terse); err == nil || late.Crashed(t.Context()) {
		t.Errorf("a request that never arrived is blamed: %v", err)
	}
}

func TestARequestInFlightAtAHangHasCrashed(t *testing.T) {
	spec, arrived := hangingChild(t)
	spec.HangTimeout = brief
	if l := failInFlight(t, start(t, spec), arrived, func() {}); !l.Crashed(t.Context()) {
		t.Error("the hang was not reported")
	}
}

func TestARequestCutByADrainHasNotCrashed(t *testing.T) {
	spec, arrived := hangingChild(t)
	m := apply(t, openFleet(t, Options{DrainTimeout: time.Millisecond}), spec)
	l := failInFlight(t, m, arrived, m.Restart)
	ready(t, m)
	if l.Crashed(t.Context()) {
		t.Error("a restart counts as a crash")
	}
}

func TestAServerErrorIsACrashOnlyIfHealthFailsToo(t *testing.T) {
	for _, dies := range []bool{false, true} {
		fake := enginetest.New(t, enginetest.Options{})
		fake.Script(func(enginetest.Request) enginetest.Reply {
			fake.Unhealthy.Store(dies)
			return enginetest.Reply{Status: http.StatusInternalServerError}
		})
		l := lease(t, start(t, Spec{Engine: driver.Attached, URL: fake.URL}), "")
		if _, err := post(t.Context(), l, hello); err == nil || l.Crashed(t.Context()) != dies {
			t.Errorf("want crashed = %v, after %v", dies, err)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if !dies && l.Crashed(ended) {
			t.Error("a client that left makes it a crash")
		}
	}
}

func TestAnAttachedEngineThatWentAwayHasCrashed(t *testing.T) {
	fake := enginetest.Handler(enginetest.Options{Default: enginetest.Reply{Hang: true}})
	server := httptest.NewServer(fake)
	defer server.Close()
	m := start(t, Spec{Engine: driver.Attached, URL: server.URL})
	l := failInFlight(t, m, func() bool { return fake.Active() == 1 }, func() {
		check(t, server.Listener.Close())
		server.CloseClientConnections()
	})
	if !l.Crashed(t.Context()) {
		t.Error("its end was not reported")
	}
}

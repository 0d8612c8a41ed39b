package engine

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
)

func serve(t *testing.T, h http.HandlerFunc) Spec {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return Spec{Engine: driver.Attached, URL: server.URL}
}

func TestAFailedLeaseForcesAHealthCheck(t *testing.T) {
	fake := enginetest.New(t, enginetest.Options{})
	m := start(t, Spec{Engine: driver.Attached, URL: fake.URL})
	l, err := m.Lease(t.Context(), "")
	check(t, err)
	fake.Unhealthy.Store(true)
	l.Release(true)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Lease(impatient, l.Replica()); !errors.Is(err, context.Canceled) {
		t.Fatalf("leased without a check: %v", err)
	}
	fake.Unhealthy.Store(false)
	_, err = chat(t.Context(), m, hello)
	check(t, err)
}

func TestABusyEngineIsNotJudgedByItsHealth(t *testing.T) {
	var working atomic.Pointer[Lease]
	var refusals atomic.Int32
	m := apply(t, openFleet(t, Options{HealthInterval: time.Millisecond}), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if l := working.Load(); l != nil {
			l.instance.outputReads.Add(1)
			refusals.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	l, err := m.Lease(t.Context(), "")
	check(t, err)
	working.Store(l)
	eventually(t, "many checks", func() bool { return refusals.Load() > 5*maxHealthMisses })
	if s := m.Status(); s.State != StateReady || s.Cause != "" {
		t.Errorf("got %+v", s)
	}
}

func TestAnAttachedEngineComesBackByItself(t *testing.T) {
	fake := enginetest.New(t, enginetest.Options{})
	fake.Unhealthy.Store(true)
	m := start(t, Spec{Engine: driver.Attached, URL: fake.URL})
	if _, err := m.Ready(t.Context()); !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), fake.URL) {
		t.Fatal(err)
	}
	fake.Unhealthy.Store(false)
	eventually(t, "recovery", m.Serving)
}

func TestAWrongKeyIsNamed(t *testing.T) {
	m := start(t, Spec{Engine: driver.Attached, URL: enginetest.New(t, enginetest.Options{APIKey: "right"}).URL, APIKey: "wrong"})
	if _, err := m.Ready(t.Context()); err == nil || !strings.Contains(err.Error(), "api_key") {
		t.Error(err)
	}
}

func TestAnUnknownServerIsAssumedToDoNothingSpecial(t *testing.T) {
	fake := enginetest.New(t, enginetest.Options{Model: "theirs"})
	m := start(t, Spec{Engine: driver.Attached, URL: fake.URL})
	if info := ready(t, m); info.ContextTokens != 0 || info.Profile.Salts || info.Profile.StreamOptions != "" || info.Profile.Model != "theirs" {
		t.Errorf("got %+v", info)
	}
	if _, err := m.CountTokens(t.Context(), []byte(hello)); !errors.Is(err, ErrNoTokenizer) {
		t.Error(err)
	}
	large := strings.Repeat("x", 4<<20)
	if _, err := chat(t.Context(), m, large); err != nil || string(fake.Requests()[0].Body) != large {
		t.Errorf("a large body: %v", err)
	}
}

func TestOllamaIsKnownToTruncateAtItsLoadedWindow(t *testing.T) {
	spec := serve(t, func(w http.ResponseWriter, r *http.Request) {
		answer, ok := map[string]string{
			"/v1/models":   `{"data":[{"id":"cold:latest"},{"id":"warm:7b"}]}`,
			"/api/version": `{"version":"0.24.0"}`,
			"/api/ps":      `{"models":[{"name":"warm:7b","context_length":16384}]}`,
			"/api/show":    `{"capabilities":["completion","vision"]}`,
		}[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	})
	if _, err := start(t, spec).Ready(t.Context()); err == nil || !strings.Contains(err.Error(), "cold:latest, warm:7b") {
		t.Errorf("with no source: %v", err)
	}
	for _, c := range []struct {
		source      string
		given, want int64
	}{{"cold", 0, 4096}, {"cold", 32768, 32768}, {"warm:7b", 0, 16384}, {"warm:7b", 32768, 16384}} {
		spec.Source, spec.ContextTokens = c.source, c.given
		if info := ready(t, start(t, spec)); !info.Truncates || info.ContextTokens != c.want || !info.Profile.Vision {
			t.Errorf("%+v: %+v", c, info)
		}
	}
}

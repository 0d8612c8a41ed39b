package gpu

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestReadingsGoStaleWithACauseAndRecover(t *testing.T) {
	const good = `echo '{"devices":[{"uuid":"GPU-1"}]}'`
	for name, c := range map[string]struct{ then, cause string }{
		"error": {`echo '{"cause":"versions differ"}'`, "versions differ"},
		"crash": {`kill -SEGV $$`, "sampler failed"},
		"hang":  {`exec sleep 600`, "has not answered"},
	} {
		t.Run(name, func(t *testing.T) {
			m := NewMonitor(Options{Command: []string{"sh", "-c", good + "; " + c.then}, Timeout: time.Second})
			<-m.follow(t.Context(), func(s Snapshot) bool { m.record(s); return true })
			if s := m.Snapshot(); !s.Stale || len(s.Devices) != 1 || !strings.Contains(s.Cause, c.cause) {
				t.Fatalf("got %+v", s)
			}
			if s := m.Once(t.Context()); s.Stale || s.Cause != "" {
				t.Errorf("after recovery: %+v", s)
			}
		})
	}
}

func TestASamplerThatEndsIsRunAgain(t *testing.T) {
	script := `if mkdir "$0"; then echo '{"cause":"no driver"}'; else echo '{"devices":[{"uuid":"GPU-1"}]}'; fi`
	m := NewMonitor(Options{Command: []string{"sh", "-c", script, filepath.Join(t.TempDir(), "ran")}, Retry: time.Millisecond})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go m.Run(ctx)
	for tick := time.Tick(time.Millisecond); len(m.Snapshot().Devices) == 0; <-tick {
		if ctx.Err() != nil {
			t.Fatalf("still %+v", m.Snapshot())
		}
	}
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
)

// unevenEngine streams without end, but gives nothing more to a request that
// holds "early" or "late" until resume is closed: before or after its first token.
type unevenEngine struct {
	metrics bool
	queued  atomic.Int64
	resume  chan struct{}
}

func (e *unevenEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	send := func() {
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"x"}}]}`, "\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	switch {
	case r.URL.Path == "/metrics" && e.metrics:
		fmt.Fprintf(w, "vllm:num_requests_running 2\nvllm:num_requests_waiting %d\n", e.queued.Load())
	case r.URL.Path != chatPath:
		enginetest.Handler(enginetest.Options{}).ServeHTTP(w, r)
	case strings.Contains(string(body), "steady"):
		for r.Context().Err() == nil {
			send()
			pause(r.Context(), time.Millisecond)
		}
	case strings.Contains(string(body), `"stream"`):
		if strings.Contains(string(body), "late") {
			send()
		}
		select {
		case <-e.resume:
		case <-r.Context().Done():
		}
	}
}

// besideASteadyStream attaches the engine, and keeps one stream moving on it until stop is called.
func besideASteadyStream(t *testing.T, e *unevenEngine) (m *Model, stop func()) {
	spec := serve(t, e.ServeHTTP)
	spec.HangTimeout = 10 * brief
	m = apply(t, openFleet(t, Options{ScrapeInterval: time.Millisecond}), spec)
	ctx, stop := context.WithCancel(t.Context())
	steady := lease(t, m, "")
	go func() {
		if _, err := post(ctx, steady, `{"stream":true,"steady":1}`); ctx.Err() == nil {
			t.Errorf("the steady stream ended: %v", err)
		}
	}()
	eventually(t, "the steady stream", func() bool { return steady.reads.Load() > readsToDecode })
	return m, stop
}

func TestOneStalledStreamIsEndedAndItsEngineIsNot(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		body       string
		metrics    bool
		othersStop bool
	}{
		"in mid-answer":               {body: `{"stream":true,"late":1}`, metrics: true},
		"on a server with no metrics": {body: `{"stream":true,"late":1}`},
		"before its first token":      {body: `{"stream":true}`, metrics: true},
		"after the others have ended": {body: `{"stream":true,"late":1}`, othersStop: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, stopOthers := besideASteadyStream(t, &unevenEngine{metrics: c.metrics})
			defer stopOthers()
			if c.othersStop {
				time.AfterFunc(7*time.Duration(brief), stopOthers)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			l := lease(t, m, "")
			if _, err := post(ctx, l, c.body); !errors.Is(err, ErrStalled) || l.Crashed(ctx) {
				t.Errorf("it ended with %v", err)
			}
			if s := m.Status(); s.State != StateReady || s.Cause != "" {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestARequestThatIsSilentForAReasonIsNotEnded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		body    string
		metrics bool
		queued  int64
	}{
		"queued":                   {body: `{"stream":true}`, metrics: true, queued: 1},
		"perhaps queued":           {body: `{"stream":true}`},
		"preempted":                {body: `{"stream":true,"late":1}`, metrics: true, queued: 1},
		"in a long prefill":        {body: `{"stream":true,"prompt":"` + strings.Repeat("word ", 50_000) + `"}`, metrics: true},
		"holding back a tool call": {body: `{"stream":true,"late":1,"tools":[]}`, metrics: true},
		"answered in one piece":    {body: `{"stream":false}`, metrics: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := &unevenEngine{metrics: c.metrics, resume: make(chan struct{})}
			e.queued.Store(c.queued)
			m, stopOthers := besideASteadyStream(t, e)
			defer stopOthers()
			time.AfterFunc(60*time.Duration(brief), func() { close(e.resume) })
			if _, err := post(t.Context(), lease(t, m, ""), c.body); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAStallBehindAQueueThatNeverEmptiesEndsOnceLaterRequestsPassIt(t *testing.T) {
	for _, overtaken := range []bool{false, true} {
		in := newInstance(nil)
		in.server = driver.ServerNamed(driver.VLLM)
		var d stallDetector
		waiting := []*Lease{{}}
		var endedAfter time.Duration
		for elapsed := time.Second; elapsed < time.Hour && endedAfter == 0; elapsed += time.Second {
			now := in.startedAt.Add(elapsed)
			in.outputReads.Add(1)
			if overtaken {
				in.noteAnswered(now)
			}
			seen := observation{now: now, timeout: time.Minute, waiting: waiting, metrics: &driver.Metrics{Waiting: 1, ReadAt: now}}
			if len(d.observe(in, seen)) > 0 {
				endedAfter = elapsed.Round(time.Minute)
			}
		}
		if overtaken && endedAfter != time.Minute+maxAllowance || !overtaken && endedAfter != 0 {
			t.Errorf("overtaken = %v: it ended after %s", overtaken, endedAfter)
		}
	}
}

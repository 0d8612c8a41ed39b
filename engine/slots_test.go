package engine

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/internal/gateway/scheduler"
)

// kvLimited runs as many requests as its KV cache holds, and queues the rest, as vLLM does.
type kvLimited struct {
	*enginetest.Engine
	running chan struct{}
	waiting atomic.Int64
	finish  chan struct{} // each receive ends one running request
}

func (e *kvLimited) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/metrics":
		fmt.Fprintf(w, "# TYPE vllm:num_requests_running gauge\nvllm:num_requests_running{model_name=\"a b}\"} %d.0\n"+
			"vllm:num_requests_waiting{engine=\"0\"} %d.0\nvllm:num_requests_waiting_by_reason{reason=\"x\"} 99\nvllm:kv_cache_usage_perc{engine=\"0\"} %g\n",
			len(e.running), e.waiting.Load(), float64(len(e.running))/float64(cap(e.running)))
		return
	case chatPath:
		e.waiting.Add(1)
		e.running <- struct{}{}
		e.waiting.Add(-1)
		<-e.finish
		<-e.running
	}
	e.Engine.ServeHTTP(w, r)
}

func TestRequestsWaitInTheFairQueueAndNotInAKVLimitedEngine(t *testing.T) {
	for _, capacity := range []int{4, 100} {
		const clients = 150
		e := &kvLimited{Engine: enginetest.Handler(enginetest.Options{OwnedBy: driver.VLLM}), running: make(chan struct{}, capacity), finish: make(chan struct{})}
		f := openFleet(t, Options{ScrapeInterval: time.Millisecond})
		m := apply(t, f, serve(t, e.ServeHTTP))
		queue := scheduler.NewQueue(time.Hour, func() []scheduler.Replica { return []scheduler.Replica{{Slots: m.Slots()}} })
		f.OnSlots(func(string) { queue.Refill() })
		eventually(t, "its metrics", func() bool { return m.Status().Replicas[0].Occupancy != nil })

		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		for range clients {
			running.Go(func() {
				for ctx.Err() == nil {
					ticket, _ := queue.Enter("flood", 0)
					if ticket.Wait(ctx, scheduler.Request{Client: "flood"}) == nil {
						_, _ = chat(ctx, m, hello)
					}
					ticket.Leave(scheduler.Usage{})
				}
			})
		}
		defer func() { stop(); close(e.finish); running.Wait() }()
		// The engine is full at every step. Once the first burst is through, at most two requests stand by in it.
		const steps, burst = 150, 100
		fair := 0
		for step := range steps {
			eventually(t, "a full engine", func() bool { return len(e.running) == capacity })
			seen := m.Status().Replicas[0].Occupancy
			eventually(t, "a scrape", func() bool { return m.Status().Replicas[0].Occupancy != seen })
			if _, queued := queue.Depth(); step >= burst && e.waiting.Load() <= 2 && queued >= clients-capacity-3 {
				fair++
			}
			e.finish <- struct{}{}
		}
		if fair < (steps-burst)*3/4 {
			t.Errorf("with room for %d, the waiting was here in only %d steps", capacity, fair)
		}
	}
}

func TestSlotsAreFixedByMaxConcurrencyAndBoundedByTheEngine(t *testing.T) {
	m := start(t, Spec{Engine: driver.Attached, MaxConcurrency: 40, URL: enginetest.New(t, capable).URL})
	eventually(t, "its metrics", func() bool { return m.Status().Replicas[0].Occupancy != nil })
	if m.Slots() != 40 {
		t.Errorf("%d slots", m.Slots())
	}
}

func TestTheSlotLimitStopsGrowingAtItsBound(t *testing.T) {
	if next := nextSlotLimit(mostSlots, mostSlots, nil, &driver.Metrics{Running: mostSlots, KVUse: new(0.01)}); next != mostSlots {
		t.Errorf("grew to %d", next)
	}
}

func TestAnEngineThatTellsItsCacheIsLimitedOnlyWhenItsBatchStaysFull(t *testing.T) {
	reading := func(running, waiting int) *driver.Metrics { return &driver.Metrics{Running: running, Waiting: waiting} }
	for name, c := range map[string]struct {
		limit, sent int
		before, now *driver.Metrics
		want        int
	}{
		"half full":              {32, 16, reading(9, 0), reading(16, 0), 64},
		"quiet":                  {64, 1, reading(1, 0), reading(1, 0), 64},
		"behind one long prompt": {64, 30, reading(25, 0), reading(20, 10), 64},
		"a full batch":           {64, 30, reading(8, 22), reading(8, 22), 9},
		"at the bound":           {mostSlots, mostSlots, nil, reading(mostSlots, 0), mostSlots},
	} {
		if got := nextSequenceLimit(c.limit, c.sent, c.before, c.now); got != c.want {
			t.Errorf("%s: the limit is %d, want %d", name, got, c.want)
		}
	}
}

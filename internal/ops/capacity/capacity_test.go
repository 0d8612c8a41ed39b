package capacity

import (
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/internal/gateway/scheduler"
	"launchpad/internal/ops/capacity/workload"
	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
)

// box is one model, its monitor and a clock.
type box struct {
	*Monitor
	db    *store.DB
	model Model
	now   time.Time
}

// newBox has the cache and the costs of the simulated pair of H100s.
func newBox(t *testing.T) *box {
	b := &box{db: storetest.New(t), now: time.Now().Truncate(time.Hour)}
	b.model = Model{
		Status: engine.Status{Name: "coder", State: engine.StateReady, Replicas: []engine.ReplicaStatus{{State: engine.StateReady, Slots: 256}}},
		Load: scheduler.Snapshot{
			MaxWait: 4 * time.Minute, GPUCache: 2_237_040, Slots: 256,
			Costs: scheduler.Costs{Learned: true, Step: 4.5e-3, Read: 18e-9, Prompt: 14e-6, Attend: 0.65e-9},
		},
	}
	b.open()
	return b
}

func (b *box) open() {
	b.Monitor = Open(b.db, slog.New(slog.DiscardHandler), func() []Model { return []Model{b.model} })
}

func (b *box) pass(length time.Duration) {
	for range length / SampleEvery {
		b.now = b.now.Add(SampleEvery)
		b.Sample(b.now)
	}
}

func (b *box) report() ModelReport { return b.Report(7, b.now).Models[0] }

// work has ten developers send generated turns, which all start on time and find their context cached.
func (b *box) work(conversations int) {
	sent := 0
	for _, conversation := range (workload.Generator{Seed: 1}).Conversations(conversations) {
		for _, turn := range conversation {
			b.Observe(Turn{
				Model: "coder", Client: fmt.Sprint(sent % 10), Answered: true, Start: time.Second / 5, Took: 3 * time.Second,
				Pause:  time.Duration(min(turn.Pause, 300) * float64(time.Second)),
				Prompt: int64(turn.Prompt), Reusable: int64(turn.Reused), Cached: int64(turn.Reused), Output: int64(turn.Output),
			}, b.now)
			sent++
			if sent%10 == 0 {
				b.pass(55 * time.Second)
			}
		}
	}
}

// send has so many developers send a turn each, a second apart.
func (b *box) send(developers int, start time.Duration) {
	for n := range developers {
		b.Observe(Turn{Model: "coder", Client: fmt.Sprint(n), Start: start}, b.now)
		b.pass(time.Second)
	}
}

// The simulated engine carries about 36 developers at work, and about 72 with 400 GiB of host cache.
func TestALightLoadForecastsWhatTheEngineCarries(t *testing.T) {
	b := newBox(t)
	b.work(200)
	plain := b.model
	for _, c := range []struct {
		name    string
		change  func(*Model)
		carried float64
		advice  Change
	}{
		{"as it is", func(*Model) {}, 36, AddHostCache},
		{"with a host cache", func(m *Model) { m.Load.HasHostCache, m.Load.HostCache = true, 8_738_000 }, 72, AddReplica},
		{"with a host cache too small to help", func(m *Model) { m.Load.HasHostCache, m.Load.HostCache = true, 2_300_000 }, 36, GrowHostCache},
		{"with few slots so far, which grow with the load", func(m *Model) {
			m.Status.Replicas = []engine.ReplicaStatus{{State: engine.StateReady, Slots: 2, Occupancy: &engine.Occupancy{KVUse: new(0.1)}}}
		}, 36, AddHostCache},
		{"with two replicas", func(m *Model) {
			m.Status.Replicas = append(m.Status.Replicas, m.Status.Replicas...)
			m.Load.GPUCache *= 2
		}, 72, AddHostCache},
	} {
		b.model = plain
		c.change(&b.model)
		h := b.report().Headroom
		if h.Carried == nil || math.Abs(float64(*h.Carried)/c.carried-1) > 0.15 || *h.More != *h.Carried-10 || h.Advice.Change != c.advice {
			t.Errorf("%s: want about %.0f and %s, got %s %s %+v", c.name, c.carried, c.advice, h.Summary, h.Notes, h.Advice)
		}
	}
}

func TestTheAdviceIsAboutWhatHoldsTheModelBack(t *testing.T) {
	b := newBox(t)
	b.work(10)
	b.model.Load.HasHostCache = true
	plain := b.model
	for want, change := range map[Change]func(*Model){
		AddSlots:      func(m *Model) { m.Status.Replicas = []engine.ReplicaStatus{{State: engine.StateReady, Slots: 1}} },
		QuantizeCache: func(m *Model) { m.Spec.Engine, m.Load.GPUCache = driver.VLLM, 150_000 },
		AddReplica: func(m *Model) {
			m.Spec = engine.Spec{Engine: driver.VLLM, Args: []string{"--kv-cache-dtype=fp8"}}
			m.Load.GPUCache = 150_000
		},
		FasterModel: func(m *Model) { m.Load.Costs.Prompt = 0.02 },
	} {
		b.model = plain
		change(&b.model)
		if h := b.report().Headroom; h.Advice.Change != want {
			t.Errorf("want %s, got %s %+v", want, h.Summary, h.Advice)
		}
	}
}

func TestThereIsNoForecastFromTooLittleData(t *testing.T) {
	b := newBox(t)
	b.model.Load.Costs.Learned = false
	for _, missing := range []string{"the last 7 days had 0", "still being learned"} {
		if h := b.report().Headroom; h.Carried != nil || h.More != nil || h.Advice != nil || !strings.Contains(h.Summary, missing) {
			t.Errorf("want no forecast, since %s; got %+v", missing, h)
		}
		b.work(5)
	}
}

func TestRealWaitsOverruleTheForecastUntilTheSetupChanges(t *testing.T) {
	b := newBox(t)
	b.work(10)
	for range 10 {
		b.send(20, 30*time.Second)
	}
	b.pass(time.Hour)
	if h := b.report().Headroom; *h.Carried != 19 || *h.More != -1 {
		t.Errorf("after 20 developers waited: %s", h.Summary)
	}
	b.model.Load.HasHostCache = true
	if h := b.report().Headroom; *h.Carried < 30 || *h.Carried > 45 || h.AtMost < 50 {
		t.Errorf("with a host cache that has never been full: %s", h.Summary)
	}
}

func TestAnOverloadIsToldOnlyWhileItLasts(t *testing.T) {
	b := newBox(t)
	expect := func(when, how string) {
		t.Helper()
		overloads := b.Overloads(b.now)
		if (how == "") != (len(overloads) == 0) || how != "" && !strings.Contains(overloads[0].How, how) {
			t.Errorf("%s: got %+v, want %q", when, overloads, how)
		}
	}
	b.model.Load.Running = 1
	b.send(5, 30*time.Second)
	expect("with slow turns that had the engine to themselves", "")
	b.model.Load.Running = 8
	b.send(5, 30*time.Second)
	expect("with slow turns side by side", "10 of 10 turns")
	b.pass(calmAfter + time.Second)
	expect("a minute later", "")

	b.pass(AtWork)
	waiter := scheduler.Waiter{Client: "ci", Since: b.now, Reason: scheduler.ForCache}
	b.model.Load.Waiting = []scheduler.Waiter{waiter, waiter, waiter}
	b.pass(StartWithin + time.Second)
	expect("while no turn ends at all", "3 of 3 turns")
	b.model.Load.Waiting = b.model.Load.Waiting[:1]
	b.pass(calmAfter)
	expect("with a queue that never empties", "most of the last minute")
}

func TestHistoryOutlivesARestartButNotItsThirtyDays(t *testing.T) {
	b := newBox(t)
	b.work(5)
	b.model.Load.WorkingSet = 3_000_000
	b.model.Load.Waiting = []scheduler.Waiter{{Client: "ci", Since: b.now}}
	b.Observe(Turn{Model: "coder", Client: "ci", Answered: true, Start: 42 * time.Second, Prompt: 90_000, Reusable: 88_000, Cached: 8000}, b.now)
	b.Observe(Turn{Model: "coder", Client: "ci", Answered: true, Prompt: 90_000, Reusable: 88_000, Cached: 87_936}, b.now)
	b.Observe(Turn{Model: "coder", Client: "ci", Answered: true, Prompt: 90_000, Reusable: 88_000, Cached: -1}, b.now)
	b.pass(30 * time.Minute)
	b.model.Load.Waiting = nil
	b.pass(2 * AtWork)
	before := b.report()
	if p := before.Period; p.SaturatedHours != 0.5 || p.LostReads != 80_000 || p.LongestWait != 42 || p.LateTurns != 1 || p.PeakWorkingSet != 3_000_000 {
		t.Errorf("got %+v", p)
	}

	restart := func() {
		if err := b.Save(b.now); err != nil {
			t.Fatal(err)
		}
		b.open()
	}
	restart()
	b.model.Load.Costs = scheduler.Costs{}
	if after := b.report(); after.Period != before.Period || !reflect.DeepEqual(after.Headroom, before.Headroom) {
		t.Errorf("before a restart: %+v\nafter it: %+v", before, after)
	}
	b.now = b.now.Add((HistoryDays + 1) * day)
	restart()
	if left := len(b.history.hours); left != 0 {
		t.Errorf("%d hours are kept for too long", left)
	}
}

func TestABenchmarkLeavesNoTrace(t *testing.T) {
	b := newBox(t)
	waiter := scheduler.Waiter{Client: meter.BenchClient, Since: b.now}
	b.model.Load.Waiting = []scheduler.Waiter{waiter, waiter, waiter}
	b.model.Load.Clients, b.model.Load.Running, b.model.Load.WorkingSet = 1, 30, 5_000_000
	for range 20 {
		b.Observe(Turn{Model: "coder", Client: meter.BenchClient, Start: time.Minute}, b.now)
		b.pass(10 * time.Second)
	}
	if r := b.report(); r.Overloaded || r.Period != (Figures{}) || !r.Now.Benchmark {
		t.Errorf("got %+v", r)
	}
}

func TestAClientSeesOnlyItsOwnTurnsAndModels(t *testing.T) {
	b := newBox(t)
	own := scheduler.Waiter{Client: "ci", Since: b.now, Reason: scheduler.ForRotation}
	other := scheduler.Waiter{Client: "other", Since: b.now.Add(-time.Minute)}
	b.model.Load.Waiting = []scheduler.Waiter{other, other, other, own}
	anyModel, noModel := func(string) bool { return true }, func(string) bool { return false }
	want := []Queue{{Model: "coder", Overloaded: true, Own: []scheduler.Waiter{own}, Others: 3, MaxWait: 4 * time.Minute}}
	if got := b.Queues("ci", anyModel, b.now); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := b.Queues("stranger", noModel, b.now); got != nil {
		t.Errorf("a client that may not use the model is told %+v", got)
	}
}

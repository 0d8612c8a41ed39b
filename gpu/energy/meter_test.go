package energy

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/pricing"
)

var start = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// The process groups of the models' engines, and one that is no engine's.
const coder, embed, stranger = 100, 200, 300

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// box is a machine with a clock.
type box struct {
	*Meter
	t        testing.TB
	now      time.Time
	counters [2]uint64
}

func newBox(t testing.TB) *box {
	db, log := storetest.New(t), slog.New(slog.DiscardHandler)
	ledger := must(meter.Open(db, log, time.UTC))
	t.Cleanup(func() { _ = ledger.Close() })
	return &box{Meter: must(Open(db, ledger, log)), t: t, now: start}
}

func (b *box) restart() {
	b.Save()
	b.Meter = must(Open(b.db, b.ledger, b.log))
}

// card is a GPU's steady state: what it draws, and the GiB that each process group holds.
type card struct {
	watts, percent uint32
	holds          map[int]uint64
}

func models(busy string) []engine.Status {
	return []engine.Status{
		{Name: "coder", InFlight: strings.Count(busy, "coder"), Adapters: []string{"sql", "embed"}, Replicas: []engine.ReplicaStatus{{Name: "coder", PID: coder}}},
		{Name: "embed", InFlight: strings.Count(busy, "embed"), Replicas: []engine.ReplicaStatus{{Name: "embed", PID: embed}}},
		{Name: "attached", Replicas: []engine.ReplicaStatus{{Name: "attached"}}},
	}
}

// run reads the cards at both ends of a time, and every 10 s between, while the models named in busy have requests.
func (b *box) run(length time.Duration, busy string, cards ...card) {
	for end := b.now.Add(length); ; b.now = b.now.Add(10 * time.Second) {
		s := gpu.Snapshot{Time: b.now}
		for i, c := range cards {
			d := gpu.Device{UUID: string(rune('A' + i)), UtilizationPercent: &c.percent, PowerWatts: new(float64(c.watts)), EnergyMillijoules: new(b.counters[i])}
			for group, gib := range c.holds {
				d.Processes = append(d.Processes, gpu.Process{MemoryBytes: new(gib<<30 - 1), Groups: []int{group}})
			}
			s.Devices = append(s.Devices, d)
			if b.now.Before(end) {
				b.counters[i] += uint64(c.watts) * 10_000
			}
		}
		b.Record(s, models(busy))
		if !b.now.Before(end) {
			return
		}
	}
}

// serve commits a request that arrives now.
func (b *box) serve(model, client string, tokens pricing.Tokens) {
	row := &meter.Row{ID: meter.NewID(b.now), Outcome: meter.Answered, Tokens: tokens}
	row.Labels[meter.Model], row.Labels[meter.Client] = model, client
	if err := b.ledger.Commit(row); err != nil {
		b.t.Fatal(err)
	}
}

func (b *box) enter(electricity, hardware, lifetime string, inService time.Time) {
	f := must(TypedFigures{electricity, hardware, lifetime, ""}.Parse())
	f.InService = inService
	err := settingtest.Apply(b.db, func(change *setting.Change) error { return b.SetFigures(change, setting.Any, &f) })
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *box) report() TrueCost { b.Save(); return must(b.TrueCost(time.Time{}, time.Time{}, b.now)) }

func show(v any) string { return string(must(json.Marshal(v))) }

func TestARecordedH100IsAccountedForToTheMillijoule(t *testing.T) {
	b := newBox(t)
	for line := range bytes.Lines(must(os.ReadFile("../../testdata/h100-nvml.jsonl"))) {
		var f struct {
			Millis    int64                `json:"t_ms"`
			Energy    *uint64              `json:"GetTotalEnergyConsumption"`
			Rates     struct{ Gpu uint32 } `json:"GetUtilizationRates"`
			Processes []any                `json:"GetComputeRunningProcesses"`
		}
		if json.Unmarshal(line, &f) != nil || f.Energy == nil {
			continue
		}
		d, busy := gpu.Device{UUID: "A", EnergyMillijoules: f.Energy, UtilizationPercent: &f.Rates.Gpu}, ""
		for range f.Processes {
			d.Processes = append(d.Processes, gpu.Process{Groups: []int{coder}})
		}
		if f.Rates.Gpu == 100 {
			busy = "coder"
		}
		b.now = start.Add(time.Duration(f.Millis) * time.Millisecond)
		b.Record(gpu.Snapshot{Time: b.now, Devices: []gpu.Device{d}}, models(busy))
	}
	r := b.report()
	m := r.Models[0]
	if r.Millijoules != 10313173-1766177 || m.Busy.Millijoules != 9309395-2474935 ||
		m.Idle.Millijoules != 2474935-2238439+9935526-9309395 || r.Vacant.Millijoules != r.Millijoules-m.Total.Millijoules {
		t.Errorf("got %s", show(r))
	}
	if m.PerMillion != nil || m.Suggested != nil || !strings.Contains(m.Cause, "not enough readings") {
		t.Errorf("ten seconds of work gave %s", show(m))
	}
}

func TestACounterThatResetsOrJumpsIsBridgedByPower(t *testing.T) {
	b := newBox(t)
	for _, counter := range []uint64{1 << 40, 5, 1 << 63, 7} {
		b.counters[0] = counter
		b.run(time.Minute, "", card{watts: 100})
		b.now = b.now.Add(10 * time.Second)
	}
	if r := b.report(); r.Millijoules != 270*100_000 || r.Partial {
		t.Errorf("got %s", show(r))
	}
}

func TestSumsHistoryErrorsAndFiguresSurviveARestart(t *testing.T) {
	b := newBox(t)
	b.enter("0.12", "30000", "3", time.Time{})
	b.serve("coder", "ci", pricing.Tokens{Output: 50_000})
	b.run(90*time.Minute, "coder", card{700, 100, map[int]uint64{coder: 40}})
	b.Record(gpu.Snapshot{Time: b.now, Xids: []gpu.Xid{{UUID: "A", Code: 79}}}, nil)
	all := func() string {
		return show([]any{b.report(), b.History(b.now, HistoryLength, time.Hour), b.Faults(b.now)})
	}
	before := all()
	b.restart()
	if all() != before {
		t.Errorf("before: %s\nafter: %s", before, all())
	}
	b.run(10*time.Minute, "coder", card{700, 100, map[int]uint64{coder: 40}})
	if got := b.report().Millijoules; got != 6000*700_000 {
		t.Errorf("the hour went on to %d mJ", got)
	}
}

func TestReadingsAreSavedOnceAMinuteAndNothingWithoutAGPU(t *testing.T) {
	b := newBox(t)
	commits := func() (id int) {
		_ = b.db.View(func(tx *store.Tx) error { id = tx.ID(); return nil })
		return id
	}
	writes := func(devices ...gpu.Device) int {
		before := commits()
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			readings := make(chan gpu.Snapshot)
			go b.Run(ctx, readings, func() []engine.Status { return nil })
			for i := range 300 {
				readings <- gpu.Snapshot{Time: start.Add(time.Duration(i) * 2 * time.Second), Devices: devices}
			}
		})
		return commits() - before
	}
	if n := writes(); n != 0 {
		t.Errorf("%d writes with no GPU", n)
	}
	if n := writes(gpu.Device{UUID: "A", PowerWatts: new(70.0)}); n != 11 {
		t.Errorf("%d writes in ten minutes and a stop", n)
	}
}

func TestHistoryKeepsADayAndLeavesGapsEmpty(t *testing.T) {
	b := newBox(t)
	b.run(26*time.Hour, "", card{watts: 100})
	b.now = b.now.Add(2 * time.Hour)
	b.run(time.Minute, "", card{watts: 300, percent: 50})
	b.restart()
	points := b.History(b.now, HistoryLength, time.Hour)["A"]
	if len(points) != 24 || *points[0].PowerWatts != 100 || points[22].PowerWatts != nil ||
		*points[23].PowerWatts != 300 || *points[23].UtilizationPercent != 50 || points[23].TemperatureCelsius != nil {
		t.Errorf("got %s", show(points))
	}
	if kept := len(b.minutes.records); kept > 22*60+2 {
		t.Errorf("%d minutes are stored", kept)
	}
}

func TestRepeatedErrorsAreCountedAndOldOnesDropped(t *testing.T) {
	b := newBox(t)
	raise := func(day int, code uint64) {
		b.now = start.AddDate(0, 0, day)
		b.Record(gpu.Snapshot{Time: b.now, Xids: []gpu.Xid{{UUID: "A", Code: code}}}, nil)
	}
	raise(0, 48)
	for range 1000 {
		raise(40, 13)
	}
	raise(41, 79)
	got := b.Faults(b.now)
	if len(got) != 2 || len(b.faults.records) != 2 || !strings.Contains(got[0].Meaning, "off the bus") || got[1].Count != 1000 {
		t.Errorf("got %s", show(got))
	}
}

func TestMemoryIsSummedByEngineAcrossSlices(t *testing.T) {
	process := func(size uint64, groups ...int) gpu.Process { return gpu.Process{MemoryBytes: &size, Groups: groups} }
	d := gpu.Device{Processes: []gpu.Process{process(5, coder)}, Slices: []gpu.Device{
		{Processes: []gpu.Process{process(1), process(5, coder), {Groups: []int{embed}}}},
		{Processes: []gpu.Process{process(7, 999, coder), process(2, stranger), process(3, embed)}},
	}}
	const want = `[{"model":"coder","replica":"coder","processes":2,"memory_bytes":12},{"model":"embed","replica":"embed","processes":2},{"processes":2,"memory_bytes":3}]`
	if got := show(Tenants(d, models(""))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEnginesInAnotherPIDNamespaceAreFoundByTheirPlacement(t *testing.T) {
	placed := models("")
	placed[0].Replicas[0].State, placed[0].Replicas[0].GPUs = engine.StateReady, []string{"A"}
	placed[1].Replicas[0].State, placed[1].Replicas[0].GPUs = engine.StateLoading, []string{"A"}
	untraced, traced := gpu.Process{PID: coder}, gpu.Process{Groups: []int{stranger}}
	for want, d := range map[string]gpu.Device{
		`[{"model":"coder","replica":"coder","processes":0}]`:                 {UUID: "A"},
		`[{"model":"coder","replica":"coder","processes":0},{"processes":1}]`: {UUID: "A", Processes: []gpu.Process{untraced, traced}},
		`[{"model":"coder","replica":"coder","processes":1},{"processes":1}]`: {UUID: "A", Processes: []gpu.Process{untraced, {Groups: []int{coder}}}},
		`[{"processes":1}]`: {UUID: "B", Processes: []gpu.Process{untraced}},
	} {
		if got := show(Tenants(d, placed)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

package energy

import (
	"testing"
	"time"

	"launchpad/gpu"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/pricing"
)

func TestAClockFarAheadDropsNoReadings(t *testing.T) {
	b := newBox(t)
	raise := func() { b.Record(gpu.Snapshot{Time: b.now, Xids: []gpu.Xid{{UUID: "A", Code: 48}}}, nil) }
	b.run(10*time.Minute, "", card{watts: 100})
	raise()
	right := b.now
	must(store.OpenClock(b.db, b.log, right))
	before := show([]any{b.History(right, HistoryLength, time.Hour), b.Faults(right)})

	b.now = right.AddDate(1, 0, 0)
	b.run(10*time.Minute, "", card{watts: 300})
	raise()
	b.restart()
	if after := show([]any{b.History(right, HistoryLength, time.Hour), b.Faults(right)}); after != before {
		t.Errorf("got %s, want %s", after, before)
	}

	// The hour goes on once the clock is put right, though it seemed long over.
	b.now = right.Add(time.Minute)
	b.run(time.Minute, "coder", card{100, 90, map[int]uint64{coder: 1}})
	if hour := b.hours.records[start.Unix()]; hour.Excluded != nil {
		t.Errorf("the hour is still closed: %s", show(hour))
	}
	if kept := len(b.minutes.records); kept > 13 {
		t.Errorf("%d minutes are kept, so those from the future are still there", kept)
	}
}

func TestAVoidRowLeavesAClosedHour(t *testing.T) {
	b := newBox(t)
	b.serve("coder", "ci", pricing.Tokens{Output: 100})
	unmeasured := &meter.Row{ID: meter.NewID(start.Add(30 * time.Minute)), Outcome: meter.Answered, Tokens: pricing.Tokens{Output: 5000}}
	unmeasured.Labels = meter.Labels{meter.Model: "coder", meter.Client: "ci"}
	if err := b.ledger.Commit(unmeasured); err != nil {
		t.Fatal(err)
	}
	b.run(time.Minute, "", card{100, 0, map[int]uint64{coder: 1}})
	b.now = start.Add(3 * time.Hour)
	b.run(time.Minute, "", card{100, 0, map[int]uint64{coder: 1}})
	b.Save()

	if err := b.ledger.Void(unmeasured.ID, "ada", "a test", b.now, func(*store.Tx, *meter.Row) error { return nil }); err != nil {
		t.Fatal(err)
	}
	b.RowChanged(unmeasured.ID.Time())
	b.Save()
	if r := b.report(); r.Models[0].Tokens != (pricing.Tokens{Output: 100}) {
		t.Errorf("got %s", show(r))
	}
}

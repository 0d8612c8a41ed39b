package quota

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/meter"
)

// pauseReading begins to read the ledger for the clients' day. The function that it returns finishes that.
func (f *fixture) pauseReading() (finish func()) {
	start, end := meter.Day.Period(f.now, f.zone)
	t, reading, _ := f.beginTally(&missingTally{tallyKey{Client, meter.Day, start.Unix()}, end})
	return func() { f.must(f.finishTally(t, reading)) }
}

func TestRequestsGoOnWhileTheLedgerIsRead(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.spend(100_000, 0)
	f.now = f.now.Add(time.Minute)
	long := f.hold(claim(200_000, 0))
	f.now = f.now.Add(time.Minute)
	f.spend(30_000, 0)
	unsettled := f.hold(claim(1000, 0))

	finish := f.pauseReading()
	limit, _ := dollarsADay("1").Parse()
	set := make(chan error)
	go func() { set <- f.SetLimits(ci, []Limit{limit}, f.now) }()
	f.settle(long, 200_000, 0)
	f.spend(4000, 0)
	finish()
	f.must(<-set)
	f.wantStatus("0.334", "0.001")
	f.settle(unsettled, 500, 0)
	f.wantStatus("0.3345", "0")
}

func TestAReadingStartsAgainIfTheClockIsSetBackUnderIt(t *testing.T) {
	f := newFixture(t, time.UTC)
	finish := f.pauseReading()
	f.now = f.now.Add(-30 * time.Second)
	f.spend(100_000, 0)
	finish()
	f.limit(ci, dollarsADay("1"))
	f.wantStatus("0.1", "0")
}

func TestEachRowIsCountedOnceHoweverRecountsRaceWithRequests(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "requests", Window: "day", Amount: "1000000"})
	const workers, each = 8, 60
	var begun, ended, ticks atomic.Int64
	now := func() time.Time { return noon.Add(time.Duration(ticks.Add(1)) * time.Millisecond / 100) }
	var traffic sync.WaitGroup
	for range workers {
		traffic.Go(func() {
			for range each {
				begun.Add(1)
				if h, err := f.Hold(claim(1, 1), now()); err == nil {
					f.settle(h, 1, 1)
				}
				ended.Add(1)
			}
		})
	}
	for ended.Load() < workers*each {
		f.must(f.Recount(now()))
		least := ended.Load()
		s, err := f.Statuses(now(), ci)
		f.must(err)
		if used := s[0].Used.IntPart(); used < least || used+s[0].Held.IntPart() > begun.Load() {
			t.Errorf("%d are used and %s held, after %d had ended", used, s[0].Held, least)
		}
	}
	traffic.Wait()
	f.wantStatus(fmt.Sprint(workers*each), "0")
}

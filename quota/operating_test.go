package quota

import (
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/pricing"
)

func (f *fixture) enforce(on bool) {
	f.must(settingtest.Apply(f.db, func(change *setting.Change) error {
		return f.SetPolicy(change, setting.Any, Policy{Unenforced: !on}, f.now)
	}))
}

func TestWithEnforcementOffNothingIsRefusedAndAllIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, time.UTC)
		f.limit(ci, dollarsADay("1"))
		first := f.hold(claim(900_000, 0))
		waited := make(chan *Hold)
		go func() {
			h, _ := f.Await(t.Context(), claim(900_000, 128_000), func() time.Time { return noon })
			waited <- h
		}()
		synctest.Wait()
		f.enforce(false)
		second := <-waited
		if second.Output != 128_000 || second.Capped {
			t.Errorf("got %+v", second)
		}
		f.settle(first, 900_000, 0)
		f.settle(second, 900_000, 0)
		f.restart()
		f.spend(200_000, 0)
		f.wantStatus("2", "0")
		f.enforce(true)
		_ = f.refusal(claim(1, 1))
	})
}

func TestEverySpellingOfANameCountsAgainstItsLimit(t *testing.T) {
	for _, scope := range []Scope{User, Agent, Application, Environment} {
		f := newFixture(t, time.UTC)
		as := func(name string) Claim {
			c := claim(1, 1)
			label, _ := scope.label()
			c.Labels[label] = name
			return c
		}
		f.settle(f.hold(as("CAFÉ BOT")), 1, 1)
		f.limit(Owner{scope, "Café bot"}, TypedLimit{Dimension: "requests", Window: "day", Amount: "2"})
		f.settle(f.hold(as("cafe\u0301  bot")), 1, 1)
		_ = f.refusal(as("café Bot"))
		f.restart()
		_ = f.refusal(as("café BOT"))
		f.hold(as("another"))
		f.limit(Owner{scope, "CAFÉ BOT"})
		if len(f.Owners()) > 0 {
			t.Errorf("%s: %v is left", scope, f.Owners())
		}
	}
}

func TestARunOfNewLimitsCountsWhatIsUsedBetweenThem(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(Owner{Client, "other"}, dollarsADay("1"))
	for i, pause := range []time.Duration{0, 2 * tallyLife} {
		f.now = f.now.Add(pause)
		f.spend(100_000, 0)
		f.limit(ci, dollarsADay("1"))
		f.wantStatus(fmt.Sprint("0.", i+1), "0")
		f.limit(ci)
	}
}

func TestANewAmountKeepsAMinutesDebt(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "tokens", Window: "minute", Amount: "1000"})
	f.spend(500, 2000)
	f.now = f.now.Add(time.Minute)
	f.wantStatus("1500", "0")
	f.limit(ci, TypedLimit{Dimension: "tokens", Window: "minute", Amount: "1200"})
	f.wantStatus("1500", "0")
}

func TestHeadroomIsTheTightestLimitOfEachDimension(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "requests", Window: "day", Amount: "100"}, TypedLimit{Dimension: "tokens", Window: "day", Amount: "1", Action: "warn"},
		TypedLimit{Dimension: "requests", Window: "day", Amount: "0", Target: "model:other"})
	f.limit(Owner{Scope: Appliance}, TypedLimit{Dimension: "requests", Window: "minute", Amount: "5"})
	f.spend(1, 1)
	room := f.Headroom(new(claim(1, 1).Labels), f.now)
	if len(room.Tightest) != 1 || room.Tightest[0].Remaining.String() != "4" || room.Passed == nil {
		t.Errorf("got %+v", room)
	}
}

// manyClients returns a keeper whose ledger has a request of each of n clients, and their limits.
func manyClients(b *testing.B, n int) (*store.DB, *Enforcer, []Owned) {
	db := storetest.New(b)
	db.NoSync = true
	ledger, err := meter.Open(db, slog.New(slog.DiscardHandler), time.UTC)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = ledger.Close() })
	limit, _ := TypedLimit{Dimension: "cost", Window: "month", Amount: "5"}.Parse()
	owned := make([]Owned, n)
	var commits sync.WaitGroup
	for i := range owned {
		owned[i] = Owned{Owner{Client, fmt.Sprint("client-", i)}, []Limit{limit}}
		row := &meter.Row{ID: meter.NewID(noon), Labels: meter.Labels{meter.Client: owned[i].Owner.Name}, Rates: flat, Outcome: meter.Answered}
		row.Price(pricing.Tokens{Fresh: 100}, meter.Computed)
		commits.Go(func() { _ = ledger.Commit(row) })
	}
	commits.Wait()
	k, err := Open(db, ledger, time.UTC, noon)
	if err != nil {
		b.Fatal(err)
	}
	return db, k, owned
}

// Both times grow in step with the number of clients. The disk's own flush is left out.
func BenchmarkManyClients(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				db, k, owned := manyClients(b, n)
				began := time.Now()
				for _, o := range owned {
					if err := setLimits(db, k, noon, o); err != nil {
						b.Fatal(err)
					}
				}
				set := time.Now()
				if _, err := Open(db, k.ledger, time.UTC, noon); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(set.Sub(began).Seconds()*1000, "ms-to-set-each")
				b.ReportMetric(time.Since(set).Seconds()*1000, "ms-to-start")
			}
		})
	}
}

func BenchmarkHeadroom(b *testing.B) {
	db, k, owned := manyClients(b, 1000)
	if err := setLimits(db, k, noon, owned...); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		k.Headroom(&meter.Labels{meter.Client: "client-7", meter.Key: "key_a"}, noon)
	}
}

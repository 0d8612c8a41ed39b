package energy

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"launchpad/meter"
	"launchpad/pricing"
)

func TestTrueCostOfAnHoursWorkAndAnHoursRest(t *testing.T) {
	b := newBox(t)
	b.enter("0.10", "26,298", "3", time.Time{}) // $1 an hour
	loaded := map[int]uint64{coder: 40}
	b.serve("coder", "ci", pricing.Tokens{Fresh: 1_000_000, CacheRead: 16_000_000})
	b.serve("coder", "bot", pricing.Tokens{Fresh: 2_500_000, Output: 500_000})
	b.run(time.Hour, "coder", card{700, 100, loaded})
	b.run(time.Hour, "", card{100, 0, loaded})

	r := b.report()
	for _, c := range [][2]string{
		{fmt.Sprint(r.Electricity, r.Hardware, r.Total), "0.08 2 2.08"},
		{show(r.Models[0].PerMillion), `{"busy":{"joules":"126000","cost":"0.0535"},"idle":{"joules":"18000","cost":"0.0505"},"total":{"joules":"144000","cost":"0.104"}}`},
		{show(r.Models[0].Suggested), `{"input_per_million":"0.347","cache_read_per_million":"0.0108","cache_write_per_million":null,"output_per_million":"1.39"}`},
		{show(r.Clients), `[{"client":"bot","energy_millijoules":2160000000,"cost":"1.56"},{"client":"ci","energy_millijoules":720000000,"cost":"0.52"}]`},
	} {
		if c[0] != c[1] {
			t.Errorf("got  %s\nwant %s", c[0], c[1])
		}
	}
}

func TestModelsOnOneCardShareItsRestAndPayForTheirOwnWork(t *testing.T) {
	b := newBox(t)
	shared, empty := map[int]uint64{coder: 50, embed: 30, stranger: 20}, card{watts: 30}
	b.run(100*time.Second, "", card{100, 0, shared}, empty)
	b.run(100*time.Second, "embed", card{400, 90, shared}, empty)
	b.run(100*time.Second, "", card{600, 90, shared}, empty) // the stranger works
	r := b.report()
	got := fmt.Sprint(r.Models[0].Busy.Millijoules/1e6, r.Models[0].Idle.Millijoules/1e6, r.Models[1].Busy.Millijoules/1e6, r.Models[1].Idle.Millijoules/1e6, r.Others.Millijoules/1e6, r.Vacant.Millijoules/1e6)
	if got != "0 15 33 6 56 9" || r.Unused.Millijoules != 54e6 {
		t.Errorf("kJ: %s, in %s", got, show(r))
	}
}

func TestARequestBetweenTwoReadingsMakesItsModelBusy(t *testing.T) {
	b := newBox(t)
	b.serve("coder", "ci", pricing.Tokens{Output: 1})
	b.run(time.Minute, "", card{100, 0, map[int]uint64{coder: 1}})
	if m := b.report().Models[0]; m.BusySeconds != 10 || m.Busy.Millijoules != 1e6 {
		t.Errorf("got %s", show(m))
	}
}

func TestAnAdaptersWorkIsItsBaseModels(t *testing.T) {
	b := newBox(t)
	b.serve("sql", "analyst", pricing.Tokens{Output: 100})
	b.serve("embed", "indexer", pricing.Tokens{Fresh: 100}) // A model has this name too.
	b.run(time.Minute, "", card{100, 0, map[int]uint64{coder: 1}})
	b.restart()
	r := b.report()
	if m := r.Models[0]; m.Tokens != (pricing.Tokens{Output: 100}) || m.BusySeconds != 10 || len(r.Clients) != 1 || r.Clients[0].Millijoules != 6e6 {
		t.Errorf("got %s", show(r))
	}
}

func TestAnswersFromTheResponseCacheTakeNoEnergy(t *testing.T) {
	b := newBox(t)
	b.serve("coder", "ci", pricing.Tokens{Output: 100})
	for _, at := range []time.Duration{25 * time.Second, 5 * time.Minute} { // the second is not measured either
		hit := &meter.Row{ID: meter.NewID(start.Add(at)), Outcome: meter.Answered, Cache: meter.CacheHit, Tokens: pricing.Tokens{CacheRead: 900, Output: 70}}
		hit.Labels[meter.Model], hit.Labels[meter.Client] = "coder", "replayer"
		if err := b.ledger.Commit(hit); err != nil {
			t.Fatal(err)
		}
	}
	b.run(time.Minute, "", card{100, 0, map[int]uint64{coder: 1}})
	if r := b.report(); r.Models[0].Tokens != (pricing.Tokens{Output: 100}) || r.Models[0].BusySeconds != 10 || len(r.Clients) != 1 {
		t.Errorf("got %s", show(r))
	}
	b.now = start.Add(2 * time.Hour)
	b.run(time.Minute, "", card{100, 0, map[int]uint64{coder: 1}})
	b.restart()
	if err := b.ledger.Expire(t.Context(), start.AddDate(20, 0, 0)); err != nil {
		t.Fatal(err)
	}
	for range b.ledger.Rows(meter.Filter{}) {
		t.Fatal("the ledger kept a row")
	}
	if r := b.report(); r.Models[0].Tokens != (pricing.Tokens{Output: 100}) {
		t.Errorf("once their rows are gone: %s", show(r))
	}
}

func TestAGapLeavesOutItsEnergyAndTokensButNotItsHardware(t *testing.T) {
	b := newBox(t)
	b.enter("1", "8766", "1", time.Time{})
	for range 2 {
		b.serve("coder", "unseen", pricing.Tokens{Output: 1e9})
		b.now, b.counters[0] = b.now.Add(75*time.Minute), b.counters[0]+1e9
		b.serve("coder", "ci", pricing.Tokens{Output: 1e6})
		b.run(30*time.Minute, "coder", card{1000, 100, map[int]uint64{coder: 1}})
	}
	b.serve("coder", "unseen", pricing.Tokens{Output: 1e9})
	r := b.report()
	if !r.Partial || fmt.Sprint(r.Electricity, r.Hardware, r.Unmeasured.Cost) != "1 2.25 1.25" || r.Models[0].Tokens.Output != 2e6 || len(r.Clients) != 1 {
		t.Errorf("got %s", show(r))
	}
}

func TestExpenseOfAnyRange(t *testing.T) {
	b := newBox(t)
	at := func(hours float64) time.Time { return start.Add(time.Duration(hours * float64(time.Hour))) }
	expect := func(from, to time.Time, want string) {
		t.Helper()
		e := must(b.Expense(from, to, b.now))
		if got := fmt.Sprint(e.Electricity, e.Hardware, e.Partial, e.Cause); !strings.Contains(got, want) || (e.Total == nil) == (e.Cause == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	var open time.Time
	expect(open, open, "no GPU energy readings")
	b.run(4*time.Hour, "", card{watts: 500})
	expect(open, open, "have not been entered")
	b.enter("0.2", "8766", "1", open)
	expect(open, open, "0.4 4 false")
	expect(at(-100), at(100), "0.4 4 false")
	expect(at(0.5), at(2.25), "0.175 1.75 false")
	expect(at(-2), at(-1), "no GPU energy readings")
	expect(at(3), at(1), "no GPU energy readings")
	b.enter("0.2", "8766", "1", at(-10))
	expect(open, open, "0.4 14 true")
	b.enter("0.2", "8766", "1", at(1-8766)) // written off after the first hour
	expect(at(0), open, "0.4 1 false")
}

func TestEveryBreakdownSumsToItsTotal(t *testing.T) {
	for seed := range uint64(30) {
		b, random := newBox(t), rand.New(rand.NewPCG(seed, 0))
		b.enter("0.137", "31999.99", "2.7", time.Time{})
		for range 20 {
			cards := make([]card, 1+random.IntN(2))
			for i := range cards {
				cards[i] = card{1 + random.Uint32N(700), random.Uint32N(2), map[int]uint64{}}
				for range random.IntN(4) {
					cards[i].holds[100*(1+random.IntN(3))] = 1 + random.Uint64N(40)
				}
			}
			name := []string{"coder", "embed", "attached"}[random.IntN(3)]
			b.serve(name, fmt.Sprint(random.IntN(7)), pricing.Tokens{Fresh: random.Int64N(1e5), CacheRead: random.Int64N(1e6)})
			b.run(time.Duration(1+random.IntN(60))*10*time.Second, name, cards...)
			b.now = b.now.Add(time.Duration(random.IntN(90_000)-20_000) * time.Millisecond) // the clock can go back
		}
		r := must(b.TrueCost(start.Add(time.Duration(random.IntN(1000))*time.Second), time.Time{}, b.now))
		byModel := r.Others.Plus(r.Vacant).Plus(r.Unmeasured)
		byClient := byModel.Plus(r.Unused)
		for _, m := range r.Models {
			byModel = byModel.Plus(m.Busy).Plus(m.Idle)
		}
		for _, c := range r.Clients {
			byClient = byClient.Plus(c.CostShare)
		}
		if total := show(CostShare{r.Millijoules, r.Total}); show(byModel) != total || show(byClient) != total || strings.Contains(show(r), `":-`) {
			t.Fatalf("seed %d: models %s, clients %s, in %s", seed, show(byModel), show(byClient), show(r))
		}
	}
}

func TestFiguresAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[TypedFigures]string{
		{" $0.12/kWh ", "$30,000.00", "3 years", ""}: "0.12 30000 3",
		{"12¢ per kWh", "30 000", "30 months", ""}:   "0.12 30000 2.5",
		{"0,12", "0", "2,5", ""}:                     "0.12 0 2.5",
		{"12", "1", "3", ""}:                         "electricity_per_kwh: $12.00 a kWh is over the limit",
		{"-1c", "1", "3", ""}:                        "electricity_per_kwh: -1 is negative",
		{"", "1", "3", ""}:                           "electricity_per_kwh: is required",
		{"0", "30,000", "3", ""}:                     "0 30000 3",
		{"0", "30.000 USD", "3", ""}:                 "0 30000 3",
		{"1,500", "1", "3", ""}:                      "electricity_per_kwh: 1,500 is ambiguous",
		{"0", "1e12", "3", ""}:                       "hardware_price: must be at most",
		{"0", "1", "0", ""}:                          "lifetime_years: must be from",
		{"0", "1", "36", ""}:                         "lifetime_years: must be from",
		{"0", "1", "months", ""}:                     `lifetime_years: "months" is not a number`,
	} {
		f, err := typed.Parse()
		got := fmt.Sprint(f.Electricity, f.HardwarePrice, f.LifetimeYears)
		if err != nil {
			got = err.Error()
		}
		if got != want && (err == nil || !strings.HasPrefix(got, want)) {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func BenchmarkReportOfAYear(b *testing.B) {
	box := newBox(b)
	box.enter("0.12", "30000", "3", time.Time{})
	for ; box.now.Before(start.Add(year)); box.now = box.now.Add(time.Hour) {
		whole := span{box.now.UnixMilli(), box.now.Add(time.Hour).UnixMilli()}
		*box.hours.edit(box.now, time.Hour) = hour{Spans: []span{whole}, Models: map[string]modelUse{"coder": {Busy: use{1e9, 18e5}}, "embed": {Idle: use{1e8, 18e5}}}}
	}
	for b.Loop() {
		box.report()
	}
}

func TestClientsWithTheSameTokensShareAModelByTheirEngineTime(t *testing.T) {
	b := newBox(t)
	alone, empty := map[int]uint64{coder: 50}, card{watts: 30}
	b.run(30*time.Second, "coder", card{400, 90, alone}, empty)
	for client, took := range map[string]time.Duration{"long": 3 * time.Second, "short": time.Second, "unmeasured": 0} {
		row := &meter.Row{ID: meter.NewID(b.now), Outcome: meter.Answered, Tokens: pricing.Tokens{Output: 1000}, EngineTime: took}
		row.Labels[meter.Model] = "coder"
		row.Labels[meter.Client] = client
		if err := b.ledger.Commit(row); err != nil {
			t.Fatal(err)
		}
	}
	b.run(30*time.Second, "coder", card{400, 90, alone}, empty)
	r := b.report()
	sixths := map[string]int64{}
	for _, c := range r.Clients {
		sixths[c.Client] = (6*c.Millijoules + 6) / r.Models[0].Total.Millijoules
	}
	if got := show(sixths); got != `{"long":3,"short":1,"unmeasured":2}` {
		t.Errorf("sixths of the energy: %s", got)
	}
}

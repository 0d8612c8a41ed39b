package quota

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
	"launchpad/pricing"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomLabels(r *rand.Rand) (labels meter.Labels) {
	for _, scope := range Scopes[1:] {
		label, _ := scope.label()
		labels[label] = pick(r, "a", "b")
	}
	labels[meter.Model], labels[meter.Provider] = pick(r, "m", "n"), pick(r, "", "", "p")
	return labels
}

func randomLimit(r *rand.Rand) TypedLimit {
	l := TypedLimit{
		Target: pick(r, "all", "all", "hosted", "egress", "model:m", "provider:p"), Dimension: pick(r, "cost", "cost", "tokens", "requests", "concurrency"),
		Window: string(pick(r, meter.Windows...)), Action: pick(r, "block", "block", "warn"), Basis: pick(r, "estimated", "list"),
	}
	l.Amount = map[string]string{"cost": fmt.Sprint("0.", 10+r.IntN(90)), "tokens": fmt.Sprint(r.IntN(400_000))}[l.Dimension]
	if l.Amount == "" {
		l.Amount = fmt.Sprint(1 + r.IntN(30))
	}
	return l
}

// Bursts, hang-ups, failures and restarts, across the end of a month that is also the end of summer time.
func TestNoHardCapIsEverPassed(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		zone, _ := time.LoadLocation(pick(r, "Europe/Berlin", "Asia/Kolkata", "Australia/Lord_Howe"))
		f := newFixture(t, zone)
		f.now = time.Date(2027, 10, 30, 20, 0, 0, 0, time.UTC)
		for range 4 {
			f.limit(pick(r, Scopes...).owner(new(randomLabels(r))), randomLimit(r))
		}
		var running []*Hold
		var rows []*meter.Row
		finish := func(i int) {
			h := running[i]
			running = slices.Delete(running, i, i+1)
			row := &meter.Row{ID: meter.NewID(h.At), Labels: h.claim.Labels, Rates: h.claim.Rates, Outcome: pick(r, meter.Answered, meter.Answered, meter.Cancelled, meter.Failed)}
			if cached := r.Int64N(h.claim.Prompt); row.Outcome != meter.Failed {
				most := h.Output * h.claim.Choices
				row.Price(pricing.Tokens{Fresh: h.claim.Prompt - cached, CacheRead: cached, Output: pick(r, most, r.Int64N(most))}, meter.Computed)
			}
			f.must(f.Settle(h, row, f.now))
			rows = append(rows, row)
		}
		for range 300 {
			f.now = f.now.Add(pick(r, 0, 0, 0, time.Second, 47*time.Minute))
			c := claim(1+r.Int64N(30_000), pick[int64](r, 100, 5000, 128_000))
			c.Labels, c.Choices = randomLabels(r), pick[int64](r, 1, 1, 3)
			c.Rates, _ = pricing.TypedRates{Input: "1", CacheRead: pick(r, "0.1", "", "2"), Output: pick(r, "0", "4")}.Parse()
			if h, err := f.Hold(c, f.now); err == nil {
				running = append(running, h)
			}
			for len(running) > 0 && r.IntN(2) == 0 {
				finish(r.IntN(len(running)))
			}
			if len(running) == 0 && r.IntN(20) == 0 {
				f.restart()
			}
		}
		for len(running) > 0 {
			finish(0)
		}
		checkCaps(f, seed, rows)
	}
}

func checkCaps(f *fixture, seed uint64, rows []*meter.Row) {
	standings, err := f.Statuses(f.now, f.Owners()...)
	f.must(err)
	for _, s := range standings {
		if !s.Held.IsZero() || len(f.holds) > 0 {
			f.t.Errorf("seed %d: %s is still held", seed, s.Held)
		}
		if s.paces() {
			continue
		}
		spent := map[int64]decimal.Decimal{}
		for _, row := range rows {
			if (&counter{Limit: s.Limit, owner: s.Owner}).applies(&row.Labels) {
				_, end := s.Window.Period(row.ID.Time(), f.zone)
				spent[end.Unix()] = spent[end.Unix()].Add(s.measure(new(row.Totals())))
			}
		}
		for _, sum := range spent {
			if s.Action == Block && sum.GreaterThan(s.Amount) {
				f.t.Errorf("seed %d: %s spent under a %s", seed, sum, s.Describe(f.now))
			}
		}
		if want := spent[s.ResetsAt.Unix()]; !s.Used.Equal(want) {
			f.t.Errorf("seed %d: the counter has %s and the rows %s", seed, s.Used, want)
		}
	}
}

package quota

import (
	"context"
	"errors"
	"log/slog"
	"strings"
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

var (
	noon = time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)
	ci   = Owner{Client, "ci"}
	// At these rates a token costs a millionth of a dollar, cached or not.
	flat, _ = pricing.TypedRates{Input: "1", Output: "1"}.Parse()
)

type fixture struct {
	*Enforcer
	t   *testing.T
	db  *store.DB
	now time.Time
}

func newFixture(t *testing.T, zone *time.Location) *fixture {
	f := &fixture{t: t, db: storetest.New(t), now: noon}
	ledger, err := meter.Open(f.db, slog.New(slog.DiscardHandler), time.UTC)
	f.must(err)
	t.Cleanup(func() { _ = ledger.Close() })
	f.Enforcer, err = Open(f.db, ledger, zone, f.now)
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) restart() {
	var err error
	f.Enforcer, err = Open(f.db, f.ledger, f.zone, f.now)
	f.must(err)
}

func (f *fixture) limit(owner Owner, typed ...TypedLimit) {
	f.t.Helper()
	limits := make([]Limit, len(typed))
	for i := range typed {
		var err error
		limits[i], err = typed[i].Parse()
		f.must(err)
	}
	f.must(f.SetLimits(owner, limits, f.now))
}

func dollarsADay(amount string) TypedLimit {
	return TypedLimit{Dimension: "cost", Window: "day", Amount: amount}
}

func claim(prompt, output int64) Claim {
	return Claim{Labels: meter.Labels{meter.Client: "ci", meter.Model: "m"}, Rates: flat, Prompt: prompt, Estimate: prompt, Final: true, Output: output, Choices: 1}
}

func (f *fixture) hold(c Claim) *Hold {
	f.t.Helper()
	h, err := f.Hold(c, f.now)
	f.must(err)
	return h
}

func (f *fixture) settle(h *Hold, prompt, output int64) {
	row := &meter.Row{ID: meter.NewID(h.At), Labels: h.claim.Labels, Rates: h.claim.Rates, Outcome: meter.Answered}
	row.Price(pricing.Tokens{Fresh: prompt, Output: output}, meter.Computed)
	if err := f.Settle(h, row, f.now); err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) spend(prompt, output int64) {
	f.settle(f.hold(claim(prompt, output)), prompt, output)
}

func (f *fixture) wantStatus(used, held string) {
	f.t.Helper()
	s, err := f.Statuses(f.now, ci)
	f.must(err)
	if s[0].Used.String() != used || s[0].Held.String() != held {
		f.t.Errorf("used %s and held %s, want %s and %s", s[0].Used, s[0].Held, used, held)
	}
}

func (f *fixture) refusal(c Claim) *Refusal {
	f.t.Helper()
	_, err := f.Hold(c, f.now)
	r, ok := errors.AsType[*Refusal](err)
	if !ok {
		f.t.Fatalf("got %v, want a refusal", err)
	}
	return r
}

func TestASpentLimitRefusesUntilItResets(t *testing.T) {
	tokyo, _ := time.LoadLocation("Asia/Tokyo")
	f := newFixture(t, tokyo)
	f.limit(ci, TypedLimit{Dimension: "cost", Window: "hour", Amount: "1"}, TypedLimit{Dimension: "cost", Window: "month", Amount: "1"})
	f.spend(999_000, 1000)
	r := f.refusal(claim(1, 1))
	for _, want := range []string{`client "ci"`, "cost limit of $1.00 per month", "2027-02-01 00:00 JST"} {
		if !strings.Contains(r.Error(), want) || r.RetryAfter != 0 {
			t.Errorf("%q lacks %q, or asks for a retry", r, want)
		}
	}
	if f.Check(claim(1, 1), f.now) == nil {
		t.Error("a spent client may queue")
	}
	f.now = r.ResetsAt.Add(-1)
	_ = f.refusal(claim(1, 1))
	f.now = r.ResetsAt
	f.hold(claim(1, 1))
}

func TestTheOutputCapIsLoweredToWhatIsAffordable(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, dollarsADay("0.01"))
	loose := claim(50_000, 128_000)
	loose.Final = false
	if _, err := f.Hold(loose, f.now); !errors.Is(err, ErrCountPrompt) {
		t.Errorf("a loose bound that does not fit: %v", err)
	}
	_ = f.refusal(claim(10_000-MinLoweredCap+1, 128_000))
	twice := claim(1000, 128_000)
	twice.Choices = 2
	if h := f.hold(twice); h.Output != 4500 || !h.Capped {
		t.Errorf("got %+v", h)
	}
	f.wantStatus("0", "0.01")
}

func TestANewLimitCountsWhatWasUsedAndWhatIsInFlight(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.spend(300_000, 0)
	running := f.hold(claim(100_000, 100_000))
	f.limit(ci, dollarsADay("1"))
	f.wantStatus("0.3", "0.2")
	f.settle(running, 100_000, 50_000)
	f.wantStatus("0.45", "0")
	f.restart()
	f.wantStatus("0.45", "0")
}

func TestARequestCountsInThePeriodThatAdmittedIt(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, dollarsADay("1"))
	late := f.hold(claim(900_000, 0))
	f.now = noon.Add(12 * time.Hour)
	f.wantStatus("0", "0")
	f.settle(late, 900_000, 0)
	f.wantStatus("0", "0")
	f.now = noon // the clock is set back
	f.wantStatus("0.9", "0")
}

func TestFreeModelsAndOtherTargetsStayUsable(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Target: "model:m", Dimension: "cost", Window: "day", Amount: "0"}, TypedLimit{Target: "egress", Dimension: "requests", Window: "day", Amount: "0"})
	_ = f.refusal(claim(1, 1))
	free, other := claim(1, 1), claim(1, 1)
	free.Rates, other.Labels[meter.Model] = pricing.Rates{}, "other"
	f.hold(free)
	f.hold(other)
	other.Labels[meter.Provider] = "far"
	_ = f.refusal(other)
}

func TestWhatHasNoBoundIsRefusedUnderACostLimit(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, dollarsADay("100"))
	c := claim(1, 1)
	c.Unbounded = "web_search"
	if r := f.refusal(c); !strings.Contains(r.Error(), "web_search") {
		t.Error(r)
	}
}

func TestAWarningLimitCountsAndLetsThrough(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "tokens", Window: "week", Amount: "1,000", Action: "warn"})
	f.spend(5000, 500)
	f.wantStatus("5500", "0")
}

func TestARaiseEndsByItself(t *testing.T) {
	f := newFixture(t, time.UTC)
	l, _ := dollarsADay("1").Parse()
	l.Raise = &Raise{By: l.Amount, Until: noon.Add(time.Hour)}
	f.must(f.SetLimits(ci, []Limit{l}, f.now))
	f.spend(1_500_000, 0)
	f.now = l.Raise.Until
	_ = f.refusal(claim(1, 1))
}

func TestAMinuteLimitCarriesOutputAsDebt(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "tokens", Window: "minute", Amount: "1000"})
	if r := f.refusal(claim(1001, 1)); r.RetryAfter != 0 || !r.ResetsAt.IsZero() {
		t.Errorf("what can never fit: %+v", r)
	}
	h := f.hold(claim(600, 128_000))
	f.wantStatus("0", "600")
	f.now = noon.Add(70 * time.Second)
	f.wantStatus("0", "0")
	f.settle(h, 600, 2500)
	if r := f.refusal(claim(1, 1)); r.RetryAfter != 50*time.Second {
		t.Errorf("retry after %s", r.RetryAfter)
	}
	f.now = noon.Add(3 * time.Minute)
	f.wantStatus("500", "0")
}

func TestAConcurrencyLimitAsksForARetry(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "concurrency", Amount: "1"})
	h := f.hold(claim(1, 1))
	if r := f.refusal(claim(1, 1)); r.RetryAfter == 0 {
		t.Error(r)
	}
	f.settle(h, 1, 1)
	f.hold(claim(1, 1))
}

func TestRequestsWaitInOrderForOtherHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, time.UTC)
		f.limit(ci, dollarsADay("1"))
		first := f.hold(claim(600_000, 0))
		results := make([]chan error, 3)
		for i, prompt := range []int64{700_000, 100_000, 950_000} {
			results[i] = make(chan error, 1)
			if _, err := f.Hold(claim(prompt, 0), f.now); !errors.Is(err, ErrContended) {
				t.Fatalf("request %d: %v", i, err)
			}
			go func() {
				_, err := f.Await(t.Context(), claim(prompt, 0), func() time.Time { return noon })
				results[i] <- err
			}()
			synctest.Wait()
		}
		f.wantStatus("0", "0.6") // the small one has not jumped the queue
		f.settle(first, 100_000, 0)
		a, b, c := <-results[0], <-results[1], <-results[2]
		if a != nil || b != nil || c == nil {
			t.Errorf("got %v, %v, %v", a, b, c)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := f.Await(ctx, claim(200_000, 0), func() time.Time { return noon })
		if r, ok := errors.AsType[*Refusal](err); !ok || r.RetryAfter == 0 {
			t.Errorf("a wait that takes too long: %v", err)
		}
		f.hold(claim(100_000, 0))
	})
}

func TestRacingRequestsNeitherOvershootNorLeaveMuchUnused(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, dollarsADay("0.1"))
	var racing sync.WaitGroup
	for range 1000 {
		racing.Go(func() {
			if h, err := f.Await(t.Context(), claim(700, 300), func() time.Time { return noon }); err == nil {
				f.settle(h, 700, 7)
			}
		})
	}
	racing.Wait()
	f.wantStatus("0.099687", "0") // 141 of 707; the worst case of one more, 1000, does not fit
}

func TestLimitsAreReadAsTyped(t *testing.T) {
	l, err := TypedLimit{Target: " Model: Acme/Coder-2.5", Dimension: "Tokens", Window: "DAY ", Amount: " 1,500 "}.Parse()
	if err != nil || l.Describe(noon) != "tokens limit of 1,500 per day on model Acme/Coder-2.5" {
		t.Errorf("got %s, %v", l.Describe(noon), err)
	}
	for field, typed := range map[string]TypedLimit{
		"window":    {Dimension: "cost", Window: "fortnight", Amount: "1"},
		"dimension": {Dimension: "dollars", Window: "day", Amount: "1"},
		"amount":    {Dimension: "requests", Window: "day", Amount: "1.000"},
		"target":    {Target: "model:", Dimension: "cost", Window: "day", Amount: "1"},
	} {
		if _, err := typed.Parse(); err == nil || !strings.HasPrefix(err.Error(), field+":") {
			t.Errorf("%+v: %v", typed, err)
		}
	}
}

func setLimits(db *store.DB, e *Enforcer, now time.Time, all ...Owned) error {
	return settingtest.Apply(db, func(change *setting.Change) (err error) {
		for _, owned := range all {
			err = errors.Join(err, e.SetLimits(change, setting.Any, owned.Owner, owned.Limits, now))
		}
		return err
	})
}

func (f *fixture) SetLimits(owner Owner, limits []Limit, now time.Time) error {
	return setLimits(f.db, f.Enforcer, now, Owned{owner, limits})
}

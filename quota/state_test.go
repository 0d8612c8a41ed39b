package quota

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
)

func (f *fixture) wantState(state State, reason string) {
	f.t.Helper()
	s, err := f.Statuses(f.now, ci)
	f.must(err)
	if s[0].State != state || !strings.Contains(s[0].Reason, reason) {
		f.t.Errorf("the limit is %s (%s), want %s (%s)", s[0].State, s[0].Reason, state, reason)
	}
}

func (f *fixture) wantRefusedEvent(want bool) {
	f.t.Helper()
	got := false
	for _, event := range f.TakeEvents(f.now) {
		got = got || event.Refused
	}
	if got != want {
		f.t.Errorf("an event says that the limit is spent: %t, want %t", got, want)
	}
}

func TestALimitThatRefusesTheUsualTurnIsReachedWhateverIsLeft(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, dollarsADay("1"))
	f.wantState(StateOK, "")
	f.settle(f.hold(claim(650_000, 100)), 400_000, 0)
	f.wantState(StateOK, "")
	if message := f.refusal(claim(660_000, 100)).Error(); !strings.Contains(message, "has reached") {
		t.Error(message)
	}
	f.wantState(StateReached, "up to $0.6601 and only $0.60 is left")
	f.wantRefusedEvent(true)

	f.spend(10, 0)
	f.restart()
	f.wantState(StateReached, "requests are refused")
	f.limit(ci, dollarsADay("2"))
	f.wantState(StateOK, "")
	f.limit(ci, dollarsADay("1"))
	f.now = f.now.Add(24 * time.Hour)
	f.settle(f.hold(claim(650_000, 100)), 400_000, 0)
	f.restart()
	f.wantState(StateOK, "")
}

func TestAnOversizedRequestDoesNotSpendALimit(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, dollarsADay("1"))
	f.spend(20_000, 0)
	for _, prompt := range []int64{990_000, 5_000_000} {
		message := f.refusal(claim(prompt, 100)).Error()
		if !strings.Contains(message, "too large for what is left") || strings.Contains(message, "has reached") {
			t.Error(message)
		}
		f.wantState(StateOK, "too large for what is left")
		f.wantRefusedEvent(false)
	}
	for range 48 {
		f.spend(20_000, 0)
	}
	f.wantState(StateWarning, "")
	_ = f.refusal(claim(20_000, 100))
	f.wantState(StateReached, "requests are refused")
	f.wantRefusedEvent(true)
}

func TestOnlyALimitThatRefusesIsReached(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "requests", Window: "day", Amount: "1", Action: "warn"})
	f.spend(1, 1)
	f.wantState(StateWarning, "only warns")

	f.limit(ci, TypedLimit{Dimension: "concurrency", Amount: "1"})
	running := f.hold(claim(1, 1))
	f.wantState(StateReached, "nothing is left")
	f.settle(running, 1, 1)
	f.wantState(StateOK, "")

	f.limit(ci, TypedLimit{Dimension: "requests", Window: "day", Amount: "2"})
	f.wantState(StateReached, "nothing is left")
	f.must(settingtest.Apply(f.db, func(change *setting.Change) error {
		return f.SetPolicy(change, setting.Any, Policy{Unenforced: true}, f.now)
	}))
	f.wantState(StateWarning, "enforcement is off")
}

func TestEachRaiseAddsItsAmountUntilItsOwnEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var limit Limit
		var want [8]int64
		for range 5 {
			by := 1 + random.Int64N(9)
			hours := 1 + random.IntN(len(want)-1)
			limit.Raise = limit.Raise.Plus(decimal.NewFromInt(by), noon.Add(time.Duration(hours)*time.Hour))
			for hour := range hours {
				want[hour] += by
			}
		}
		for hour, amount := range want {
			if got := limit.AmountAt(noon.Add(time.Duration(hour) * time.Hour)); got.IntPart() != amount {
				t.Fatalf("after %d hours the amount is %s, want %d", hour, got, amount)
			}
		}
	}
}

func TestALimitThatRefusedARequestComesBeforeAFullerOne(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "requests", Window: "day", Amount: "2"})
	f.limit(appliance, dollarsADay("1"))
	f.spend(10, 0)
	_ = f.refusal(claim(5_000_000, 100))
	s, err := f.Statuses(f.now, ci, appliance)
	f.must(err)
	if MostUrgentFirst(&s[1], &s[0], f.now) >= 0 || MostUrgentFirst(&s[0], &s[1], f.now) <= 0 {
		t.Errorf("the second is not the more urgent of %+v", s)
	}
}

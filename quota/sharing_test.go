package quota

import (
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/meter"
)

var appliance = Owner{Scope: Appliance}

func claimOf(client string, prompt, output, choices int64) Claim {
	c := claim(prompt, output)
	c.Labels[meter.Client] = client
	c.Labels[meter.Team] = "web"
	c.Labels[meter.Application] = "bot"
	c.Choices = choices
	return c
}

func TestOneRequestCannotHoldAllOfASharedLimit(t *testing.T) {
	for _, owner := range []Owner{appliance, {Team, "web"}, {Application, "bot"}} {
		f := newFixture(t, time.UTC)
		f.limit(owner, dollarsADay("20"))
		if h := f.hold(claimOf("greedy", 0, 256_000, 128)); h.Output != 10_000_000/128 {
			t.Errorf("%s: the cap is %d", owner, h.Output)
		}
		if h := f.hold(claimOf("other", 50_000, 32_000, 1)); h.Output != 32_000 {
			t.Errorf("%s: another client's cap is %d", owner, h.Output)
		}
	}
}

func TestManyChoicesThatCannotKeepToAShareAreRefusedWithoutAnAlert(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(appliance, dollarsADay("0.6"))
	f.TakeEvents(f.now)
	r := f.refusal(claimOf("greedy", 0, 256_000, 128))
	if events := f.TakeEvents(f.now); !strings.Contains(r.Error(), "lower n or max_tokens") || r.RetryAfter != 0 || len(events) > 0 {
		t.Errorf("got %v, with the events %v", r, events)
	}
}

func TestAClientThatWaitsKeepsNobodyElseWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, time.UTC)
		f.limit(appliance, dollarsADay("1"))
		first := f.hold(claimOf("greedy", 400_000, 0, 1))
		waited := make(chan error, 20)
		for range cap(waited) {
			go func() {
				h, err := f.Await(t.Context(), claimOf("greedy", 400_000, 0, 1), func() time.Time { return noon })
				if err == nil {
					f.Release(h, noon)
				}
				waited <- err
			}()
		}
		synctest.Wait()
		if len(waited) > 0 {
			t.Error("one client held more than half of a shared limit")
		}
		f.hold(claimOf("other", 100_000, 0, 1))
		f.Release(first, noon)
		for range cap(waited) {
			f.must(<-waited)
		}
	})
}

func TestALoneClientSpendsASharedLimitToItsEnd(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(appliance, dollarsADay("1"))
	const prompt, leastCost = 1000, 1000 + MinLoweredCap
	left := int64(1_000_000)
	for left >= leastCost {
		h := f.hold(claimOf("alone", prompt, 128_000, 1))
		f.settle(h, prompt, h.Output)
		left -= prompt + h.Output
	}
	if r := f.refusal(claimOf("alone", prompt, 128_000, 1)); left < 0 || r.ResetsAt.IsZero() {
		t.Errorf("%d millionths are left: %v", left, r)
	}
}

func TestWhateverOneClientHoldsAnotherFindsRoom(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		f := newFixture(t, time.UTC)
		f.limit(pick(r, appliance, Owner{Team, "web"}), pick(r, dollarsADay("1"), TypedLimit{Dimension: "tokens", Window: "hour", Amount: "1000000"}))
		for range 200 {
			c := claimOf("greedy", r.Int64N(100_000), pick[int64](r, 1, 4096, 1<<20), pick[int64](r, 1, 2, 128))
			_, _ = f.Hold(c, f.now) // most are contended or refused
		}
		if _, err := f.Hold(claimOf("other", 200_000, 4096, 1), f.now); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestAFreedPlaceUnderASharedConcurrencyLimitGoesToWhoeverWasRefused(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(appliance, TypedLimit{Dimension: "concurrency", Amount: "3"})
	flood, other := claimOf("flood", 1, 1, 1), claimOf("other", 1, 1, 1)
	running := []*Hold{f.hold(flood), f.hold(flood), f.hold(flood)}
	_ = f.refusal(other)
	f.ReleaseConcurrency(running[0])
	_ = f.refusal(flood)
	f.ReleaseConcurrency(f.hold(other))
	f.hold(flood)

	_ = f.refusal(other) // and it never comes back
	f.ReleaseConcurrency(running[1])
	f.now = f.now.Add(time.Minute)
	if _, err := f.Hold(flood, f.now); err != nil {
		t.Errorf("a place was kept for good: %v", err)
	}
}

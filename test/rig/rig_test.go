package rig

import (
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"launchpad/internal/ops/capacity/workload"
	"launchpad/test/rig/sim"
)

// smallLoad overloads a quarter of the usual cache for half an hour, which is quick to simulate.
func smallLoad(developers int) Load {
	hardware := sim.H100x2
	hardware.KVTokens /= 4
	return Load{
		Developers: developers, LongestPause: 10, Seconds: 1800, MaxWait: 4 * time.Minute,
		Hardware: hardware, Conversations: workload.Generator{Seed: 1, Window: 100_000}.Conversations(100),
	}
}

// slower returns a load in which everything takes so many times as long.
func slower(load Load, times float64) Load {
	h := &load.Hardware
	for _, seconds := range []*float64{&h.Step, &h.Read, &h.Prefill, &h.Attend, &h.Load, &load.LongestPause, &load.Seconds} {
		*seconds *= times
	}
	load.MaxWait = time.Duration(float64(load.MaxWait) * times)
	load.Conversations = slices.Clone(load.Conversations)
	for i, conversation := range load.Conversations {
		load.Conversations[i] = slices.Clone(conversation)
		for j := range conversation {
			load.Conversations[i][j].Pause *= times
		}
	}
	return load
}

func TestAnOverloadedEngineAnswersMoreTurnsThroughTheScheduler(t *testing.T) {
	t.Parallel()
	load := smallLoad(24)
	straight, _ := Simulate(load, Setup{Straight: true})
	scheduled, snapshot := Simulate(load, Setup{})
	if scheduled.TurnsPerMinute < 1.5*straight.TurnsPerMinute || scheduled.LongestWait > load.MaxWait.Seconds() || scheduled.Fairness < 0.75 {
		t.Errorf("straight: %+v\nscheduled: %+v", straight, scheduled)
	}

	near := func(got, want float64) bool { return math.Abs(got/want-1) < 0.25 }
	costs, h := snapshot.Costs, load.Hardware
	const prompt, batchTokens = 60_000, 400_000
	if !costs.Learned || !near(costs.Prefill(prompt, 0), prompt*(h.Prefill+h.Attend*prompt/2)) || !near(costs.Step+costs.Read*batchTokens, h.Step+h.Read*batchTokens) {
		t.Errorf("learned %+v of %+v", costs, h)
	}

	// A power of two scales times without rounding them.
	slow, _ := Simulate(slower(load, 64), Setup{})
	if !near(64*slow.TurnsPerMinute, scheduled.TurnsPerMinute) || slow.LongestWait > 64*load.MaxWait.Seconds() {
		t.Errorf("an engine that is 64 times slower: %+v", slow)
	}
}

func TestTheSizeOfAHostCacheIsLearned(t *testing.T) {
	t.Parallel()
	load := smallLoad(48)
	load.Hardware.HostTokens = 3 * load.Hardware.KVTokens
	report, snapshot := Simulate(load, Setup{})
	if math.Abs(float64(snapshot.HostCache)/float64(load.Hardware.HostTokens)-1) > 0.1 || report.LongestWait > load.MaxWait.Seconds() {
		t.Errorf("learned %d of %d tokens: %+v", snapshot.HostCache, load.Hardware.HostTokens, report)
	}
}

func TestWeightsHoldWhenTheCacheIsWhatIsShort(t *testing.T) {
	t.Parallel()
	report, _ := Simulate(smallLoad(24), Setup{Client: func(d int) (string, int) { return strconv.Itoa(d % 2), 1 + 2*(d%2) }})
	var output [2]float64
	for d, tokens := range report.Output {
		output[d%2] += tokens
	}
	if ratio := output[1] / output[0]; ratio < 2 || ratio > 4.5 {
		t.Errorf("a client of weight 3 got %.1f times the output", ratio)
	}
}

func TestALoneDeveloperWaitsLittleBesideOneClientsManyAgents(t *testing.T) {
	t.Parallel()
	load := smallLoad(24)
	load.LongestPause = 300
	report, _ := Simulate(load, Setup{Client: func(d int) (string, int) { return strconv.Itoa(min(d, 1)), 1 }})
	if wait := report.LongestWaits[0]; wait > load.MaxWait.Seconds()/8 {
		t.Errorf("it waited %.0f s", wait)
	}
}

func TestAFloodThatIsAlwaysOverdueDoesNotRotateOthersOut(t *testing.T) {
	t.Parallel()
	const others = 4
	load := smallLoad(200)
	load.MaxWait = 2 * time.Minute
	report, _ := Simulate(load, Setup{Client: func(d int) (string, int) { return strconv.Itoa(min(d, others)), 1 }})
	if wait := slices.Max(report.LongestWaits[:others]); wait > load.MaxWait.Seconds()/3 {
		t.Errorf("another client waited %.0f s", wait)
	}
}

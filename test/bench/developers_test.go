package bench

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"launchpad/internal/ops/capacity/workload"
	"launchpad/test/rig"
	"launchpad/test/rig/sim"
)

// developerRows are the loads of the headline, with the least gain in turns that each must show.
var developerRows = []struct {
	developers int
	pause      float64
	hostGiB    int
	maxWait    time.Duration
	leastGain  float64
}{
	{32, 10, 0, 4 * time.Minute, 3},
	{64, 10, 0, 8 * time.Minute, 2},
	{48, 300, 0, 4 * time.Minute, 2},
	{192, 10, 400, 8 * time.Minute, 2},
	{16, 300, 0, 4 * time.Minute, noLoss},
	{72, 300, 400, 4 * time.Minute, noLoss},
}

// noLoss is a gain of 1, less what two runs differ by when their turns only interleave differently.
const noLoss = 0.98

// conversationsToReplay are those in the folder that LAUNCHPAD_TRACES names, or else generated ones of the same shape.
func conversationsToReplay(b *testing.B) []workload.Conversation {
	folder := os.Getenv("LAUNCHPAD_TRACES")
	if folder == "" {
		return workload.Generator{Seed: 1}.Conversations(400)
	}
	conversations, err := rig.ReadTraces(folder)
	if err != nil {
		b.Fatal(err)
	}
	b.Logf("%d conversations", len(conversations))
	return conversations
}

// BenchmarkDevelopers replays an hour of agents' work on two simulated H100s, straight and through the scheduler.
// Each figure is the mean of three orders of the conversations, and each longest wait is the worst of them.
// If LAUNCHPAD_RIG_SPEED is set, one order goes through the real binary, at that many times the speed of life.
func BenchmarkDevelopers(b *testing.B) {
	conversations := conversationsToReplay(b)
	speed, _ := strconv.ParseFloat(os.Getenv("LAUNCHPAD_RIG_SPEED"), 64)
	for _, row := range developerRows {
		b.Run(fmt.Sprintf("%d developers, %v s, %d GiB", row.developers, row.pause, row.hostGiB), func(b *testing.B) {
			load := rig.Load{
				Developers: row.developers, LongestPause: row.pause, Seconds: 3600, MaxWait: row.maxWait,
				Hardware: rig.WithHostCache(sim.H100x2, row.hostGiB),
			}
			straight, scheduled := compareRuns(b, load, conversations, speed)
			gain := scheduled.TurnsPerMinute / straight.TurnsPerMinute
			for unit, value := range map[string]float64{
				"ns/op": 0, "×turns": gain, "turns/min": scheduled.TurnsPerMinute, "straight-turns/min": straight.TurnsPerMinute,
				"p90-wait-s": scheduled.WaitP90, "straight-p90-wait-s": straight.WaitP90, "longest-wait-s": scheduled.LongestWait,
				"fairness": scheduled.Fairness, "straight-fairness": straight.Fairness,
			} {
				b.ReportMetric(value, unit)
			}
			if gain < row.leastGain {
				b.Errorf("%.1f turns a minute against %.1f: under %v times", scheduled.TurnsPerMinute, straight.TurnsPerMinute, row.leastGain)
			}
			if row.leastGain == noLoss && scheduled.WaitP90 > 1.05*straight.WaitP90+0.1 {
				b.Errorf("the p90 wait is %.1f s against %.1f s", scheduled.WaitP90, straight.WaitP90)
			}
			if scheduled.LongestWait > row.maxWait.Seconds() {
				b.Errorf("a turn waited %.0f s", scheduled.LongestWait)
			}
			if scheduled.Fairness < min(0.75, straight.Fairness) {
				b.Errorf("fairness is %.2f against %.2f", scheduled.Fairness, straight.Fairness)
			}
		})
	}
}

func compareRuns(b *testing.B, load rig.Load, conversations []workload.Conversation, speed float64) (straight, scheduled rig.Report) {
	if speed > 0 {
		load.Conversations = rig.Shuffled(conversations, 1)
		return rig.ReplayStraight(b, load, speed), rig.ReplayThroughDaemon(b, load, speed, 1)
	}
	const orders = 3
	add := func(mean *rig.Report, setup rig.Setup) {
		r, _ := rig.Simulate(load, setup)
		mean.TurnsPerMinute += r.TurnsPerMinute / orders
		mean.WaitP90 += r.WaitP90 / orders
		mean.Fairness += r.Fairness / orders
		mean.LongestWait = max(mean.LongestWait, r.LongestWait)
	}
	for seed := range uint64(orders) {
		load.Conversations = rig.Shuffled(conversations, seed+1)
		add(&straight, rig.Setup{Straight: true})
		add(&scheduled, rig.Setup{})
	}
	return straight, scheduled
}

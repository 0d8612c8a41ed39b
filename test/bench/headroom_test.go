package bench

import (
	"fmt"
	"sort"
	"testing"
	"time"

	"launchpad/internal/ops/capacity"
	"launchpad/test/rig"
	"launchpad/test/rig/sim"
)

// BenchmarkHeadroom sets the Capacity page's forecast from a light load beside what the simulated engine carries, which it finds by trial.
// It fails on a forecast that promises too much. One for agents that never rest is low, since rotation makes few turns wait, though for long.
func BenchmarkHeadroom(b *testing.B) {
	const mostExcess = 4.0 / 3
	conversations := conversationsToReplay(b)
	for _, row := range []struct {
		developers int
		pause      float64
		cacheShare float64
		hostGiB    int
	}{{16, 300, 1, 0}, {8, 10, 1, 0}, {6, 300, 0.4, 0}, {32, 300, 1, 400}, {16, 300, 1, 100}} {
		b.Run(fmt.Sprintf("%d developers, %v s, %v of the cache, %d GiB", row.developers, row.pause, row.cacheShare, row.hostGiB), func(b *testing.B) {
			load := rig.Load{
				Developers: row.developers, LongestPause: row.pause, Seconds: 7200, MaxWait: 4 * time.Minute,
				Hardware: rig.WithHostCache(sim.H100x2, row.hostGiB), Conversations: conversations,
			}
			load.Hardware.KVTokens = int(row.cacheShare * float64(load.Hardware.KVTokens))
			watcher := rig.NewWatcher(b)
			rig.Simulate(load, rig.Setup{Watcher: watcher})
			headroom := watcher.Report().Headroom
			if headroom.Carried == nil {
				b.Fatal(headroom.Summary)
			}
			forecast := float64(*headroom.Carried)
			carried := float64(carriedByTrial(load, 4*row.developers))
			b.ReportMetric(forecast, "forecast")
			b.ReportMetric(max(forecast, float64(headroom.AtMost)), "at-most")
			b.ReportMetric(carried, "carried")
			if forecast > mostExcess*carried {
				b.Errorf("the forecast is %v, and the engine carries %v: %s", forecast, carried, headroom.Notes)
			}
		})
	}
}

// carriedByTrial returns the most developers for whom nine turns in ten start on time. It tries up to so many more than the load's.
func carriedByTrial(load rig.Load, mostAdded int) int {
	known := load.Developers
	return known + sort.Search(mostAdded, func(added int) bool {
		load.Developers = known + added + 1
		report, _ := rig.Simulate(load, rig.Setup{})
		return report.WaitP90 > capacity.StartWithin.Seconds()
	})
}

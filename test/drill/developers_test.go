//go:build drill

package drill

import (
	"testing"
	"time"

	"launchpad/internal/ops/capacity/workload"
	"launchpad/test/rig"
	"launchpad/test/rig/sim"
)

// The benchmark runs the scheduler alone. This shows that the real binary tells it the truth of prompts, caches and replicas.
func TestTwoOverloadedEnginesAnswerMoreTurnsThroughTheRealBinary(t *testing.T) {
	const speed, replicas = 20, 2
	load := rig.Load{
		Developers: 80, LongestPause: 10, Seconds: 1500, MaxWait: 8 * time.Minute,
		Hardware: sim.H100x2, Conversations: workload.Generator{Seed: 1}.Conversations(400),
	}
	straight, _ := rig.Simulate(load, rig.Setup{Straight: true, Replicas: replicas})
	through := rig.ReplayThroughDaemon(t, load, speed, replicas)
	t.Logf("%.1f turns a minute against %.1f straight, with %.0f%% of prompts cached; the longest wait was %.0f s, and fairness %.2f",
		through.TurnsPerMinute, straight.TurnsPerMinute, 100*through.CacheShare, through.LongestWait, through.Fairness)
	if through.TurnsPerMinute < 2*straight.TurnsPerMinute || through.LongestWait > load.MaxWait.Seconds() {
		t.Error("the turns are under twice as many, or one waited past max_wait")
	}
}

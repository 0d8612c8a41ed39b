package bench

import (
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
	"launchpad/test/rig"
)

// BenchmarkMoreConversationsThanSlots has six agents share the real llama-server's two slots, in wall time.
// With a host cache the engine keeps all six itself, and there is nothing to gain.
func BenchmarkMoreConversationsThanSlots(b *testing.B) {
	const slots, window = 2, 2048
	weights := starterWeights(b)
	load := rig.Load{Developers: 6, LongestPause: 1, Seconds: 45, Conversations: rig.Steady(700)}
	for _, hostGiB := range []int{0, 1} {
		b.Run(fmt.Sprint(hostGiB, " GiB"), func(b *testing.B) {
			address := harness.FreeAddress(b)
			host, port, _ := net.SplitHostPort(address)
			bare := startPeer(b, "llama-server", address, "/health", exec.Command(enginetest.Program(b, "llama-server"), "-m", weights, "--jinja",
				"--host", host, "--port", port, "-np", strconv.Itoa(slots), "-c", strconv.Itoa(slots*window), "--cache-ram", strconv.Itoa(hostGiB<<10)))
			straight := rig.MustReplay(b, load, rig.Target{URL: bare.url, Speed: 1, Real: true})

			d := harness.Start(b, fmt.Sprintf("max_wait: 25s\nmodels: [{name: coder, engine: llamacpp, source: %q, context_tokens: %d, max_concurrency: %d, host_cache_gb: %d}]",
				weights, window, slots, hostGiB))
			through := rig.MustReplay(b, load, rig.Target{URL: d.URL, Keys: rig.NewKeys(d, load.Developers), Speed: 1, Real: true})
			for unit, value := range map[string]float64{
				"ns/op": 0, "×turns": through.TurnsPerMinute / straight.TurnsPerMinute,
				"turns/min": through.TurnsPerMinute, "straight-turns/min": straight.TurnsPerMinute,
				"cache-share": through.CacheShare, "straight-cache-share": straight.CacheShare,
				"longest-wait-s": through.LongestWait, "fairness": through.Fairness,
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}

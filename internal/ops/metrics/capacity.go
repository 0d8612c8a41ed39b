package metrics

import (
	"time"

	"launchpad/internal/ops/capacity"
)

// capacity sends each hosted model's load and headroom. A figure that is not known has no series.
func (s state) capacity(out series, now time.Time) {
	for _, m := range s.Capacity(1, now).Models {
		model := out.with("model", m.Model)
		model.gauge("model_overloaded", "1 while the model has more work than it can start in time.", oneIf(m.Overloaded))
		sendLoad(model, m.Now)
		model.counter("late_turns_total", "Turns that took over 10 seconds to their first token.", float64(m.SinceStart.LateTurns))
		model.counter("cache_lost_tokens_total", "Prompt tokens that repeated an earlier turn, but had been evicted.", float64(m.SinceStart.LostReads))
		model.counter("saturated_seconds_total", "Time for which some turn waited in the queue.", m.SinceStart.SaturatedHours*time.Hour.Seconds())
		if m.Headroom.Carried != nil {
			model.gauge("developers_carried", "The forecast of how many developers the model carries.", float64(*m.Headroom.Carried))
			model.gauge("developers_headroom", "That forecast, less the most developers of the last 7 days.", float64(*m.Headroom.More))
		}
	}
}

func sendLoad(model series, load capacity.Load) {
	model.gauge("developers_active", "Developers with a turn in the last 5 minutes.", float64(load.Developers))
	model.gauge("conversations_active", "Conversations with a turn in progress, or within max_wait.", float64(load.Conversations))
	model.gauge("working_set_tokens", "The size of the active conversations.", float64(load.WorkingSet))
	for place, tokens := range map[string]int64{"gpu": load.GPUCache, "host": load.HostCache} {
		if tokens > 0 {
			model.with("cache", place).gauge("cache_size_tokens", "What the engines keep on the GPU, and in all with their host cache.", float64(tokens))
		}
	}
	for reason, turns := range load.WaitingFor {
		model.with("reason", string(reason)).gauge("turns_waiting", "Turns in the queue, by what they wait for.", float64(turns))
	}
	model.gauge("queue_longest_wait_seconds", "How long the oldest turn in the queue has waited.", load.LongestWait)
}

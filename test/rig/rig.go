// Package rig has developers replay agents' conversations against a simulated vLLM, to learn how many a box carries.
//
// Simulate runs them in one process with no clock, straight or through the scheduler.
// Replay sends them over HTTP, to a Server or to a gateway in front of one.
package rig

import (
	"math/rand/v2"
	"slices"
	"time"

	"launchpad/internal/ops/capacity/workload"
	"launchpad/test/rig/sim"
)

// Load is one run. Times are the engine's.
type Load struct {
	Developers int
	// LongestPause cuts the pauses between turns, in seconds. 10 is agents that never rest, and 300 is people at work.
	LongestPause float64
	// Seconds is the length of the run. Developers arrive over its first twelfth, and its first third is a warm-up.
	Seconds       float64
	Conversations []workload.Conversation
	Hardware      sim.Hardware
	MaxWait       time.Duration
}

// WithHostCache returns the hardware with so many GiB of host memory as a second cache.
func WithHostCache(hardware sim.Hardware, gib int) sim.Hardware {
	hardware.HostTokens = gib << 30 / sim.BytesPerToken
	return hardware
}

// Steady returns an agent's conversation for a real engine on a CPU: it opens with so many tokens, and each short turn adds a little.
func Steady(opening int) []workload.Conversation {
	const turns, growth, output, pause = 40, 12, 8, 0.2
	conversation := workload.Conversation{{Prompt: opening, Output: output, Parent: -1}}
	for i := range turns {
		before := conversation[i].Prompt
		conversation = append(conversation, workload.Turn{Prompt: before + growth, Output: output, Pause: pause, Parent: i, Reused: before})
	}
	return []workload.Conversation{conversation}
}

// Shuffled returns the conversations in a seed's order.
func Shuffled(conversations []workload.Conversation, seed uint64) []workload.Conversation {
	shuffled := slices.Clone(conversations)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled
}

// arrival is when a developer starts.
func (l Load) arrival(developer int) float64 {
	return l.Seconds / 12 * float64(developer) / float64(l.Developers)
}

// conversation is the nth that any developer starts.
func (l Load) conversation(n int) workload.Conversation {
	return l.Conversations[n%len(l.Conversations)]
}

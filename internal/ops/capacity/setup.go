package capacity

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/internal/gateway/scheduler"
	"launchpad/meter"
)

// Model is a hosted model at one moment.
type Model struct {
	Status engine.Status
	Spec   engine.Spec
	Load   scheduler.Snapshot
}

// setup is what a model's engines hold, summed over them. Its JSON is part of the store's format.
// What was seen under one setup says nothing of how many developers another carries.
type setup struct {
	Engine   string `json:"engine"`
	Replicas int    `json:"replicas"`
	// Slots is 0 if Launchpad adapts them to what the engines can run.
	Slots        int    `json:"slots"`
	GPUCache     int64  `json:"gpu_cache"`
	HasHostCache bool   `json:"has_host_cache"`
	HostBytes    uint64 `json:"host_bytes"`
	// Settings is a digest of the source and the engine flags.
	Settings string `json:"settings"`
}

// setup has no replicas while none of the model's engines is ready.
func (m Model) setup() setup {
	s := setup{GPUCache: m.Load.GPUCache, HasHostCache: m.Load.HasHostCache, Settings: m.settings()}
	for _, replica := range m.Status.Replicas {
		if replica.State == engine.StateReady {
			s.Replicas++
			s.Engine = replica.Server
			s.HostBytes += replica.HostCacheBytes
			s.Slots += m.fixedSlots(replica)
		}
	}
	return s
}

// fixedSlots is the most requests that a replica may ever run at once, or 0 if only its cache bounds them.
// The slots of an engine that reports its cache's use grow with the load, so their number now says nothing.
func (m Model) fixedSlots(replica engine.ReplicaStatus) int {
	adapts := replica.Occupancy != nil && replica.Occupancy.KVUse != nil && m.Spec.MaxConcurrency == 0
	if !adapts {
		return replica.Slots
	}
	flagged, _ := strconv.Atoi(m.Spec.FlagValue("--max-num-seqs", "--max-running-requests")) // It is 0 without the flag.
	return flagged
}

func (m Model) settings() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", m.Spec.Source, m.Spec.Args, m.Spec.Command))
	return hex.EncodeToString(digest[:8])
}

// learned is what the scheduler has found out about a setup. It is stored, so that a forecast outlives a restart.
type learned struct {
	Costs scheduler.Costs `json:"costs"`
	// AllCache is the tokens that both caches keep together. It is 0 until the host cache has overflowed.
	AllCache int64 `json:"all_cache"`
}

// replicaSize is what one replica holds. A size that is not known is infinite.
type replicaSize struct {
	slots float64
	// The GPU keeps gpuTokens in at most gpuContexts contexts. allTokens counts the host cache too, and is 0 without one.
	gpuTokens, gpuContexts, allTokens float64
}

func (s setup) replicaSize(allCache int64) replicaSize {
	each := func(sum int64) float64 {
		if sum == 0 {
			return math.Inf(1)
		}
		return float64(sum) / float64(s.Replicas)
	}
	size := replicaSize{slots: each(int64(s.Slots)), gpuTokens: each(s.GPUCache), gpuContexts: math.Inf(1)}
	if driver.Named(s.Engine).OneContextPerSlot && s.Slots > 0 {
		size.gpuContexts = size.slots
	}
	if s.HasHostCache {
		size.allTokens = each(allCache)
	}
	return size
}

func (m Model) learned() learned { return learned{Costs: m.Load.Costs, AllCache: m.Load.HostCache} }

// waiting lists the turns of clients that wait, the oldest first.
func (m Model) waiting() []scheduler.Waiter {
	return slices.DeleteFunc(slices.Clone(m.Load.Waiting), func(w scheduler.Waiter) bool { return w.Client == meter.BenchClient })
}

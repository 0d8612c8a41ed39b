package driver

import (
	"slices"
	"strconv"
	"strings"

	"launchpad/engine/failure"
	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/gpu"
	"launchpad/internal/base/problem"
)

// hostCacheRules say how one engine keeps a second KV cache in the machine's own memory.
type hostCacheRules struct {
	// ownFlags are those with which a model's args take the matter over.
	ownFlags []string
	// need says what a launch asks for. Its caller adds the engine's part of the box, and host_cache_gb.
	need func(Launch) hostcache.Need
	// args returns the flags for a launch's HostCache, whose size may be 0.
	args func(Launch) []string
}

// Box is what an engine shares the machine's memory with.
type Box struct {
	// Devices are the GPUs or MIG slices.
	Devices []gpu.Device
	// Engines counts the engines that may have a host cache, this one included.
	Engines int
}

// TakesHostCache reports whether Launchpad can give the engine a host cache.
func (d *Driver) TakesHostCache() bool { return d.hostCache != nil }

// HostCacheNeed returns what a launch asks of the machine's own memory. The driver must take a host cache.
func (d *Driver) HostCacheNeed(l Launch, box Box) hostcache.Need {
	need := d.hostCache.need(l)
	need.Part = partOfBox(l.Allocation, box)
	need.SetByArgs = need.SetByArgs || hasFlagOrField(l.Spec, d.hostCache.ownFlags...)
	if gb := l.Spec.HostCacheGB; gb != nil {
		need.Fixed = new(uint64(*gb * 1e9))
	}
	if slices.ContainsFunc(box.Devices, func(d gpu.Device) bool { return d.UnifiedMemory }) {
		need.OtherBytes += l.Footprint.Total
		if d.NeedsGPU() && need.Fixed == nil {
			need.Refusal = "its GPU already uses the machine's own memory"
		}
	}
	return need
}

// partOfBox is the engine's part of the GPUs' memory. Engines that have no place get equal parts.
func partOfBox(allocation *placement.Allocation, box Box) float64 {
	var own, all uint64
	for _, device := range box.Devices {
		if device.MemoryTotalBytes != nil {
			all += *device.MemoryTotalBytes
		}
	}
	if allocation == nil || all == 0 {
		return 1 / float64(max(box.Engines, 1))
	}
	for _, share := range allocation.Shares {
		if allocation.Whole {
			own += share.CardBytes
		} else {
			own += share.Bytes
		}
	}
	return min(float64(own)/float64(all), 1)
}

// HostCacheMayExplain reports whether a start that failed for this cause might succeed without its host cache.
func (d *Driver) HostCacheMayExplain(l Launch, cause error) bool {
	if !l.HostCache.WritesFlags || len(d.hostCache.args(l)) == 0 {
		return false
	}
	switch failure.KindOf(cause) {
	case failure.BadFlag:
		return true // An older engine does not know the flag.
	case failure.OutOfMemory, failure.Killed, failure.Exited, failure.LoadTimeout:
		return !d.hostCache.need(l).GrowsWithUse
	}
	return false
}

func (d *Driver) validateHostCache(s spec.Spec) error {
	if s.HostCacheGB != nil && d.hostCache != nil && hasFlagOrField(s, d.hostCache.ownFlags...) {
		return problem.Invalid("host_cache_gb", "is also set by a flag in args; keep one")
	}
	return nil
}

// hasFlagOrField is HasFlag that also finds --flag.field, with which vLLM sets one field of a JSON flag.
func hasFlagOrField(s spec.Spec, flags ...string) bool {
	return slices.ContainsFunc(s.Args, func(arg string) bool {
		flag, _, _ := strings.Cut(spec.FlagName(arg), ".")
		return slices.Contains(flags, flag)
	})
}

// flagBytes returns the size that a flag gives in some unit. It is nil if args do not give one, or give a negative one.
func flagBytes(s spec.Spec, unit float64, flags ...string) *uint64 {
	const largest = 1 << 60
	size, err := strconv.ParseFloat(s.FlagValue(flags...), 64)
	if inRange := size >= 0 && size*unit < largest; err != nil || !inRange {
		return nil
	}
	return new(uint64(size * unit))
}

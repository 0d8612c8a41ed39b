package driver

import (
	"os"
	"strings"

	"launchpad/engine/placement"
	"launchpad/engine/spec"
)

// Demand returns what one engine with these settings asks of the GPUs.
func (d *Driver) Demand(s spec.Spec, size placement.Footprint) placement.Demand {
	// Ray spreads an engine over other machines, whose cards are not ours to place.
	usesRay := s.FlagValue("--distributed-executor-backend") == "ray"
	pool, seesGPUs := visibleGPUs(s)
	if d.demand == nil || usesRay || !seesGPUs {
		return placement.Demand{}
	}
	return d.demand(s, size, placement.Demand{
		Cards:    max(s.GPUs, 1),
		Pool:     pool,
		Bytes:    uint64(s.MemoryGB * 1e9),
		Explicit: s.GPUs > 0 || s.MemoryGB > 0 || len(s.Devices) > 0,
	})
}

// visibleGPUs returns the cards that the engine may choose from, or nil for all.
// It reports false if the model's environment, or ours, hides every card.
func visibleGPUs(s spec.Spec) ([]string, bool) {
	if len(s.Devices) > 0 {
		return s.Devices, true
	}
	visible, limited := s.LookupEnv(spec.VisibleDevices)
	if !limited {
		visible, limited = os.LookupEnv(spec.VisibleDevices)
	}
	if !limited {
		return nil, true
	}
	pool := strings.Fields(strings.ReplaceAll(visible, ",", " "))
	return pool, len(pool) > 0 && pool[0] != "-1"
}

// isPinned reports whether the model's own environment names its GPUs.
func isPinned(s spec.Spec) bool {
	_, pinned := s.LookupEnv(spec.VisibleDevices)
	return pinned
}

// spreadOverPinned finishes the demand of an engine that uses every card that it can see.
func spreadOverPinned(s spec.Spec, d placement.Demand) placement.Demand {
	d.Optional = !d.Explicit
	if isPinned(s) {
		d.Cards = len(d.Pool)
		if s.MemoryGB == 0 {
			d.Bytes /= uint64(d.Cards)
		}
	}
	return d
}

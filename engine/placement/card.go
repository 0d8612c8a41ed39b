package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"launchpad/gpu"
	"launchpad/internal/base/words"
)

// Devices lists what an engine can be placed on: each GPU, or its MIG slices if it has any.
func Devices(snapshot gpu.Snapshot) []gpu.Device {
	var devices []gpu.Device
	for _, device := range snapshot.Devices {
		if len(device.Slices) > 0 {
			devices = append(devices, device.Slices...)
		} else {
			devices = append(devices, device)
		}
	}
	return devices
}

// A card is a GPU or MIG slice, with our allocations taken off its memory.
type card struct {
	uuid  string
	index int
	name  string

	totalBytes uint64
	// freeBytes is what can still be given out.
	freeBytes uint64
	// foreignBytes is what other programs than our engines use.
	foreignBytes uint64
	// unknownBecause says why the card's memory is not known. It is empty if it is.
	unknownBecause string

	// models has the model's name for each allocation on the card.
	models []string
	// reserved is true if one of those allocations does not yield.
	reserved bool
}

func newCard(snapshot gpu.Snapshot, device gpu.Device, holdings []holding) card {
	c := card{uuid: device.UUID, index: device.Index, name: device.Name}
	switch {
	case snapshot.Stale:
		c.unknownBecause = snapshot.Cause
	case device.MemoryTotalBytes == nil || device.MemoryFreeBytes == nil:
		c.unknownBecause = cmp.Or(device.Cause, "it does not report its memory")
	default:
		c.totalBytes = *device.MemoryTotalBytes
		c.subtract(*device.MemoryFreeBytes, holdings)
	}
	return c
}

// subtract works out what can be given out, from what the driver reports free and what we have given.
func (c *card) subtract(reportedFree uint64, holdings []holding) {
	var allocated, staying uint64
	for _, h := range holdings {
		for _, share := range h.Shares {
			if share.UUID != c.uuid {
				continue
			}
			allocated += share.Bytes
			if !h.loaded {
				// While an engine loads, readings cannot tell its memory from a stranger's.
				c.foreignBytes = max(c.foreignBytes, share.ForeignBytes)
			}
			if h.ending {
				continue
			}
			c.models = append(c.models, h.Model)
			c.reserved = c.reserved || !h.Yields
			staying += share.Bytes
			if h.Whole {
				staying = c.totalBytes
			}
		}
	}
	c.foreignBytes = max(c.foreignBytes, Minus(c.totalBytes, reportedFree+allocated))
	c.freeBytes = Minus(c.totalBytes, staying+c.foreignBytes)
}

// isIn reports whether a pool names the card, by its index or by the start of its UUID.
func (c card) isIn(pool []string) bool {
	return len(pool) == 0 || slices.ContainsFunc(pool, func(id string) bool {
		id = strings.TrimSpace(id)
		if id == strconv.Itoa(c.index) {
			return true
		}
		return len(id) > len("GPU-") && strings.HasPrefix(strings.ToLower(c.uuid), strings.ToLower(id))
	})
}

// replicasOf counts a model's engines on the card.
func (c card) replicasOf(model string) int {
	count := 0
	for _, name := range c.models {
		if name == model {
			count++
		}
	}
	return count
}

func (c card) String() string {
	if c.unknownBecause != "" {
		return fmt.Sprintf("GPU %d (%s) has an unknown amount free: %s", c.index, c.name, c.unknownBecause)
	}
	text := fmt.Sprintf("GPU %d (%s) has %s free of %s", c.index, c.name, words.Bytes(c.freeBytes), words.Bytes(c.totalBytes))
	if len(c.models) > 0 {
		text += ", and runs " + strings.Join(c.models, " and ")
	}
	return text
}

func describeCards(cards []card) string {
	var parts []string
	for _, c := range cards {
		parts = append(parts, c.String())
	}
	return strings.Join(parts, "; ")
}

package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"launchpad/gpu"
)

// A seat is an engine's part of one card or MIG slice.
type seat struct {
	uuid         string
	index        int
	bytes, total uint64
	// foreign is what others than our engines used when the seat was taken.
	foreign uint64
}

// A claim is the GPU memory set aside for one replica, which keeps it across restarts.
type claim struct {
	model string
	seats []seat
	whole bool
	// yields says that nobody asked for the share, so an engine that wants the whole card can have the rest.
	yields bool
	loaded bool // the readings include it
}

func (c *claim) uuids() (uuids []string) {
	if c != nil {
		for _, s := range c.seats {
			uuids = append(uuids, s.uuid)
		}
	}
	return uuids
}

// A card is a GPU or MIG slice as placement sees it.
type card struct {
	seat    // bytes is what can still be given out
	name    string
	unknown string // why its memory is not known
	holders []string
	taken   bool // by a claim that does not yield
}

// cardsOf subtracts claims from the readings. Those in freed count as having ended.
func cardsOf(snapshot gpu.Snapshot, claims, freed []*claim) (cards []card) {
	for _, device := range placeable(snapshot) {
		c := card{seat: seat{uuid: device.UUID, index: device.Index}, name: device.Name}
		switch {
		case snapshot.Stale:
			c.unknown = snapshot.Cause
		case device.MemoryTotalBytes == nil || device.MemoryFreeBytes == nil:
			c.unknown = cmp.Or(device.Cause, "it does not report its memory")
		default:
			c.subtract(*device.MemoryTotalBytes, *device.MemoryFreeBytes, claims, freed)
		}
		cards = append(cards, c)
	}
	return cards
}

func (c *card) subtract(total, free uint64, claims, freed []*claim) {
	var claimed, kept uint64
	for _, held := range claims {
		for _, s := range held.seats {
			if s.uuid != c.uuid {
				continue
			}
			if claimed += s.bytes; !held.loaded {
				c.foreign = max(c.foreign, s.foreign) // the readings cannot tell the two apart
			}
			if !slices.Contains(freed, held) {
				kept, c.holders = kept+s.bytes, append(c.holders, held.model)
				if c.taken = c.taken || !held.yields; held.whole {
					kept = total
				}
			}
		}
	}
	c.total, c.foreign = total, max(c.foreign, less(total, free+claimed))
	c.bytes = less(total, kept+c.foreign)
}

func placeable(snapshot gpu.Snapshot) (devices []gpu.Device) {
	for _, device := range snapshot.Devices {
		if devices = append(devices, device.Slices...); len(device.Slices) == 0 {
			devices = append(devices, device)
		}
	}
	return devices
}

func less(a, b uint64) uint64 { return a - min(a, b) }

// choose finds seats for a demand. With neither a claim nor an error, the engine starts unplaced.
func choose(model string, d demand, snapshot gpu.Snapshot, claims, freed []*claim) (*claim, error) {
	cards := cardsOf(snapshot, claims, freed)
	if d.cards == 0 || len(cards) == 0 && !d.explicit {
		return nil, nil
	}
	if len(cards) == 0 {
		return nil, fmt.Errorf("does not fit: it asks for a GPU, and none can be read (%s)", cmp.Or(snapshot.Cause, "none was found"))
	}
	allowed := slices.DeleteFunc(slices.Clone(cards), func(c card) bool { return !c.in(d.pool) })
	fitting := slices.DeleteFunc(slices.Clone(allowed), func(c card) bool { return !d.fits(c) })
	switch {
	case len(fitting) >= d.cards:
	case d.optional:
		return nil, nil
	case len(allowed) == 0:
		return nil, fmt.Errorf("does not fit: no GPU is %s. %s", strings.Join(d.pool, " or "), describeCards(cards))
	default:
		return nil, fmt.Errorf("does not fit: it needs %s. %s", d, describeCards(allowed))
	}
	// Replicas go apart, and shares go where they leave the least over, which keeps whole cards free.
	slices.SortStableFunc(fitting, func(a, b card) int {
		if d.whole {
			return cmp.Compare(b.bytes, a.bytes)
		}
		return cmp.Or(cmp.Compare(a.holding(model), b.holding(model)), cmp.Compare(a.bytes, b.bytes))
	})
	c := &claim{model: model, whole: d.whole, yields: d.optional}
	for _, card := range fitting[:d.cards] {
		card.bytes = d.takes(card)
		c.seats = append(c.seats, card.seat)
	}
	return c, nil
}

func (c card) in(pool []string) bool {
	return len(pool) == 0 || slices.ContainsFunc(pool, func(id string) bool {
		id = strings.TrimSpace(id)
		return id == strconv.Itoa(c.index) || len(id) > len("GPU-") && strings.HasPrefix(strings.ToLower(c.uuid), strings.ToLower(id))
	})
}

func (c card) holding(model string) (n int) {
	for _, holder := range c.holders {
		if holder == model {
			n++
		}
	}
	return n
}

func (d demand) takes(c card) uint64 {
	if d.whole {
		return c.bytes
	}
	return cmp.Or(d.bytes, uint64(d.fraction*float64(c.total)))
}

func (d demand) fits(c card) bool {
	if c.unknown != "" || d.whole && (c.taken || d.least == 0 && c.bytes < c.total/2) {
		return false
	}
	return d.takes(c) <= c.bytes && d.takes(c)*uint64(d.cards) >= d.least
}

func (d demand) String() string {
	text := fmt.Sprintf("%d whole GPU", d.cards)
	switch {
	case d.bytes > 0:
		text = fmt.Sprintf("%s on %d GPU", gigabytes(d.bytes), d.cards)
	case !d.whole:
		text = fmt.Sprintf("%.0f%% of %d GPU", 100*d.fraction, d.cards)
	}
	if d.cards > 1 {
		text += "s"
	}
	if d.least >= 1e8 { // less would read as nothing
		text += ", with room for " + gigabytes(d.least) + " of weights"
	}
	return text
}

func describeCards(cards []card) string {
	var parts []string
	for _, c := range cards {
		text := fmt.Sprintf("GPU %d (%s) has %s free of %s", c.index, c.name, gigabytes(c.bytes), gigabytes(c.total))
		if c.unknown != "" {
			text = fmt.Sprintf("GPU %d (%s) has an unknown amount free: %s", c.index, c.name, c.unknown)
		} else if len(c.holders) > 0 {
			text += ", and runs " + strings.Join(c.holders, " and ")
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "; ")
}

func gigabytes(bytes uint64) string { return fmt.Sprintf("%.1f GB", float64(bytes)/1e9) }

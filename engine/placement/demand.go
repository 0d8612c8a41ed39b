// Package placement decides which GPUs each engine gets, and how much of their
// memory. A Layout does the arithmetic on one reading of the GPUs. The
// Allocator remembers what has been given out, and orders the starts on each GPU.
package placement

import (
	"cmp"
	"fmt"

	"launchpad/internal/base/words"
)

// Demand is what one engine asks of the GPUs.
type Demand struct {
	// Cards is the number of GPUs or MIG slices. It is 0 for an engine that is not ours to place.
	Cards int
	// Pool holds the UUIDs or indices to choose from. If it is empty, any card will do.
	Pool []string

	// The engine takes Bytes of each card, or a Fraction of it, or else the Whole of what is free.
	Bytes    uint64
	Fraction float64
	Whole    bool

	// WeightBytes must fit on its cards together. It is 0 when unknown.
	WeightBytes uint64
	// Explicit is true if the model's settings ask for a GPU, so that it cannot start where none is known.
	Explicit bool
	// Optional is true if the engine can start without a place.
	Optional bool
}

// bytesOn returns what the engine would take of a card.
func (d Demand) bytesOn(c card) uint64 {
	if d.Whole {
		return c.freeBytes
	}
	return cmp.Or(d.Bytes, uint64(d.Fraction*float64(c.totalBytes)))
}

func (d Demand) fitsOn(c card) bool {
	switch {
	case c.unknownBecause != "":
		return false
	case d.Whole && c.reserved:
		return false
	case d.Whole && d.WeightBytes == 0 && c.freeBytes < c.totalBytes/2:
		return false // With weights of unknown size, only a mostly empty card is a fair guess.
	}
	return d.bytesOn(c) <= c.freeBytes && d.bytesOn(c)*uint64(d.Cards) >= d.WeightBytes
}

// String describes the demand for an error message.
func (d Demand) String() string {
	text := fmt.Sprintf("%d whole GPU", d.Cards)
	switch {
	case d.Bytes > 0:
		text = fmt.Sprintf("%s on %d GPU", words.Bytes(d.Bytes), d.Cards)
	case !d.Whole:
		text = fmt.Sprintf("%.0f%% of %d GPU", 100*d.Fraction, d.Cards)
	}
	if d.Cards > 1 {
		text += "s"
	}
	if d.WeightBytes > 0 {
		text += ", with room for " + words.Bytes(d.WeightBytes) + " of weights"
	}
	return text
}

// Minus returns a - b, or 0 if b is larger.
func Minus(a, b uint64) uint64 { return a - min(a, b) }

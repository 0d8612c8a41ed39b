package placement

import (
	"cmp"
	"slices"
	"strings"

	"launchpad/engine/failure"
	"launchpad/gpu"
	"launchpad/internal/base/words"
)

// Layout is one reading of the GPUs with the allocations on them. Adding to it
// sets nothing aside, so it serves for previews too.
type Layout struct {
	snapshot gpu.Snapshot
	holdings []holding
}

// HasGPUs reports whether any GPU is known.
func (l *Layout) HasGPUs() bool { return len(l.snapshot.Devices) > 0 }

// FreeBytes returns what can still be given out, over all cards.
func (l *Layout) FreeBytes() uint64 {
	var free uint64
	for _, c := range l.cards() {
		free += c.freeBytes
	}
	return free
}

func (l *Layout) cards() []card {
	var cards []card
	for _, device := range Devices(l.snapshot) {
		cards = append(cards, newCard(l.snapshot, device, l.holdings))
	}
	return cards
}

// Add finds cards for one engine of a model. If it returns neither an allocation
// nor an error, the engine starts without a place.
func (l *Layout) Add(model string, d Demand) (*Allocation, error) {
	cards := l.cards()
	if d.Cards == 0 || len(cards) == 0 && !d.Explicit {
		return nil, nil
	}
	if len(cards) == 0 {
		return nil, doesNotFit("it asks for a GPU, and none can be read (%s)", cmp.Or(l.snapshot.Cause, "none was found"))
	}
	allowed := slices.DeleteFunc(slices.Clone(cards), func(c card) bool { return !c.isIn(d.Pool) })
	fitting := slices.DeleteFunc(slices.Clone(allowed), func(c card) bool { return !d.fitsOn(c) })
	if len(fitting) < d.Cards {
		switch {
		case d.Optional:
			return nil, nil
		case d.Bytes > 0 && d.Bytes*uint64(d.Cards) < d.WeightBytes:
			return nil, doesNotFit("its weights take %s, and memory_gb gives it only %s", words.Bytes(d.WeightBytes), words.Bytes(d.Bytes*uint64(d.Cards)))
		case len(allowed) == 0:
			return nil, doesNotFit("no GPU is %s. %s", strings.Join(d.Pool, " or "), describeCards(cards))
		}
		return nil, doesNotFit("it needs %s. %s", d, describeCards(allowed))
	}

	slices.SortStableFunc(fitting, func(a, b card) int {
		if d.Whole {
			return cmp.Compare(b.freeBytes, a.freeBytes)
		}
		// Replicas go apart, and a share goes where it leaves the least over, which keeps whole cards free.
		return cmp.Or(cmp.Compare(a.replicasOf(model), b.replicasOf(model)), cmp.Compare(a.freeBytes, b.freeBytes))
	})
	allocation := &Allocation{Whole: d.Whole, Model: model, Yields: d.Optional}
	for _, c := range fitting[:d.Cards] {
		share := Share{UUID: c.uuid, Index: c.index, Bytes: d.bytesOn(c), CardBytes: c.totalBytes, ForeignBytes: c.foreignBytes}
		allocation.Shares = append(allocation.Shares, share)
	}
	l.holdings = append(l.holdings, holding{Allocation: allocation})
	return allocation, nil
}

func doesNotFit(format string, args ...any) error {
	return failure.Errorf(failure.DoesNotFit, "does not fit: "+format, args...)
}

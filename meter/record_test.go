package meter

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"launchpad/pricing"
)

// withLabelCount is the record as a build with so many dimensions would have written it.
func withLabelCount(row *Row, count int) record {
	e := newEntry(row)
	var labels storedLabels
	_, stored, rest := e.header()
	rest = labels.cut(rest, stored)
	data := []byte{recordMarker, 0, byte(count)}
	for d := range count {
		if d < len(labels) {
			data = appendText(data, string(labels[d]))
		} else {
			data = appendText(data, "a later dimension")
		}
	}
	return record{row.ID, append(data, rest...)}
}

func TestARecordIsReadWhateverTheNumberOfItsLabels(t *testing.T) {
	row := randomRow(rand.New(rand.NewPCG(1, 2)))
	row.Outcome = Answered
	for _, count := range []int{int(dimensions) + 2, int(dimensions) - 1} {
		want := *row
		clear(want.Labels[min(count, len(want.Labels)):])
		got, err := withLabelCount(row, count).row()
		if diff := cmp.Diff(&want, got); err != nil || diff != "" {
			t.Errorf("with %d labels: %v\n%s", count, err, diff)
		}
	}
}

func TestARollupKeepsItsKeysWhenItGainsADimension(t *testing.T) {
	hour := period{hourly, span{epoch, epoch}}
	labels := Labels{Application: "billing", Model: "coder", Traffic: Production}
	before := byApplication.appendKey(nil, hour, &labels)

	original := rollups[byApplication]
	defer func() { rollups[byApplication] = original }()
	rollups[byApplication] = append(slices.Clip(original), Agent)
	if after := byApplication.appendKey(nil, hour, &labels); !slices.Equal(before, after) {
		t.Errorf("the key went from %q to %q", before, after)
	}
	read := storedLabels{Agent: []byte("left from the last key")}
	byApplication.readKey(before, &read)
	if string(read[Application]) != "billing" || len(read[Agent]) != 0 {
		t.Errorf("the old key reads as %q", read)
	}
}

func TestAChangedRecordIsReadOrReportedButNeverPanics(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	reported := 0
	for range 20_000 {
		row := randomRow(r)
		row.Attempts = []Attempt{{Model: "m", Cost: row.Cost}}
		rec := newEntry(row).record
		for range 1 + r.IntN(4) {
			rec.data[r.IntN(len(rec.data))] = byte(r.Uint32())
		}
		if read, err := rec.row(); err != nil {
			reported++
		} else {
			read.Receipt()
		}
	}
	if reported == 0 {
		t.Error("no change was reported")
	}
}

func TestARowsCountsAreBounded(t *testing.T) {
	var row Row
	row.Price(pricing.Tokens{Fresh: -5, CacheRead: 7, Output: 1 << 53}, Computed)
	if want := (pricing.Tokens{CacheRead: 7, Output: 1 << 32}); row.Tokens != want || !row.Clamped {
		t.Errorf("got %+v, clamped %t", row.Tokens, row.Clamped)
	}
}

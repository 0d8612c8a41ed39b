// The race detector makes regexp's pools drop what they are given, so allocations mean nothing under it.
//go:build !race

package optimize

import (
	"runtime"
	"strings"
	"testing"
)

// The rules make several short-lived copies of one text at a time, so this bounds garbage and not the peak.
func TestNoTextMakesMuchGarbage(t *testing.T) {
	const size = maxText - 100
	for _, unit := range []string{
		"\n", "a\n", "a  ", `"" `, "\x00a", "<a></a> ", "$a$ ", "> a\n\nb\n\n", "Please list them. ", "Say it all to me. ", "a  b  c  d  e  f  g  h  i  j  k  l  m  n\n",
		"Please read the notes below,  and say what the team should do next about the `queue` backlog.\n\n\n",
	} {
		text := strings.Repeat(unit, size/len(unit))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Tidy(text)
		runtime.ReadMemStats(&after)
		allocated := after.TotalAlloc - before.TotalAlloc
		t.Logf("%q: %.1f times", unit, float64(allocated)/size)
		if allocated > 24*size {
			t.Errorf("%d bytes of %q allocated %d", size, unit, allocated)
		}
	}
}

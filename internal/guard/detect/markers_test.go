package detect

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOnePassFindsEveryMarker(t *testing.T) {
	set := labelMarkers()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text []byte
		for range random.IntN(12) {
			marker := set.markers[random.IntN(len(set.markers))]
			text = append(text, marker[:min(len(marker), 1+random.IntN(2*len(marker)))]...)
		}
		found := set.find(text)
		for _, marker := range set.markers {
			var want []int
			for at := range text {
				if bytes.HasPrefix(text[at:], []byte(marker)) {
					want = append(want, at)
				}
			}
			if !slices.Equal(found[marker], want) {
				t.Fatalf("%q has %q at %v, and not at %v", text, marker, want, found[marker])
			}
		}
	}
}

package detect

import (
	"bytes"
	"math/bits"
)

// markerSet finds up to 32 markers, of three bytes or more, in one pass over a text.
type markerSet struct {
	markers []string
	// first, second and third have, for each byte, a bit for each marker that has that byte in that place.
	first, second, third [256]uint32
}

func newMarkerSet(markers []string) *markerSet {
	if len(markers) > 32 {
		panic("too many markers") // They are built in, and the tests read them.
	}
	set := &markerSet{markers: markers}
	for i, marker := range markers {
		set.first[marker[0]] |= 1 << i
		set.second[marker[1]] |= 1 << i
		set.third[marker[2]] |= 1 << i
	}
	return set
}

// find returns the offsets of each marker that a text has.
func (s *markerSet) find(text []byte) (offsets map[string][]int) {
	for at := s.nextCandidate(text, 0); at >= 0; at = s.nextCandidate(text, at+1) {
		candidates := s.first[text[at]] & s.second[text[at+1]] & s.third[text[at+2]]
		for ; candidates != 0; candidates &= candidates - 1 {
			marker := s.markers[bits.TrailingZeros32(candidates)]
			if !bytes.HasPrefix(text[at:], []byte(marker)) {
				continue
			}
			if offsets == nil {
				offsets = map[string][]int{}
			}
			offsets[marker] = append(offsets[marker], at)
		}
	}
	return offsets
}

// nextCandidate returns the next offset with the first three bytes of some marker, or -1.
func (s *markerSet) nextCandidate(text []byte, from int) int {
	var afterOne, afterTwo uint32
	for i, b := range text[from:] {
		if afterTwo&s.third[b] != 0 {
			return from + i - 2
		}
		afterTwo = afterOne & s.second[b]
		afterOne = s.first[b]
	}
	return -1
}

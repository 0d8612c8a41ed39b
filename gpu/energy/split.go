package energy

import (
	"math/bits"
	"slices"
)

// split divides total in proportion to weights, none negative. The parts sum to
// total exactly, unless every weight is 0, and then so is every part.
func split(total int64, weights []int64) []int64 {
	parts := make([]int64, len(weights))
	var whole, passed, given int64
	for _, w := range weights {
		whole += w
	}
	for i, w := range weights {
		passed += w
		parts[i] = scale(total, passed, whole) - given
		given += parts[i]
	}
	return parts
}

// scale is n × part ÷ whole, rounded down, for a part between 0 and whole.
func scale(n, part, whole int64) int64 {
	if whole == 0 {
		return 0
	}
	hi, lo := bits.Mul64(uint64(n), uint64(part))
	quotient, _ := bits.Div64(hi, lo, uint64(whole))
	return int64(quotient)
}

// equalWeights returns n equal weights.
func equalWeights(n int) []int64 { return slices.Repeat([]int64{1}, n) }

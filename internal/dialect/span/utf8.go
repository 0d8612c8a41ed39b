package span

import (
	"fmt"
	"iter"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"
)

// A text may be invalid in baseRepairs places, and in one more for each
// bytesPerRepair of its size. Each repair makes it up to two bytes longer.
const (
	baseRepairs    = 64 << 10
	bytesPerRepair = 32
)

// RepairUTF8 returns text itself if it is valid UTF-8, and otherwise a copy
// with U+FFFD for each run of invalid bytes. It fails if there are very many.
func RepairUTF8(text []byte) ([]byte, error) {
	if fastutf8.Valid(text) {
		return text, nil
	}
	const replacement = "\ufffd"
	limit := baseRepairs + len(text)/bytesPerRepair
	repairs := 0
	for range invalidRuns(text) {
		repairs++
		if repairs > limit {
			return nil, fmt.Errorf("invalid UTF-8 in more than %d places", limit)
		}
	}
	repaired := make([]byte, 0, len(text)+repairs*(len(replacement)-1))
	copied := 0
	for start, end := range invalidRuns(text) {
		repaired = append(repaired, text[copied:start]...)
		repaired = append(repaired, replacement...)
		copied = end
	}
	return append(repaired, text[copied:]...), nil
}

// invalidRuns yields the offsets at which each run of invalid bytes starts and ends.
func invalidRuns(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := 0
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRune(text[i:])
			if r == utf8.RuneError && size == 1 {
				i++
				continue
			}
			if start < i && !yield(start, i) {
				return
			}
			i += size
			start = i
		}
		if start < len(text) {
			yield(start, len(text))
		}
	}
}

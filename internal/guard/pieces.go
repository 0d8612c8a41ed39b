package guard

import "iter"

const (
	// pieceBytes is how much of a text is scanned at once, so that a scan can be stopped and takes little memory.
	pieceBytes = 256 << 10
	// pieceMargin is read on either side of a piece. It is more than any secret and its label take.
	pieceMargin = 40 << 10
)

// A piece is a part of a text with its margins.
type piece struct {
	start, end int
	// ownStart is where the part itself starts.
	ownStart int
}

// owns reports whether an offset in the piece is in the part itself. A match in a margin may be cut short.
func (p piece) owns(offset int) bool {
	return p.start+offset >= p.ownStart && p.start+offset < p.ownStart+pieceBytes
}

func inPieces(text []byte) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for start := 0; start < len(text); start += pieceBytes {
			if !yield(piece{max(0, start-pieceMargin), min(len(text), start+pieceBytes+pieceMargin), start}) {
				return
			}
		}
	}
}

// splicer makes a copy of its source with some ranges replaced, which must come in order.
type splicer struct {
	source, edited []byte
	copied         int
}

func (s *splicer) replace(start, end int, with []byte) {
	if s.edited == nil {
		s.edited = make([]byte, 0, len(s.source)+len(with))
	}
	s.edited = append(s.edited, s.source[s.copied:start]...)
	s.edited = append(s.edited, with...)
	s.copied = end
}

// result is nil if nothing was replaced.
func (s *splicer) result() []byte {
	if s.edited == nil {
		return nil
	}
	return append(s.edited, s.source[s.copied:]...)
}

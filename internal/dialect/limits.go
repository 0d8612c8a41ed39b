package dialect

import (
	"iter"

	"launchpad/internal/dialect/span"
)

// Limits on a request. Those of package span apply too.
const (
	MaxChoices = 128
	maxFields  = 256 // top-level members
	maxName    = 1024
	maxNotices = 16
)

// A piece is a message, a block, a call, a tool or a like item of a list.
// However short it is, reading and translating one takes about pieceCost bytes.
// So a request may have basePieces, and one more for each pieceCost of its body.
const (
	pieceCost  = 1024
	basePieces = 16 << 10
	// nameBytesPerPiece makes a long name count as several pieces, since names are copied often.
	nameBytesPerPiece = 128
	// piecesPerImage pays for decoding an image's header.
	piecesPerImage = 16
)

// Data that a model is shown as text, such as a file, grows when it is escaped.
// A request may grow by baseGrowth bytes, and by one more for each bytesPerGrowth of its body.
const (
	baseGrowth     = 1 << 20
	bytesPerGrowth = 8
)

func (r *Request) maxPieces() int { return basePieces + len(r.Body)/pieceCost }

// Items yields the items of a list, each of which counts as a piece. It stops at the request's first error.
func (r *Reading) Items(list span.Value) iter.Seq[span.Value] {
	return func(yield func(span.Value) bool) { r.yieldItems(list, yield) }
}

// List is Items for an optional value that must be an array.
func (r *Reading) List(v span.Value) iter.Seq[span.Value] {
	return func(yield func(span.Value) bool) { r.yieldItems(r.Want(v, span.Array), yield) }
}

func (r *Reading) yieldItems(list span.Value, yield func(span.Value) bool) {
	for item := range list.Items() {
		if !r.AddPieces(list, 1) || !yield(item) {
			return
		}
	}
}

// AddPieces counts n pieces for v, and refuses the request if it has too many.
// It reports whether the request is still without an error.
func (r *Reading) AddPieces(v span.Value, n int) bool {
	r.pieces += n
	if r.pieces > r.maxPieces() && r.err == nil {
		r.Fail(v, "too many messages, blocks, calls and tools: a request of this size may have %d in all", r.maxPieces())
	}
	return r.err == nil
}

// Expand reports whether v may be turned into a text of that length, and otherwise refuses the request.
func (r *Reading) Expand(v span.Value, length int) bool {
	r.growth += max(0, length-len(v.Raw()))
	if limit := baseGrowth + len(r.Body)/bytesPerGrowth; r.growth > limit {
		r.Fail(v, "has too many quotes and control characters: as text, it would make the request over %d bytes longer", limit)
	}
	return r.err == nil
}

package dialect

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"hash/maphash"

	"launchpad/internal/dialect/span"
)

// A minted id is the prefix, eight hex digits, and the engine's id in base64.
const (
	mintPrefix = "call_lp_"
	mintLength = len(mintPrefix) + 8
)

var idSeed = maphash.MakeSeed()

// CallIDs gives one answer's calls ids that are unique in their conversation
// and legal in every dialect.
type CallIDs struct {
	answer string
	used   map[uint64]bool
}

// NewCallIDs notes the ids that req's history has used.
func NewCallIDs(req *Request, head Head) CallIDs {
	ids := CallIDs{head.ID, make(map[uint64]bool, len(req.Messages)/2)}
	for i := range req.Messages {
		for _, c := range req.Messages[i].Calls {
			ids.used[maphash.Bytes(idSeed, c.ID)] = true
		}
	}
	return ids
}

// Next returns the id to show the client: the engine's own where that will do,
// and otherwise one that EngineID turns back into it.
func (ids CallIDs) Next(engineID span.Text) span.Text {
	id := bytes.Clone(engineID)
	legal := len(id) > 0 && !bytes.ContainsFunc(id, IllegalInName) && !bytes.HasPrefix(id, []byte(mintPrefix))
	for n := len(ids.used); !legal || ids.used[maphash.Bytes(idSeed, id)]; n++ {
		id = fmt.Appendf(nil, "%s%08x", mintPrefix, crc32.ChecksumIEEE(fmt.Appendf(nil, "%s/%d", ids.answer, n)))
		id, legal = base64.RawURLEncoding.AppendEncode(id, engineID.Decoded()), true
	}
	ids.used[maphash.Bytes(idSeed, id)] = true
	return id
}

// EngineID returns the id that the engine gave the call which the client knows as id.
func EngineID(id span.Text) span.Text {
	if len(id) > mintLength && bytes.HasPrefix(id, []byte(mintPrefix)) {
		if original, err := base64.RawURLEncoding.AppendDecode(nil, id[mintLength:]); err == nil {
			return span.Escape(string(original))
		}
	}
	return id
}

// IllegalInName reports whether some dialect refuses c in a call's id or a tool's name.
func IllegalInName(c rune) bool {
	return c != '_' && c != '-' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')
}

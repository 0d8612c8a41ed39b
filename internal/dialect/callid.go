package dialect

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"unicode/utf8"

	"launchpad/internal/dialect/span"
)

// A minted id is the prefix, eight hex digits, and the engine's id in base64.
const (
	mintPrefix = "call_lp_"
	mintLength = len(mintPrefix) + 8
)

var idSeed = maphash.MakeSeed()

// hashID stands for an id in a map, which then holds no part of a request's body.
func hashID(id []byte) uint64 { return maphash.Bytes(idSeed, id) }

// CallIDs gives one answer's calls ids that are unique in their conversation
// and legal in every dialect.
type CallIDs struct {
	answerID string
	used     map[uint64]bool
}

// NewCallIDs notes the ids that req's history has used.
func NewCallIDs(req *Request, head Head) CallIDs {
	ids := CallIDs{answerID: head.ID, used: make(map[uint64]bool, len(req.Messages)/2)}
	for i := range req.Messages {
		for _, c := range req.Messages[i].Calls {
			ids.used[hashID(c.ID)] = true
		}
	}
	return ids
}

// Next returns the id to show the client: the engine's own where that will do,
// and otherwise one that EngineID turns back into it.
func (ids CallIDs) Next(engineID span.Text) span.Text {
	id := bytes.Clone(engineID)
	usable := isLegalID(id) && !bytes.HasPrefix(id, []byte(mintPrefix))
	for n := len(ids.used); !usable || ids.used[hashID(id)]; n++ {
		id = ids.mint(engineID, n)
		usable = true
	}
	ids.used[hashID(id)] = true
	return id
}

func (ids CallIDs) mint(engineID span.Text, n int) span.Text {
	serial := crc32.ChecksumIEEE(fmt.Appendf(nil, "%s/%d", ids.answerID, n))
	id := fmt.Appendf(nil, "%s%08x", mintPrefix, serial)
	return base64.RawURLEncoding.AppendEncode(id, engineID.Decoded())
}

// EngineID returns the id that the engine gave the call which the client knows as id.
func EngineID(id span.Text) span.Text {
	if len(id) <= mintLength || !bytes.HasPrefix(id, []byte(mintPrefix)) {
		return id
	}
	original, err := base64.RawURLEncoding.AppendDecode(nil, id[mintLength:])
	// No engine's id is mostly control characters, which would grow when they are escaped.
	if err != nil || !utf8.Valid(original) || span.EscapedLen(original) > len(id) {
		return id
	}
	return span.EscapeBytes(original)
}

// HistoryIDs renames the calls in a history for a provider that takes only
// short, legal and distinct ids. A name depends only on what came before it, so
// it stays the same as the conversation grows. The zero value is ready.
type HistoryIDs struct {
	uses map[uint64]idUses
}

// idUses counts the calls that have one id, and the results that they have had.
type idUses struct{ calls, results int32 }

// Call returns the name of the next call.
func (h *HistoryIDs) Call(id span.Text) span.Text {
	if h.uses == nil {
		h.uses = map[uint64]idUses{}
	}
	decoded := id.Decoded()
	key := hashID(decoded)
	uses := h.uses[key]
	name := portableID(decoded, uses.calls)
	uses.calls++
	h.uses[key] = uses
	return name
}

// Result returns the name of the call that the next result answers.
func (h *HistoryIDs) Result(id span.Text) span.Text {
	decoded := id.Decoded()
	key := hashID(decoded)
	uses := h.uses[key]
	if uses.results == uses.calls {
		return portableID(decoded, 0)
	}
	name := portableID(decoded, uses.results)
	uses.results++
	h.uses[key] = uses
	return name
}

func portableID(id []byte, earlierUses int32) span.Text {
	const longest = 40 // This is OpenAI's limit.
	if earlierUses == 0 && len(id) <= longest && isLegalID(id) {
		return id
	}
	hash := sha256.New()
	hash.Write(fmt.Appendf(nil, "%d/", earlierUses))
	hash.Write(id)
	return hex.AppendEncode([]byte("call_"), hash.Sum(nil)[:12])
}

func isLegalID(id []byte) bool { return len(id) > 0 && !bytes.ContainsFunc(id, IllegalInName) }

// IllegalInName reports whether some dialect refuses c in a call's id or a tool's name.
func IllegalInName(c rune) bool {
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	isDigit := '0' <= c && c <= '9'
	return !isLetter && !isDigit && c != '_' && c != '-'
}

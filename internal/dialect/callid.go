package dialect

import (
	"bytes"
	"crypto/sha256"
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

// HistoryIDs renames the calls in a history for a provider that takes only
// short, legal and distinct ids. A name depends only on what came before it, so
// it stays the same as the conversation grows. The zero value is ready.
type HistoryIDs struct {
	uses map[string]int
	open map[string][]span.Text // by the client's id, the names that await a result
}

// Call returns the name of the next call.
func (h *HistoryIDs) Call(id span.Text) span.Text {
	if h.uses == nil {
		h.uses, h.open = map[string]int{}, map[string][]span.Text{}
	}
	key := id.String()
	name := portableID(id, h.uses[key])
	h.uses[key]++
	h.open[key] = append(h.open[key], name)
	return name
}

// Result returns the name of the call that the next result answers.
func (h *HistoryIDs) Result(id span.Text) span.Text {
	key := id.String()
	names := h.open[key]
	if len(names) == 0 {
		return portableID(id, 0)
	}
	h.open[key] = names[1:]
	return names[0]
}

func portableID(id span.Text, earlierUses int) span.Text {
	const longest = 40 // OpenAI's limit
	if earlierUses == 0 && len(id) > 0 && len(id) <= longest && !bytes.ContainsFunc(id, IllegalInName) {
		return id
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s", earlierUses, id.Decoded()))
	return fmt.Appendf(nil, "call_%x", sum[:12])
}

// IllegalInName reports whether some dialect refuses c in a call's id or a tool's name.
func IllegalInName(c rune) bool {
	return c != '_' && c != '-' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')
}

package prompt

import (
	"hash/maphash"

	"launchpad/internal/dialect"
)

// seed keys this package's hashes. It is new at each start and they never leave memory, so they tell nothing of a prompt.
var seed = maphash.MakeSeed()

// marks is how many points of a prompt a Prefix remembers.
const marks = 16

// Prefix identifies a prompt by the hashes of its first sixteenth, its first two sixteenths, and so on.
type Prefix struct {
	length int
	hashes [marks]uint64
}

// Compare identifies a request's prompt, and returns the previous turn cut down
// to the part that the prompt really begins with. Only that part can be in a model's cache.
func Compare(req *dialect.Request, previous Turn) (Prefix, Turn) {
	var current Prefix
	eachText(req, func(text []byte) { current.length += len(text) })

	// atPrevious gets this prompt's hashes at the previous prompt's marks.
	atPrevious := Prefix{length: previous.Prefix.length}
	hasher := prefixHasher{recorders: [2]recorder{{prefix: &current}, {prefix: &atPrevious}}}
	hasher.hash.SetSeed(seed)
	eachText(req, hasher.write)

	// A prompt with no text to compare, such as an input to embed, shares nothing.
	var shared int64
	for previous.Prefix.length > 0 && shared < marks && atPrevious.hashes[shared] == previous.Prefix.hashes[shared] {
		shared++
	}
	previous.Prompt = previous.Prompt * shared / marks
	previous.Bytes = previous.Bytes * shared / marks
	return current, previous
}

// eachText calls visit with the texts of a prompt, in the order in which a model reads them.
func eachText(req *dialect.Request, visit func([]byte)) {
	for _, tool := range req.Tools {
		if !tool.Deferred {
			visit(tool.Name)
			visit(tool.Description)
			visit(tool.Schema.Raw)
		}
	}
	for i := range req.Messages {
		m := &req.Messages[i]
		visit(roleTags[m.Role])
		for _, text := range m.Reasoning {
			visit(text)
		}
		for j := range m.Parts {
			visit(m.Parts[j].Text)
			if tool := m.Parts[j].Tool; tool != nil {
				visit(tool.Description)
				visit(tool.Schema.Raw)
			}
		}
		for j := range m.Calls {
			visit(m.Calls[j].Name)
			visit(m.Calls[j].Input)
		}
	}
}

// roleTags are control characters, which no text in JSON has.
var roleTags = map[dialect.Role][]byte{dialect.System: {1}, dialect.User: {2}, dialect.Assistant: {3}, dialect.ToolResult: {4}}

// prefixHasher hashes a prompt once, and records the hash whenever it passes a mark.
type prefixHasher struct {
	hash      maphash.Hash
	offset    int
	recorders [2]recorder
}

// A recorder fills in one Prefix.
type recorder struct {
	prefix *Prefix
	filled int
}

// nextMark is the offset at which the recorder wants the hash, if it wants another.
func (r *recorder) nextMark() (offset int, ok bool) {
	return (r.prefix.length*(r.filled+1) + marks - 1) / marks, r.filled < marks && r.prefix.length > 0
}

func (h *prefixHasher) write(text []byte) {
	for len(text) > 0 {
		n := len(text)
		for i := range h.recorders {
			if mark, ok := h.recorders[i].nextMark(); ok {
				n = min(n, mark-h.offset)
			}
		}
		_, _ = h.hash.Write(text[:n]) // A hash takes every write.
		h.offset += n
		text = text[n:]
		for i := range h.recorders {
			h.record(&h.recorders[i])
		}
	}
}

// record gives a recorder the hash for each of its marks at this offset. A very short prompt has several there.
func (h *prefixHasher) record(r *recorder) {
	for mark, ok := r.nextMark(); ok && mark == h.offset; mark, ok = r.nextMark() {
		r.prefix.hashes[r.filled] = h.hash.Sum64()
		r.filled++
	}
}

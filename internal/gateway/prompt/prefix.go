package prompt

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"launchpad/internal/dialect"
)

// marks is how many points of a prompt a Prefix remembers.
const marks = 16

// Prefix identifies a prompt by the hashes of its first sixteenth, its first two sixteenths, and so on.
type Prefix struct {
	length int
	hashes [marks]uint64
	// tools and system identify the prompt up to the ends of those parts.
	tools, system partEnd
}

type partEnd struct {
	end  int
	hash uint64
}

// markOffset is where the nth sixteenth ends.
func (p *Prefix) markOffset(n int) int { return (p.length*n + marks - 1) / marks }

// measure sets the lengths of a request's prompt and of its parts.
func (p *Prefix) measure(req *dialect.Request) {
	count := func(text []byte) { p.length += len(text) }
	eachToolText(req, count)
	p.tools.end = p.length
	system := systemMessages(req)
	eachMessageText(req.Messages[:system], count)
	p.system.end = p.length
	eachMessageText(req.Messages[system:], count)
}

// Compare identifies a request's prompt, and returns the earlier turn that it shares the most with, cut
// down to the part that the prompt really begins with. Only that part can be in a model's cache.
func Compare(req *dialect.Request, earlier ...Turn) (Prefix, Turn) {
	// prefixes gets this prompt's hashes at each earlier prompt's marks, and last at its own.
	prefixes := make([]Prefix, len(earlier)+1)
	for i, turn := range earlier {
		prefixes[i].length = turn.Prefix.length
	}
	current := &prefixes[len(earlier)]
	current.measure(req)
	eachText(req, newPrefixHasher(prefixes).write)

	var closest Turn
	var closestShared int64
	for i, turn := range earlier {
		shared := sharedMarks(prefixes[i], turn.Prefix)
		turn.WholePrompt = turn.Prompt
		turn.Prompt = turn.Prompt * shared / marks
		turn.Bytes = turn.Bytes * shared / marks
		turn.Extended = shared == marks
		if turn.Prompt >= closest.Prompt {
			closest = turn
			closestShared = shared
		}
	}
	closest.Change = findChange(req, *current, closest.Prefix, closestShared)
	return *current, closest
}

// sharedMarks counts the marks up to which two prompts are the same.
// A prompt with no text to compare, such as an input to embed, shares nothing.
func sharedMarks(a, b Prefix) int64 {
	var shared int64
	for a.length > 0 && shared < marks && a.hashes[shared] == b.hashes[shared] {
		shared++
	}
	return shared
}

// eachText calls visit with the texts of a prompt, in the order in which a model reads them.
func eachText(req *dialect.Request, visit func([]byte)) {
	eachToolText(req, visit)
	eachMessageText(req.Messages, visit)
}

func eachToolText(req *dialect.Request, visit func([]byte)) {
	for _, tool := range req.Tools {
		if !tool.Deferred {
			visit(tool.Name)
			visit(tool.Description)
			visit(tool.Schema.Raw)
		}
	}
}

func eachMessageText(messages []dialect.Message, visit func([]byte)) {
	for i := range messages {
		m := &messages[i]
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
	hash   xxhash.Digest
	offset int
	ahead  []mark // ahead is in the order of the prompt.
}

// A mark is an offset at which a Prefix wants the hash.
type mark struct {
	offset int
	hash   *uint64
}

// newPrefixHasher fills in the hashes of some prefixes, of which the last is the prompt's own.
func newPrefixHasher(prefixes []Prefix) *prefixHasher {
	h := &prefixHasher{ahead: make([]mark, 0, marks*len(prefixes)+2)}
	h.hash.ResetWithSeed(seed)
	for i := range prefixes {
		p := &prefixes[i]
		for j := range marks {
			h.ahead = append(h.ahead, mark{offset: p.markOffset(j + 1), hash: &p.hashes[j]})
		}
	}
	current := &prefixes[len(prefixes)-1]
	h.ahead = append(h.ahead, mark{current.tools.end, &current.tools.hash}, mark{current.system.end, &current.system.hash})
	slices.SortFunc(h.ahead, func(a, b mark) int { return cmp.Compare(a.offset, b.offset) })
	return h
}

func (h *prefixHasher) write(text []byte) {
	for len(h.ahead) > 0 {
		next := h.ahead[0]
		n := min(len(text), next.offset-h.offset)
		_, _ = h.hash.Write(text[:n]) // A hash takes every write.
		h.offset += n
		text = text[n:]
		if h.offset < next.offset {
			return
		}
		*next.hash = h.hash.Sum64()
		h.ahead = h.ahead[1:]
	}
}

package messages

import (
	"bytes"
	"slices"

	"launchpad/internal/dialect/span"
)

// maxMembers keeps an object small and its searches short. Further names share one last place.
const maxMembers = 64

// members is a JSON object that is being edited. It owns its values, and keeps each on one line, as an event needs.
type members []member

type member struct {
	name string
	// raw is nil for null.
	raw []byte
}

func (ms members) index(name string) int {
	return slices.IndexFunc(ms, func(m member) bool { return m.name == name })
}

// at returns a member's value for editing, and adds the member if need be.
func (ms *members) at(name string) *[]byte {
	i := ms.index(name)
	if i < 0 {
		i = min(len(*ms), maxMembers)
		*ms = append((*ms)[:i], member{name: name})
	}
	return &(*ms)[i].raw
}

func (ms *members) set(name string, raw []byte) { *ms.at(name) = span.AppendLine(nil, raw) }

// copy sets a member to that of an object, which may be null or absent.
func (ms *members) copy(object span.Value, name string) {
	for key, v := range object.Members() {
		if key.Is(name) {
			ms.set(name, v.Raw())
		}
	}
}

// merge sets the members of an object, except for some. A null replaces nothing.
func (ms *members) merge(object span.Value, except ...string) {
	for key, v := range object.Members() {
		name := key.String()
		if !slices.Contains(except, name) && (v.Set() || ms.index(name) < 0) {
			ms.set(name, v.Raw())
		}
	}
}

// append appends the members to an object that is being written.
func (ms members) append(dst []byte) []byte {
	for _, m := range ms {
		dst = span.AppendText(span.AppendComma(dst), "", span.Escape(m.name))
		if m.raw == nil {
			dst = append(dst, ":null"...)
		} else {
			dst = span.AppendRaw(dst, ":", m.raw)
		}
	}
	return dst
}

func (ms members) appendObject(dst []byte) []byte {
	dst = ms.append(append(dst, '{'))
	return append(dst, '}')
}

// block is a content block, built from its start and its deltas.
type block struct {
	members
	// input is a call's input, as far as it has come.
	input []byte
}

func newBlock(start span.Value) *block {
	b := &block{}
	b.merge(start)
	return b
}

// add joins a delta's strings to the members of the same names, which serves kinds of delta that are yet to come.
func (b *block) add(delta span.Value) {
	for key, v := range delta.Members() {
		switch name := key.String(); {
		case name == "partial_json":
			b.input = v.Text().AppendDecoded(b.input)
		case name == "citation" && v.Set():
			citations := b.at("citations")
			*citations = withItem(*citations, v.Raw())
		case name != "type" && v.Kind() == span.String:
			text := b.at(name)
			*text = withText(*text, v.Text())
		}
	}
}

// withItem adds an item to a JSON array. Any other value counts as an empty array.
func withItem(list, item []byte) []byte {
	if !bytes.HasPrefix(list, []byte("[")) || len(bytes.Trim(list, "[] \t")) == 0 {
		list = []byte("[]")
	}
	list = span.AppendComma(list[:len(list)-1])
	list = span.AppendLine(list, item)
	return append(list, ']')
}

// withText adds text to a JSON string. Any other value counts as an empty string.
func withText(quoted []byte, text span.Text) []byte {
	if !bytes.HasPrefix(quoted, []byte(`"`)) {
		quoted = []byte(`""`)
	}
	quoted = append(quoted[:len(quoted)-1], text...)
	return append(quoted, '"')
}

// append leaves out a call whose input stops short, since no object stands for it.
func (b *block) append(dst []byte) []byte {
	if len(b.input) > 0 {
		input := span.Outline(b.input, 0)
		if input.Kind() != span.Object {
			return dst
		}
		b.set("input", input.Raw())
	}
	return b.appendObject(span.AppendComma(dst))
}

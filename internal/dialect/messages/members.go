package messages

import (
	"bytes"
	"slices"

	"launchpad/internal/dialect/span"
)

// members is a JSON object that is being edited. It owns its values, and keeps each on one line, as an event needs.
type members []member

type member struct {
	name string
	raw  []byte
}

func (ms members) index(name string) int {
	return slices.IndexFunc(ms, func(m member) bool { return m.name == name })
}

// at returns a member's value, which is nil for null, and adds the member if need be.
func (ms *members) at(name string) *[]byte {
	const most = 256 // further names share the last place, which keeps the search short
	i := ms.index(name)
	if i < 0 {
		i = min(len(*ms), most)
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

// merge sets the members of an object, but for some. A null replaces nothing.
func (ms *members) merge(object span.Value, except ...string) {
	for key, v := range object.Members() {
		if name := key.String(); !slices.Contains(except, name) && (v.Set() || ms.index(name) < 0) {
			ms.set(name, v.Raw())
		}
	}
}

// append appends the members to an object that is being written.
func (ms members) append(dst []byte) []byte {
	for _, m := range ms {
		dst = append(span.AppendText(span.AppendComma(dst), "", span.Escape(m.name)), ':')
		if dst = append(dst, m.raw...); m.raw == nil {
			dst = append(dst, "null"...)
		}
	}
	return dst
}

func (ms members) appendObject(dst []byte) []byte { return append(ms.append(append(dst, '{')), '}') }

// block is a content block, built from its start and its deltas.
type block struct {
	members
	input []byte // a call's, as far as it has come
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
			list := b.at("citations")
			if !bytes.HasPrefix(*list, []byte("[")) || len(bytes.Trim(*list, "[] \t")) == 0 {
				*list = []byte("[]")
			}
			*list = append(span.AppendLine(span.AppendComma((*list)[:len(*list)-1]), v.Raw()), ']')
		case name != "type" && v.Kind() == span.String:
			text := b.at(name)
			if !bytes.HasPrefix(*text, []byte(`"`)) {
				*text = []byte(`""`)
			}
			*text = append((*text)[:len(*text)-1], v.Raw()[1:]...)
		}
	}
}

// append leaves out a call whose input stops short, since no object stands for it.
func (b *block) append(dst []byte) []byte {
	if len(b.input) > 0 {
		input, _ := new(span.Doc).Parse(b.input)
		if input.Kind() != span.Object {
			return dst
		}
		b.set("input", input.Raw())
	}
	return b.appendObject(span.AppendComma(dst))
}

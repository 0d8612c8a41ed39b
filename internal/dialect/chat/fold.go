package chat

import (
	"bytes"

	"launchpad/internal/dialect/span"
)

// folded is a JSON value built from the pieces of it that a stream carried.
// Arrays are joined, objects are merged, and anything else is replaced. It
// renders on one line, as an event needs.
type folded struct {
	name    span.Text
	kind    span.Kind
	raw     []byte // an array's is without its brackets
	members []*folded
}

// add folds v into the named member. With join, strings are joined as well.
func (f *folded) add(name span.Text, v span.Value, join bool) {
	m := f.member(name)
	if !v.Set() && m.kind != span.Null {
		return
	}
	if m.kind != v.Kind() {
		*m = folded{name: m.name, kind: v.Kind()}
	}
	switch raw := v.Raw(); {
	case m.kind == span.Object:
		for key, member := range v.Members() {
			m.add(key.Text(), member, join)
		}
	case m.kind == span.Array:
		if !v.Empty() {
			m.raw = span.AppendLine(span.AppendComma(m.raw), raw[1:len(raw)-1])
		}
	case m.kind == span.String && join && len(m.raw) > 0:
		m.raw = append(m.raw[:len(m.raw)-1], raw[1:]...)
	default:
		m.raw = append(m.raw[:0], raw...)
	}
}

func (f *folded) member(name span.Text) *folded {
	const most = 256 // further names share the last place, which keeps the search short
	for _, m := range f.members {
		if bytes.Equal(m.name, name) {
			return m
		}
	}
	f.members = append(f.members[:min(len(f.members), most)], &folded{name: bytes.Clone(name)})
	return f.members[len(f.members)-1]
}

// appendMembers appends the members to an object that is being written.
func (f *folded) appendMembers(dst []byte) []byte {
	for _, m := range f.members {
		dst = append(span.AppendText(span.AppendComma(dst), "", m.name), ':')
		switch m.kind {
		case span.Null:
			dst = append(dst, "null"...)
		case span.Object:
			dst = append(m.appendMembers(append(dst, '{')), '}')
		case span.Array:
			dst = append(append(append(dst, '['), m.raw...), ']')
		default:
			dst = append(dst, m.raw...)
		}
	}
	return dst
}

// drain is appendMembers, and forgets them.
func (f *folded) drain(dst []byte) []byte {
	dst = f.appendMembers(dst)
	f.members = f.members[:0]
	return dst
}

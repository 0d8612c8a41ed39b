package chat

import (
	"bytes"

	"launchpad/internal/dialect/span"
)

// maxFolded is the most members of one fold, at all depths together. It keeps
// the fold small and its searches short. Further members are dropped.
const maxFolded = 256

// A fold is a JSON object built from the pieces of it that a stream carried.
// Arrays are joined, objects are merged, and anything else is replaced. It
// renders on one line, as an event needs.
type fold struct {
	root foldedValue
	// count is the number of members that have been made since the fold was last drained.
	count int
}

type foldedValue struct {
	name span.Text
	kind span.Kind
	// raw is the JSON of any value but an object. An array's lacks its brackets.
	raw     []byte
	members []*foldedValue
}

// A foldMode says what becomes of a string or an array that comes again.
type foldMode uint8

const (
	joinArrays foldMode = iota
	joinArraysAndStrings
	// replaceArray is joinArrays, except for an array that is the member itself.
	replaceArray
)

// add folds v into the named member. An absent v makes the member null, unless it has a value.
func (f *fold) add(name span.Text, v span.Value, mode foldMode) { f.addTo(&f.root, name, v, mode) }

func (f *fold) addTo(object *foldedValue, name span.Text, v span.Value, mode foldMode) {
	m := f.member(object, name)
	if m == nil || !v.Set() {
		return
	}
	if m.kind != v.Kind() {
		*m = foldedValue{name: m.name, kind: v.Kind()}
	}
	raw := v.Raw()
	switch {
	case m.kind == span.Object:
		if mode == replaceArray {
			mode = joinArrays
		}
		for key, member := range v.Members() {
			f.addTo(m, key.Text(), member, mode)
		}
	case m.kind == span.Array:
		if mode == replaceArray {
			m.raw = m.raw[:0]
		}
		if !v.Empty() {
			m.raw = span.AppendLine(span.AppendComma(m.raw), raw[1:len(raw)-1])
		}
	case m.kind == span.String && mode == joinArraysAndStrings && len(m.raw) > 0:
		m.raw = append(m.raw[:len(m.raw)-1], raw[1:]...) // The two quotes between them go.
	default:
		m.raw = append(m.raw[:0], raw...)
	}
}

// member returns an object's member of that name, and adds it if need be. It returns nil if the fold is full.
func (f *fold) member(object *foldedValue, name span.Text) *foldedValue {
	for _, m := range object.members {
		if bytes.Equal(m.name, name) {
			return m
		}
	}
	if f.count == maxFolded {
		return nil
	}
	f.count++
	m := &foldedValue{name: bytes.Clone(name)}
	object.members = append(object.members, m)
	return m
}

func (f *fold) isEmpty() bool { return len(f.root.members) == 0 }

// size bounds the number of bytes that appendMembers appends.
func (f *fold) size() int { return f.root.size() }

func (v *foldedValue) size() int {
	size := len(`,"":null`) + len(v.name) + len(v.raw)
	for _, m := range v.members {
		size += m.size()
	}
	return size
}

// appendMembers appends the members to an object that is being written.
func (f *fold) appendMembers(dst []byte) []byte { return f.root.appendMembers(dst) }

func (v *foldedValue) appendMembers(dst []byte) []byte {
	for _, m := range v.members {
		dst = span.AppendText(span.AppendComma(dst), "", m.name)
		dst = append(dst, ':')
		dst = m.append(dst)
	}
	return dst
}

func (v *foldedValue) append(dst []byte) []byte {
	switch v.kind {
	case span.Null:
		return append(dst, "null"...)
	case span.Object:
		dst = v.appendMembers(append(dst, '{'))
		return append(dst, '}')
	case span.Array:
		dst = append(dst, '[')
		dst = append(dst, v.raw...)
		return append(dst, ']')
	default:
		return append(dst, v.raw...)
	}
}

// drain is appendMembers, and then forgets them.
func (f *fold) drain(dst []byte) []byte {
	dst = f.appendMembers(dst)
	f.clear()
	return dst
}

func (f *fold) clear() {
	clear(f.root.members)
	f.root.members = f.root.members[:0]
	f.count = 0
}

package span

import (
	"iter"
	"math"
	"strconv"
	"strings"
)

// Kind is a JSON type.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String names the kind as an error message does.
func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "a string", "an array", "an object"}[k]
}

// Value is one value of a Doc. The zero Value is an absent one, and reads as
// null. A method for another kind of value returns nothing.
type Value struct {
	doc *Doc
	i   uint32
}

// Kind returns v's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Null
	}
	return v.doc.nodes[v.i].kind
}

// Set reports whether v is present and not null.
func (v Value) Set() bool { return v.Kind() != Null }

// Raw returns v as it was written, or nil for null.
func (v Value) Raw() []byte {
	if !v.Set() {
		return nil
	}
	n := &v.doc.nodes[v.i]
	return v.doc.src[n.start:n.end:n.end]
}

// Range returns the offsets of v in its document.
func (v Value) Range() (start, end int) {
	n := &v.doc.nodes[v.i]
	return int(n.start), int(n.end)
}

// Text returns a string's inside.
func (v Value) Text() Text {
	if v.Kind() != String {
		return nil
	}
	n := &v.doc.nodes[v.i]
	return v.doc.src[n.start+1 : n.end-1 : n.end-1]
}

// Word returns a string decoded. It allocates only when the string has escapes.
func (v Value) Word() []byte {
	t := v.Text()
	if t != nil && v.doc.nodes[v.i].escaped {
		return t.Decoded()
	}
	return t
}

// Keyword is Word for a string that is compared with short words, as a type or
// a member's name is. See Text.Keyword.
func (v Value) Keyword() []byte {
	if t := v.Text(); len(t) > longestKeyword {
		return t.Keyword()
	}
	return v.Word()
}

// String returns a string decoded.
func (v Value) String() string { return string(v.Word()) }

// Is reports whether v is the string s.
func (v Value) Is(s string) bool {
	if v.Kind() != String {
		return false
	}
	t := v.Text()
	if !v.doc.nodes[v.i].escaped {
		return string(t) == s
	}
	if len(t) > len(s)*longestEscape {
		return false
	}
	var buffer [longestKeyword]byte
	return string(t.AppendDecoded(buffer[:0])) == s
}

// True reports whether v is true.
func (v Value) True() bool { return v.Kind() == Bool && v.Raw()[0] == 't' }

// Float returns a number. One that is out of range, or has hundreds of digits, is infinite.
func (v Value) Float() float64 {
	const mostDigits = 400
	if v.Kind() != Number {
		return 0
	}
	if len(v.Raw()) > mostDigits {
		return math.Inf(1)
	}
	f, _ := strconv.ParseFloat(string(v.Raw()), 64) // It is infinite if there is an error.
	return f
}

// Count returns a whole number from 0 to 2^53, however it was spelt.
func (v Value) Count() (n int64, ok bool) {
	const exactDigits = 15
	if v.Kind() != Number {
		return 0, false
	}
	for i, c := range v.Raw() {
		if !isDigit(c) || i == exactDigits {
			return countOf(v.Float())
		}
		n = n*10 + int64(c-'0')
	}
	return n, true
}

func countOf(f float64) (n int64, ok bool) {
	if f < 0 || f > 1<<53 || f != math.Trunc(f) {
		return 0, false
	}
	return int64(f), true
}

// Empty reports whether v has no items or members.
func (v Value) Empty() bool {
	if v.Kind() != Array && v.Kind() != Object {
		return true
	}
	raw := v.Raw()
	return skipSpace(raw, 1) == len(raw)-1
}

// Len returns the number of an array's items, or of an object's members.
func (v Value) Len() (n int) {
	for range v.Items() {
		n++
	}
	for range v.Members() {
		n++
	}
	return n
}

// Items yields an array's items.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		nodes := v.doc.nodes
		for i := v.i + 1; i < nodes[v.i].next; i = nodes[i].next {
			if !yield(Value{v.doc, i}) {
				return
			}
		}
	}
}

// Members yields an object's names and values in order, repeated names included.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if v.Kind() != Object {
			return
		}
		nodes := v.doc.nodes
		for i := v.i + 1; i < nodes[v.i].next; i = nodes[i+1].next {
			if !yield(Value{v.doc, i}, Value{v.doc, i + 1}) {
				return
			}
		}
	}
}

// Get returns an object's last member of that name.
func (v Value) Get(name string) (found Value) {
	if v.Kind() != Object {
		return found
	}
	nodes := v.doc.nodes
	for i := v.i + 1; i < nodes[v.i].next; i = nodes[i+1].next {
		key := &nodes[i]
		mayMatch := key.escaped || int(key.end-key.start) == len(name)+len(`""`)
		if mayMatch && (Value{v.doc, i}).Is(name) {
			found = Value{v.doc, i + 1}
		}
	}
	return found
}

// Or returns v if it is set, and otherwise other.
func (v Value) Or(other Value) Value {
	if v.Set() {
		return v
	}
	return other
}

// Path says where v is, such as "messages.2.content". It is "" for the root,
// and a member's name has the path of its value.
func (v Value) Path() string {
	var steps []string
	for parent := (Value{v.doc, 0}); parent.i < v.i; {
		var step string
		parent, step = parent.childWith(v)
		steps = append(steps, step)
	}
	return strings.Join(steps, ".")
}

// childWith returns the child of v in which target lies, and its index or name.
func (v Value) childWith(target Value) (child Value, step string) {
	index := 0
	for item := range v.Items() {
		if target.i < v.doc.nodes[item.i].next {
			return item, strconv.Itoa(index)
		}
		index++
	}
	for name, member := range v.Members() {
		if target.i < v.doc.nodes[member.i].next {
			return member, string(name.Keyword())
		}
	}
	return target, ""
}

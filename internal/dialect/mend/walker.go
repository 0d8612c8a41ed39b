package mend

import (
	"bytes"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

// walker copies a JSON object or array as it arrives, and mends it on the way. It holds
// back only a value whose kind the schema does not allow, so long arguments still stream.
type walker struct {
	out []byte
	// rest is what follows the value's end, or the point at which it stopped being JSON.
	rest    []byte
	isOver  bool
	repairs repair.List

	open []container
	// next is the schema of the value that comes next.
	next schema
	// firstKey is the outermost object's first key, once that has been read.
	firstKey *string

	inString, escaping, inScalar bool
	// These are offsets in out, or -1: of the key that is being read, of a comma
	// that nothing has followed yet, and of a value of the wrong kind.
	keyAt, commaAt, misfitAt int
	// misfit is the schema of that value, and misfitDepth is how many containers it is in.
	misfit      schema
	misfitDepth int
}

type container struct {
	schema             schema
	isObject, wantsKey bool
}

func newWalker(s schema) *walker { return &walker{next: s, keyAt: -1, commaAt: -1, misfitAt: -1} }

// settled is how much of out will not change.
func (w *walker) settled() int {
	switch {
	case w.misfitAt >= 0:
		return w.misfitAt
	case w.commaAt >= 0:
		return w.commaAt
	}
	return len(w.out)
}

func (w *walker) write(text []byte) {
	for i, b := range text {
		if w.isOver || !w.step(b) {
			w.isOver = true
			w.rest = append(w.rest, text[i:]...)
			return
		}
	}
}

// step reads one byte, and reports false if it cannot be JSON.
func (w *walker) step(b byte) bool {
	if w.inString {
		w.stepInString(b)
		return true
	}
	if w.inScalar && (isSpace(b) || b == ',' || b == '}' || b == ']') {
		w.inScalar = false
		w.endValue()
	}
	switch {
	case w.inScalar, isSpace(b):
	case len(w.open) == 0:
		return (b == '{' || b == '[') && w.startValue(b)
	case b == '}' || b == ']':
		w.closeContainer(b)
		return true
	case b == ',':
		w.commaAt = len(w.out)
		w.startEntry()
	case b == ':':
	case w.open[len(w.open)-1].wantsKey:
		if b != '"' {
			return false
		}
		w.commaAt = -1
		w.keyAt = len(w.out) + 1
		w.inString = true
	default:
		return w.startValue(b)
	}
	w.out = append(w.out, b)
	return true
}

func (w *walker) stepInString(b byte) {
	if b < ' ' && !w.escaping { // JSON has no raw line breaks or tabs in its strings.
		w.out = span.AppendEscaped(w.out, []byte{b})
		w.repairs.Add(repair.ArgumentsForm)
		return
	}
	w.out = append(w.out, b)
	closes := b == '"' && !w.escaping
	w.escaping = b == '\\' && !w.escaping
	if !closes {
		return
	}
	w.inString = false
	if w.keyAt < 0 {
		w.endValue()
		return
	}
	key := string(w.out[w.keyAt : len(w.out)-1])
	w.keyAt = -1
	if w.firstKey == nil {
		w.firstKey = &key
	}
	object := &w.open[len(w.open)-1]
	object.wantsKey = false
	w.next = object.schema.property(key)
}

// startEntry readies the walker for the next member or item of the innermost container.
func (w *walker) startEntry() {
	c := &w.open[len(w.open)-1]
	c.wantsKey = c.isObject
	if !c.isObject {
		w.next = c.schema.item()
	}
}

func kindStartingWith(b byte) span.Kind {
	switch b {
	case '"':
		return span.String
	case '{':
		return span.Object
	case '[':
		return span.Array
	case 't', 'f':
		return span.Bool
	case 'n':
		return span.Null
	}
	return span.Number
}

func (w *walker) startValue(b byte) bool {
	if len(w.open) >= span.MaxDepth {
		return false
	}
	w.commaAt = -1
	kind := kindStartingWith(b)
	own := w.next
	if len(w.open) > 0 && own.node.Set() && !own.kinds().has(kind) {
		w.misfit, w.misfitAt, w.misfitDepth = own, len(w.out), len(w.open)
		own = schema{}
	}
	w.out = append(w.out, b)
	switch kind {
	case span.String:
		w.inString = true
	case span.Object, span.Array:
		w.open = append(w.open, container{schema: own, isObject: kind == span.Object})
		w.startEntry()
	default:
		w.inScalar = true
	}
	return true
}

func (w *walker) closeContainer(b byte) {
	if w.commaAt >= 0 {
		w.out = w.out[:w.commaAt]
		w.commaAt = -1
		w.repairs.Add(repair.ArgumentsForm)
	}
	w.out = append(w.out, b)
	w.open = w.open[:len(w.open)-1]
	w.isOver = len(w.open) == 0
	w.endValue()
}

func (w *walker) endValue() {
	w.next = schema{}
	if w.misfitAt < 0 || len(w.open) != w.misfitDepth {
		return
	}
	if fitted, ok := convert(w.out[w.misfitAt:], w.misfit); ok {
		w.out = append(w.out[:w.misfitAt], fitted...)
		w.repairs.Add(repair.ArgumentType)
	}
	w.misfitAt = -1
}

// convert gives a value a kind that the schema allows, if that can be done without losing or guessing anything.
func convert(raw []byte, s schema) ([]byte, bool) {
	allowed := s.kinds()
	value := span.Outline(raw, 0)
	if value.Kind() != span.String {
		return span.AppendText(nil, "", span.EscapeBytes(raw)), value.Set() && allowed.has(span.String)
	}
	inner, ok := literalAsJSON(value.Word())
	kind := span.Outline(inner, 0).Kind()
	switch {
	case !ok || !allowed.has(kind):
		return nil, false
	case kind == span.Number:
		return inner, allowed&fractions != 0 || !bytes.ContainsAny(inner, ".eE")
	case kind == span.Object, kind == span.Array:
		w := newWalker(s)
		w.write(inner)
		return w.out, len(w.rest) == 0
	}
	return inner, true
}

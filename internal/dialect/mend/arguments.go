package mend

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

// envelopeKeys are those of a whole call, which models write in the place of its arguments.
var envelopeKeys = []string{"arguments", "parameters", "name"}

// isEnvelopeKey reports whether a key belongs to a call's envelope, and cannot be one of the tool's arguments.
func (t *tool) isEnvelopeKey(key string) bool {
	return slices.Contains(envelopeKeys, key) && !t.declares(key) && !t.schema().only(span.Object).Get("properties").Empty()
}

func isObject(raw []byte) bool { return span.Outline(raw, 0).Kind() == span.Object }

// tidy mends the syntax of JSON, as a walker does.
func tidy(raw []byte) []byte {
	w := newWalker(schema{})
	w.write(raw)
	return append(w.out, w.rest...)
}

// mend returns a call's whole arguments as the tool declares them, as far as that is certain. If their
// first key is no envelope's, the result starts with all that a walker settles while it reads them.
func (t *tool) mend(raw []byte) ([]byte, repair.List) {
	var repairs repair.List
	if inner, ok := t.unwrap(raw); ok {
		raw = inner
		repairs.Add(repair.ArgumentsForm)
	}
	w := newWalker(t.schema())
	w.write(raw)
	repairs.Add(w.repairs...)
	if isBlank(w.rest) {
		return w.out, repairs
	}
	if only, ok := t.withoutRepeats(w.out, w.rest); ok {
		repairs.Add(repair.ArgumentsForm)
		return only, repairs
	}
	return append(w.out, w.rest...), repairs
}

// unwrap returns the object within arguments that came as a string, or in an envelope.
func (t *tool) unwrap(raw []byte) ([]byte, bool) {
	const mostLayers = 3
	value := span.Outline(raw, 1)
	layers := 0
	for ; layers < mostLayers; layers++ {
		inner := value.Get("arguments").Or(value.Get("parameters"))
		if value.Kind() == span.String {
			value = span.Outline(value.Word(), 1)
		} else if inner.Set() && t.isEnvelope(value) {
			value = span.Outline(inner.Raw(), 1)
		} else {
			break
		}
	}
	return value.Raw(), layers > 0 && value.Kind() == span.Object
}

func (t *tool) isEnvelope(object span.Value) bool {
	for key := range object.Members() {
		if !t.isEnvelopeKey(string(key.Text())) {
			return false
		}
	}
	if name := object.Get("name"); name.Set() {
		return object.Len() == 2 && loosen(name.String()) == loosen(t.name.String())
	}
	return object.Len() == 1
}

// withoutRepeats returns the one object among first and rest, if all else is copies of it, empty objects and closing markers.
func (t *tool) withoutRepeats(first, rest []byte) ([]byte, bool) {
	c := cursor{text: rest}
	for c.skipSpace(); len(c.rest()) > 0; c.skipSpace() {
		if c.takeAny(closers) {
			continue
		}
		raw, ok := c.container()
		if !ok {
			return nil, false
		}
		w := newWalker(t.schema())
		w.write(raw)
		switch {
		case isEmptyObject(first):
			first = w.out
		case !isEmptyObject(w.out) && !sameJSON(first, w.out):
			return nil, false
		}
	}
	return first, isObject(first)
}

func isEmptyObject(raw []byte) bool {
	c := cursor{text: raw}
	return c.takeNext("{") && c.takeNext("}")
}

// sameJSON reports whether two texts are the same value, whatever their spacing and the order of their keys.
func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var values [2]any
	for i, text := range [...][]byte{a, b} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

package dialect

import (
	"bytes"
	"regexp"
	"slices"

	"launchpad/internal/dialect/span"
)

// Schema is a JSON schema as the client wrote it, and the keywords in it that
// a grammar compiler would fail on. Those depend on nothing but the schema.
type Schema struct {
	Raw  []byte
	cuts []cut
}

// compilers is a set of grammar compilers.
type compilers uint8

const (
	llamacpp compilers = 1 << iota
	xgrammar
	both = llamacpp | xgrammar
)

func compilersOf(grammar string) compilers {
	switch grammar {
	case "llamacpp":
		return llamacpp
	case "xgrammar":
		return xgrammar
	case "none":
		return 0
	}
	return both
}

// cut is one member of a schema, by its offsets in Raw.
type cut struct {
	keyword    string
	start, end int
	fails      compilers
}

// A compiler unrolls each bound into that many rules.
const (
	maxRepeats = 1000 // for all the bounds of one schema together
	maxEnum    = 32 << 10
)

// ReadSchema finds what may need relaxing in an optional schema.
func ReadSchema(v span.Value) Schema {
	if v.Kind() != span.Object {
		return Schema{}
	}
	w := schemaWalk{}
	w.base, _ = v.Range()
	w.schema(v)
	return Schema{Raw: v.Raw(), cuts: w.cuts}
}

type schemaWalk struct {
	base    int
	repeats float64
	cuts    []cut
}

// schema visits only places that hold schemas, so a property named "pattern" is spared.
func (w *schemaWalk) schema(v span.Value) {
	for item := range v.Items() {
		w.schema(item)
	}
	for key, value := range v.Members() {
		fails := w.fails(key.Word(), value)
		if fails != 0 {
			start, _ := key.Range()
			_, end := value.Range()
			w.cuts = append(w.cuts, cut{key.String(), start - w.base, end - w.base, fails})
		}
		switch string(key.Word()) {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			for _, sub := range value.Members() {
				w.schema(sub)
			}
		case "items", "prefixItems", "additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties",
			"anyOf", "oneOf", "allOf", "not", "if", "then", "else", "contains", "propertyNames", "contentSchema":
			w.schema(value)
		}
	}
}

func (w *schemaWalk) fails(keyword []byte, v span.Value) compilers {
	switch string(keyword) {
	case "minLength", "maxLength", "minItems", "maxItems":
		if n := v.Float(); n < 0 || n > 1 && w.repeats+n > maxRepeats {
			return both
		}
		w.repeats += v.Float()
	case "pattern":
		return patternFails(v.Word())
	case "$ref", "$dynamicRef": // another document's would be fetched
		if !bytes.HasPrefix(v.Word(), []byte("#")) {
			return both
		}
	case "enum":
		if v.Empty() || len(v.Raw()) > maxEnum {
			return both
		}
	case "format":
		if !slices.Contains(xgrammarFormats, string(v.Word())) {
			return xgrammar
		}
	case "multipleOf", "uniqueItems", "contains", "minContains", "maxContains",
		"minProperties", "maxProperties", "propertyNames", "patternProperties":
		return xgrammar
	}
	return 0
}

var xgrammarFormats = []string{
	"date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid",
	"uri", "uri-reference", "uri-template", "json-pointer", "relative-json-pointer",
}

var (
	// Look-arounds, back-references, boundaries, Unicode classes and long repeats.
	unsupported = regexp.MustCompile(`\(\?[^:]|\\[1-9bBkpP]|\{\d*,?\d{3,}`)
	// Anchored, and made of literals, plain classes, groups and greedy repeats.
	plain = regexp.MustCompile(`^\^(?:(?:[\w @:/,=#%~<>!&';|().-]|\\[.+*?()|\[\]{}]|\[\^?[\w @:/,=#%~<>!&';|().+*?$-]+\])(?:[*+?]|\{\d+(?:,\d*)?\})?)*\$$`)
)

func patternFails(pattern []byte) compilers {
	switch {
	case len(pattern) > 512 || unsupported.Match(pattern):
		return both
	case !plain.Match(pattern) || bytes.Contains(pattern, []byte("(?")) || bytes.Count(pattern, []byte("(")) != bytes.Count(pattern, []byte(")")):
		return llamacpp
	}
	return 0
}

// Append appends the schema without the keywords that a Profile's Grammar would fail on.
func (s Schema) Append(dst []byte, grammar string) []byte {
	const space = " \t\r\n"
	engine, from := compilersOf(grammar), 0
	for _, c := range s.cuts {
		if c.fails&engine == 0 || c.start < from {
			continue
		}
		dst, from = bytes.TrimRight(append(dst, s.Raw[from:c.start]...), space), c.end
		// A member goes with the comma before it, or else the one after.
		if rest := bytes.TrimLeft(s.Raw[from:], space); dst[len(dst)-1] == ',' {
			dst = dst[:len(dst)-1]
		} else if rest[0] == ',' {
			from = len(s.Raw) - len(rest) + 1
		}
	}
	return append(dst, s.Raw[from:]...)
}

func (s Schema) relaxed(list []string, owner, grammar string) []string {
	first := len(list)
	for _, c := range s.cuts {
		if entry := owner + ": " + c.keyword; c.fails&compilersOf(grammar) != 0 && !slices.Contains(list[first:], entry) {
			list = append(list, entry)
		}
	}
	return list
}

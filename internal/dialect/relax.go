package dialect

import (
	"bytes"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"

	"launchpad/internal/dialect/span"
)

// A compiler unrolls each bound, and each enum's values, into rules.
const (
	maxRepeats = 1000 // for all the bounds of one schema together
	maxEnum    = 32 << 10
	maxPattern = 512
)

// ReadSchema finds what may need relaxing in an optional schema.
func ReadSchema(v span.Value) Schema {
	if v.Kind() != span.Object {
		return Schema{}
	}
	w := schemaWalk{root: v}
	w.schema(v)
	return Schema{Raw: v.Raw(), cuts: w.cuts}
}

type schemaWalk struct {
	root    span.Value
	defined map[string]bool // the references to its definitions
	repeats int64
	cuts    []cut
}

func (w *schemaWalk) cut(keyword string, first, last span.Value, fails compilers) {
	base, _ := w.root.Range()
	start, _ := first.Range()
	_, end := last.Range()
	w.cuts = append(w.cuts, cut{keyword, start - base, end - base, fails})
}

// schema visits only places that hold schemas, so a property named "pattern" is spared.
func (w *schemaWalk) schema(v span.Value) {
	if v.Kind() == span.Bool {
		w.cut(booleanSchema, v, v, llamacpp)
	}
	for item := range v.Items() {
		w.schema(item)
	}
	// llama.cpp unrolls a minimum above its maximum until it runs out of memory.
	inverted := above(v.Get("minLength"), v, "maxLength") || above(v.Get("minItems"), v, "maxItems")
	for key, value := range v.Members() {
		if fails := w.fails(key.Word(), value, inverted); fails != 0 {
			w.cut(key.String(), key, value, fails)
		}
		switch string(key.Word()) {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			for _, sub := range value.Members() {
				w.schema(sub)
			}
		case "additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties":
			if value.Kind() != span.Bool {
				w.schema(value)
			}
		case "items", "prefixItems", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", "contains", "propertyNames", "contentSchema":
			w.schema(value)
		}
	}
}

func above(least, schema span.Value, most string) bool {
	return least.Set() && schema.Get(most).Set() && least.Float() > schema.Get(most).Float()
}

func (w *schemaWalk) fails(keyword []byte, v span.Value, inverted bool) compilers {
	bad := false
	switch string(keyword) {
	case "minLength", "maxLength", "minItems", "maxItems":
		n, ok := v.Count()
		if bad = !ok || inverted || n > 1 && w.repeats+n > maxRepeats; !bad {
			w.repeats += n
		}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		bad = math.Abs(v.Float()) > 1<<53
	case "type":
		bad = v.Kind() == span.String && !slices.Contains(schemaTypes, string(v.Word()))
	case "enum":
		bad = v.Empty() || len(v.Raw()) > maxEnum
	case "anyOf", "oneOf", "allOf":
		bad = v.Empty()
	case "pattern":
		return patternFails(v.String())
	case "$ref", "$dynamicRef":
		return w.referenceFails(v.Word())
	case "format":
		if !slices.Contains(xgrammarFormats, string(v.Word())) {
			return xgrammar
		}
	case "multipleOf", "uniqueItems", "contains", "minContains", "maxContains",
		"minProperties", "maxProperties", "propertyNames", "patternProperties":
		return xgrammar
	}
	if bad {
		return both
	}
	return 0
}

func (w *schemaWalk) referenceFails(ref []byte) compilers {
	if w.defined == nil {
		w.defined = map[string]bool{}
		for _, group := range [...]string{"$defs", "definitions"} {
			for name := range w.root.Get(group).Members() {
				w.defined["#/"+group+"/"+name.String()] = true
			}
		}
	}
	switch {
	case string(ref) == "#":
		return llamacpp
	case !bytes.HasPrefix(ref, []byte("#/")): // another document would be fetched
		return both
	case definition.Match(ref) && !w.defined[string(ref)]:
		return both
	}
	return 0
}

var (
	schemaTypes     = []string{"string", "object", "array", "integer", "number", "boolean", "null"}
	xgrammarFormats = []string{
		"date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid",
		"uri", "uri-reference", "uri-template", "json-pointer", "relative-json-pointer",
	}

	definition = regexp.MustCompile(`^#/(\$defs|definitions)/[^/~%]*$`)
	// Look-arounds, boundaries, Unicode classes and long repeats.
	unsupported = regexp.MustCompile(`\(\?[^:]|\\[bBpP]|\{\d*,?\d{3,}`)
	// Anchored, and made of literals, plain classes, groups and greedy repeats.
	plain = regexp.MustCompile(`^\^(?:\(|\||(?:[\w @:/,=#%~<>!&';).-]|\\[.+*?()|\[\]{}]|\[\^?[\w @:/,=#%~<>!&';|().+*?$-]+\])(?:[*+?]|\{\d+(?:,\d*)?\})?)*\$$`)
)

func patternFails(pattern string) compilers {
	if len(pattern) > maxPattern || unsupported.MatchString(pattern) {
		return both
	}
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return both
	}
	if !plain.MatchString(pattern) {
		return llamacpp
	}
	return 0
}

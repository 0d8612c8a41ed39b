package dialect

import (
	"bytes"
	"math"
	"slices"

	"launchpad/internal/dialect/span"
)

// Limits on what a grammar compiler is sent of one schema. What passes one is cut.
const (
	maxRepeats      = 1000     // for all the bounds and patterns of the schema together
	maxLiteral      = 32 << 10 // bytes of an enum or a const
	maxEnum         = 1000     // values of an enum, for llama.cpp
	maxNesting      = 40       // schemas within schemas
	maxKeywords     = 64       // members of one subschema
	maxPropertyName = 256      // bytes; llama.cpp recurses once for each
	maxOpenBound    = 1e14     // llama.cpp never finishes the rule for a larger bound that has no partner
)

// ReadSchema finds what must be left out of an optional schema, so that no
// grammar compiler aborts, hangs or runs out of memory on it.
func ReadSchema(v span.Value) Schema {
	if v.Kind() != span.Object {
		return Schema{}
	}
	w := schemaWalk{root: v}
	w.Raw = v.Raw()
	w.cost = len(w.Raw) / bytesPerRule
	w.schema(v, 0)
	if w.branches && !w.tooCostly() {
		w.cutBranches()
	}
	return w.Schema
}

// schemaWalk builds a Schema. It visits only the places that hold schemas, so a
// property that is merely named "pattern" is spared.
type schemaWalk struct {
	Schema
	root    span.Value
	repeats int64
	// branches is true if the schema has a reference or a union.
	branches bool
}

func (w *schemaWalk) addCut(c cut, first, last span.Value) {
	base, _ := w.root.Range()
	start, _ := first.Range()
	_, end := last.Range()
	c.start = int32(start - base)
	c.end = int32(end - base)
	w.cuts = append(w.cuts, c)
	w.cost++
}

func (w *schemaWalk) schema(v span.Value, depth int) {
	w.cost++
	switch {
	case w.tooCostly(): // no engine will be sent any of it
	case v.Kind() == span.Bool:
		w.addCut(cut{keyword: "boolean schema", fails: llamacpp, whole: true}, v, v)
	case depth > maxNesting:
		w.addCut(cut{keyword: "deep nesting", fails: both, whole: true}, v, v)
	case !hasDistinctKeywords(v):
		w.addCut(cut{keyword: "repeated keywords", fails: both, whole: true}, v, v)
	default:
		for key, value := range v.Members() {
			w.member(v, key, value, depth)
		}
	}
}

// hasDistinctKeywords reports whether every reader would take the same few keywords from a schema.
func hasDistinctKeywords(schema span.Value) bool {
	var seen uint64
	count := 0
	for key := range schema.Members() {
		count++
		if k := keywords[string(key.Word())]; k != nil {
			if seen&k.bit != 0 {
				return false
			}
			seen |= k.bit
		}
	}
	return count <= maxKeywords
}

func (w *schemaWalk) member(schema, key, value span.Value, depth int) {
	k := keywords[string(key.Word())]
	if k == nil {
		if value.Kind() == span.Object || value.Kind() == span.Array {
			w.addCut(cut{keyword: "unknown keyword", fails: both}, key, value)
		}
		return
	}
	fails := k.fails | w.fails(schema, k, value)
	// Every reference and union is noted, since cutBranches may have to cut them all.
	branches := k.kind == reference || k.kind == alternatives
	if fails != 0 || branches {
		w.addCut(cut{keyword: k.name, fails: fails}, key, value)
	}
	if fails == both {
		return
	}
	w.branches = w.branches || branches
	switch k.kind {
	case namedSchemas:
		for name, sub := range value.Members() {
			w.misplacesRequired = w.misplacesRequired || name.Is("required") && sub.Kind() == span.Array
			if len(name.Text()) > maxPropertyName || name.Is("$ref") || !isSchema(sub) {
				w.addCut(cut{keyword: "malformed property", fails: both}, name, sub)
			} else {
				w.schema(sub, depth+1)
			}
			if w.tooCostly() {
				return
			}
		}
	case subschema, itemSchemas, alternatives:
		if isSchema(value) {
			w.schema(value, depth+1)
		}
		for item := range value.Items() {
			w.schema(item, depth+1)
		}
	case extraSchema:
		if value.Kind() == span.Object {
			w.schema(value, depth+1)
		}
	default:
	}
}

func isSchema(v span.Value) bool { return v.Kind() == span.Object || v.Kind() == span.Bool }

// fails returns the compilers that would fail on one keyword of a schema.
func (w *schemaWalk) fails(schema span.Value, k *keyword, v span.Value) compilers {
	switch k.kind {
	case annotation:
		return bothIf(holdsReference(v))
	case literal:
		return w.literalFails(k.name, v)
	case typeName:
		return bothIf(!isTypeName(v) && !isTypeList(v))
	case nameList:
		return bothIf(!isListOf(v, span.String))
	case lengthBound:
		return w.lengthFails(schema, v)
	case numberBound:
		return numberBoundFails(schema, v)
	case textPattern:
		return w.patternFails(v)
	case textFormat:
		return formatFails(v)
	case reference:
		return w.referenceFails(v)
	case subschema:
		return bothIf(!isSchema(v))
	case extraSchema:
		return extraSchemaFails(schema, k.name, v)
	case itemSchemas:
		return bothIf(!isSchema(v) && !isListOf(v, span.Object))
	case alternatives:
		// llama.cpp compiles an allOf once for each type, and so 2^n times at depth n.
		severalTypes := k.name == "allOf" && schema.Get("type").Kind() == span.Array
		return bothIf(v.Empty() || !isListOf(v, span.Object) || severalTypes)
	case namedSchemas:
		return w.namedSchemasFail(k.name, v)
	default:
		return both
	}
}

func bothIf(bad bool) compilers {
	if bad {
		return both
	}
	return 0
}

func isListOf(v span.Value, kind span.Kind) bool {
	for item := range v.Items() {
		if item.Kind() != kind {
			return false
		}
	}
	return v.Kind() == span.Array
}

func isTypeName(v span.Value) bool { return slices.Contains(schemaTypes, string(v.Word())) }

// allowsType reports whether the value of a type keyword is that name, or lists it.
func allowsType(v span.Value, name string) bool {
	for item := range v.Items() {
		if item.Is(name) {
			return true
		}
	}
	return v.Is(name)
}

// isTypeList reports whether v lists some types, each once.
func isTypeList(v span.Value) bool {
	var seen []string
	for item := range v.Items() {
		if !isTypeName(item) || slices.Contains(seen, item.String()) {
			return false
		}
		seen = append(seen, item.String())
	}
	return len(seen) > 0
}

// holdsReference reports whether some data has a $ref, which llama.cpp follows wherever it stands.
func holdsReference(v span.Value) bool {
	for item := range v.Items() {
		if holdsReference(item) {
			return true
		}
	}
	for key, member := range v.Members() {
		if key.Is("$ref") || holdsReference(member) {
			return true
		}
	}
	return false
}

func countItems(v span.Value) int {
	count := 0
	for range v.Items() {
		count++
	}
	return count
}

func countMembers(v span.Value) int {
	count := 0
	for range v.Members() {
		count++
	}
	return count
}

func (w *schemaWalk) literalFails(name string, v span.Value) compilers {
	if len(v.Raw()) > maxLiteral || holdsReference(v) {
		return both
	}
	if name == "const" {
		return 0
	}
	values := countItems(v)
	w.cost += values
	if values > maxEnum {
		return llamacpp
	}
	return bothIf(values == 0)
}

func (w *schemaWalk) namedSchemasFail(name string, v span.Value) compilers {
	if name != "properties" {
		return bothIf(v.Kind() != span.Object)
	}
	// llama.cpp writes a rule for each pair of optional properties.
	const pairsPerRule = 16
	count := countMembers(v)
	w.cost += count * count / pairsPerRule
	return bothIf(v.Kind() != span.Object)
}

func (w *schemaWalk) lengthFails(schema, v span.Value) compilers {
	// llama.cpp unrolls a minimum above its maximum until it runs out of memory.
	inverted := above(schema, "minLength", "maxLength") || above(schema, "minItems", "maxItems")
	n, whole := v.Count()
	return bothIf(!whole || inverted || !w.takeRepeats(n))
}

func above(schema span.Value, least, most string) bool {
	low, high := schema.Get(least), schema.Get(most)
	return low.Kind() == span.Number && high.Kind() == span.Number && low.Float() > high.Float()
}

// takeRepeats reports whether the schema can afford so many more repeats, and counts them if so.
func (w *schemaWalk) takeRepeats(n int64) bool {
	if n > 1 && w.repeats+n > maxRepeats {
		return false
	}
	w.repeats += n
	w.cost += int(n)
	return true
}

func (w *schemaWalk) patternFails(v span.Value) compilers {
	if v.Kind() != span.String || len(v.Text()) > 6*maxPattern { // an escape is at most six bytes
		return both
	}
	fails, repeats := checkPattern(v.Word())
	w.cost += len(v.Text())
	if fails != both && !w.takeRepeats(repeats) {
		return both
	}
	return fails
}

func formatFails(v span.Value) compilers {
	const longest = 64
	switch {
	case v.Kind() != span.String || len(v.Text()) > longest:
		return both
	case !slices.Contains(xgrammarFormats, string(v.Word())):
		return xgrammar
	}
	return 0
}

func isNumberBound(v span.Value) bool {
	return v.Kind() == span.Number && math.Abs(v.Float()) <= 1<<53
}

// numberBoundFails checks one of a schema's bounds together with the others.
// llama.cpp aborts when no number is left between them.
func numberBoundFails(schema, v span.Value) compilers {
	if !isNumberBound(v) {
		return both
	}
	// These are the bounds as llama.cpp reads them for an integer.
	least, hasLeast := integerBound(schema.Get("minimum"), schema.Get("exclusiveMinimum"), 1)
	most, hasMost := integerBound(schema.Get("maximum"), schema.Get("exclusiveMaximum"), -1)
	switch {
	case above(schema, "minimum", "maximum"), above(schema, "exclusiveMinimum", "maximum"),
		above(schema, "minimum", "exclusiveMaximum"), above(schema, "exclusiveMinimum", "exclusiveMaximum"):
		return both
	case !allowsType(schema.Get("type"), "integer"):
		return 0
	case hasLeast && hasMost:
		return bothIf(least > most)
	case least > maxOpenBound || most < -maxOpenBound:
		return llamacpp
	}
	return 0
}

// integerBound returns the inclusive bound if there is one, or else the exclusive one moved inwards by step.
func integerBound(inclusive, exclusive span.Value, step int64) (bound int64, found bool) {
	switch {
	case isNumberBound(inclusive):
		return int64(inclusive.Float()), true
	case isNumberBound(exclusive):
		return int64(exclusive.Float()) + step, true
	}
	return 0, false
}

// extraSchemaFails checks a keyword such as additionalProperties. For that one
// llama.cpp copies the names of the other properties into its grammar unescaped.
func extraSchemaFails(schema span.Value, name string, v span.Value) compilers {
	if !isSchema(v) {
		return both
	}
	allowsMore := v.Kind() == span.Object || v.True()
	if name != "additionalProperties" || !allowsMore {
		return 0
	}
	for property := range schema.Get("properties").Members() {
		if bytes.ContainsFunc(property.Word(), needsEscaping) {
			return llamacpp
		}
	}
	return 0
}

func needsEscaping(c rune) bool {
	return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '[' || c == ']' || c == '^'
}

func (w *schemaWalk) referenceFails(v span.Value) compilers {
	const longest = 1024
	if v.Kind() != span.String || len(v.Text()) > longest {
		return both
	}
	ref := v.String()
	if ref == "#" {
		return llamacpp
	}
	if w.targets[ref] != nil {
		return 0
	}
	// Each new reference is searched for here, and has llama.cpp copy the whole schema.
	const bytesCopiedPerRule = 2048
	w.cost += len(w.Raw) / bytesCopiedPerRule
	w.cost += len(ref) // SchemaWriter keeps each prefix of its name.
	target := resolve(w.root, ref)
	if !target.Set() {
		return both
	}
	if w.targets == nil {
		w.targets = map[string][]byte{}
	}
	w.targets[ref] = target.Raw()
	return 0
}

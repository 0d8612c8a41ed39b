package dialect

import (
	"math"
	"strconv"
	"strings"

	"launchpad/internal/dialect/span"
)

// llama.cpp keeps one parser stack for each way of reading the answer so far,
// and compares all of them with each other at every token, in the loop that
// serves every client. A schema's width is the most stacks that it can cause.
const (
	maxWidth = 1024
	// valueWidth is the width of a string, a number or any other free value.
	valueWidth = 8
	// maxChain bounds the schemas within schemas, through references too.
	maxChain = 256
)

// cutBranches cuts all references, and then all unions, for a compiler that
// would loop on them or that they would make too slow.
func (s *Schema) cutBranches() {
	if !s.compiles(xgrammar) {
		s.cutAll(xgrammar, "$ref")
	}
	if s.compiles(llamacpp) {
		return
	}
	s.cutAll(llamacpp, "$ref")
	if !s.compiles(llamacpp) {
		s.cutAll(llamacpp, "anyOf", "oneOf", "allOf")
	}
}

// compiles follows every reference in the schema as the compiler would be sent
// it, and reports whether the grammar is safe.
func (s *Schema) compiles(compiler compilers) bool {
	if compiler == xgrammar && !s.hasReferences() {
		return true
	}
	doc := span.Borrow()
	defer doc.Return()
	root, _ := doc.Parse(s.appendFor(make([]byte, 0, len(s.Raw)), compiler))
	e := newExpansion(root, len(s.Raw))
	shape := e.schema(root, 0, 0)
	if e.broken || compiler == xgrammar {
		return !e.broken
	}
	endless := e.recursive && e.hasLoosePattern || e.ambiguousLoop
	return shape.width <= maxWidth && !endless
}

func (s *Schema) hasReferences() bool {
	for _, c := range s.cuts {
		if c.keyword == "$ref" {
			return true
		}
	}
	return false
}

// resolve returns the subschema that a reference names. It finds nothing in
// another document, and nothing outside the places that hold schemas.
func resolve(root span.Value, ref string) span.Value {
	if ref == "#" {
		return root
	}
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local || strings.ContainsAny(pointer, "~%#") { // compilers unescape these in different ways
		return span.Value{}
	}
	v := root
	for steps := strings.Split(pointer, "/"); len(steps) > 0; steps = steps[1:] {
		k := keywords[steps[0]]
		if k == nil || k.kind < subschema {
			return span.Value{}
		}
		v = v.Get(k.name)
		if k.kind != namedSchemas && v.Kind() != span.Array {
			continue
		}
		steps = steps[1:]
		if len(steps) == 0 {
			return span.Value{}
		}
		v = child(v, steps[0])
	}
	if v.Kind() != span.Object {
		return span.Value{}
	}
	return v
}

// child returns the member of an object, or the item of an array, that one step of a pointer names.
func child(v span.Value, step string) span.Value {
	index := 0
	for item := range v.Items() {
		if strconv.Itoa(index) == step {
			return item
		}
		index++
	}
	return v.Get(step)
}

// An expansion walks a schema as if each reference were written out in place.
type expansion struct {
	root    span.Value
	targets map[string]span.Value
	// shapes has the targets that were measured, and that lead back to nothing around them.
	shapes map[span.Value]shape
	// copying counts the allOf keywords around the current schema. llama.cpp compiles their targets anew at each use.
	copying int
	path    []pathEntry // the root, and the references that are being followed
	steps   int         // left

	// broken is true if a reference leads nowhere, leads to itself before any
	// output is written, or expands to too much.
	broken bool
	// recursive is true if a reference leads back to a schema that holds it.
	recursive bool
	// ambiguousLoop is true if it does so through a choice that stays open, which doubles the stacks at each level.
	ambiguousLoop   bool
	hasLoosePattern bool
}

// newExpansion bounds the steps by the size of the client's schema, so that the walk is cheap.
func newExpansion(root span.Value, size int) *expansion {
	return &expansion{
		root: root, path: []pathEntry{{target: root}}, steps: 256 + size/4,
		targets: map[string]span.Value{}, shapes: map[span.Value]shape{},
	}
}

type pathEntry struct {
	target span.Value
	// nesting is the number of arrays and objects that are open at the target.
	nesting int
}

// brackets is a set of the two brackets that a value can open with.
type brackets uint8

const (
	opensArray brackets = 1 << iota
	opensObject
)

// A shape is what a subschema means for the schemas around it.
type shape struct {
	width int
	opens brackets
	// height is the longest chain of schemas within it.
	height int
	// returnsTo is the first index in the path that a reference within it leads back to.
	returnsTo int
}

const nowhere = math.MaxInt

// include accounts for a part that is never read at the same time as the other parts.
func (s *shape) include(part shape) {
	s.width = max(s.width, part.width)
	s.height = max(s.height, part.height)
	s.returnsTo = min(s.returnsTo, part.returnsTo)
}

func (e *expansion) schema(v span.Value, nesting, depth int) shape {
	s := shape{width: valueWidth, opens: declaredBrackets(v), returnsTo: nowhere}
	e.steps--
	if e.steps < 0 || depth > maxChain {
		e.broken = true
	}
	for key, value := range v.Members() {
		k := keywords[string(key.Word())]
		if e.broken {
			break
		}
		if k == nil {
			continue
		}
		part := shape{returnsTo: nowhere}
		switch k.name {
		case "$ref":
			part = e.reference(value.String(), nesting, depth)
			// llama.cpp takes a reference that it has not registered for any object.
			s.opens = part.opens | opensObject
		case "anyOf", "oneOf", "allOf":
			part = e.union(k.name, value, nesting, depth)
			s.opens |= part.opens
		case "properties", "patternProperties", "items", "prefixItems", "additionalProperties":
			part = e.contents(k, value, nesting+1, depth)
		case "enum":
			part.width = countItems(value)
			e.steps -= part.width / valueWidth
		case "pattern":
			e.steps -= len(value.Text()) / valueWidth
			e.hasLoosePattern = e.hasLoosePattern || matchesQuote(value.String())
		}
		s.include(part)
	}
	s.height++
	e.broken = e.broken || s.height > maxChain
	if s.width == valueWidth && v.Get("const").Set() {
		s.width = 1
	}
	return s
}

// declaredBrackets returns the brackets that a schema's own keywords let a value open with.
func declaredBrackets(schema span.Value) brackets {
	kind := schema.Get("type")
	switch {
	case kind.Set():
		var opens brackets
		if allowsType(kind, "array") {
			opens |= opensArray
		}
		if allowsType(kind, "object") || schema.Get("allOf").Set() {
			opens |= opensObject
		}
		return opens
	case schema.Get("const").Set(), schema.Get("enum").Set():
		return 0 // a literal soon ends, whatever it opens with
	}
	return opensArray | opensObject
}

func (e *expansion) reference(ref string, nesting, depth int) shape {
	target, known := e.targets[ref]
	if !known {
		target = resolve(e.root, ref)
		e.targets[ref] = target
	}
	if !target.Set() {
		e.broken = true
		return shape{returnsTo: nowhere}
	}
	for i, entry := range e.path {
		if entry.target == target {
			e.recursive = true
			e.broken = e.broken || entry.nesting == nesting
			return shape{width: valueWidth, opens: recursiveBrackets(target), returnsTo: i}
		}
	}
	if s, measured := e.shapes[target]; measured && e.copying == 0 {
		return s
	}
	e.path = append(e.path, pathEntry{target, nesting})
	s := e.schema(target, nesting, depth+1)
	e.path = e.path[:len(e.path)-1]
	if s.returnsTo >= len(e.path) {
		s.returnsTo = nowhere // its loops lie wholly within it
		e.shapes[target] = s
	}
	return s
}

// recursiveBrackets is declaredBrackets for a schema whose branches are still being walked.
func recursiveBrackets(schema span.Value) brackets {
	if schema.Get("$ref").Set() || schema.Get("anyOf").Set() || schema.Get("oneOf").Set() {
		return opensArray | opensObject
	}
	return declaredBrackets(schema)
}

func (e *expansion) union(name string, list span.Value, nesting, depth int) shape {
	s := shape{returnsTo: nowhere}
	// llama.cpp copies an allOf's parts into each other, and overflows its stack if they lead back to it.
	ambiguous := name == "allOf"
	if name == "allOf" {
		e.copying++
		defer func() { e.copying-- }()
	}
	for item := range list.Items() {
		alternative := e.schema(item, nesting, depth+1)
		ambiguous = ambiguous || s.opens&alternative.opens != 0
		s.opens |= alternative.opens
		alternative.width = min(s.width+alternative.width, maxWidth+1)
		s.include(alternative)
		if e.broken {
			break
		}
	}
	if ambiguous && s.returnsTo != nowhere {
		e.ambiguousLoop = true
	}
	return s
}

// contents measures the schemas of an object's members or of an array's items, which are read one at a time.
func (e *expansion) contents(k *keyword, v span.Value, nesting, depth int) shape {
	s := shape{returnsTo: nowhere}
	add := func(sub span.Value) (more bool) {
		s.include(e.schema(sub, nesting, depth+1))
		return !e.broken
	}
	switch {
	case k.kind == namedSchemas:
		s.width = countMembers(v)
		for _, sub := range v.Members() {
			if !add(sub) {
				break
			}
		}
	case v.Kind() == span.Array:
		for item := range v.Items() {
			if !add(item) {
				break
			}
		}
	default:
		add(v)
	}
	return s
}

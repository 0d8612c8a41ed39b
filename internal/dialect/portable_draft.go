package dialect

import (
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// schemaFitter writes one schema for a provider.
type schemaFitter struct {
	*SchemaRules
	root span.Value
	// targets holds what each reference that has been followed leads to.
	targets map[string]span.Value
	// inlining lists the targets that are being written out in place, and inlineRoom is the bytes left for more.
	inlining   []span.Value
	inlineRoom int
	depth      int
	// drafts holds one for each depth, whose memory the next subschema there uses again.
	drafts []*draft
	// written is the buffer of the fitted schema.
	written []byte

	changed, inexpressible bool
}

// A schemaMember is a keyword or a property.
type schemaMember struct {
	name  string
	value span.Value
}

// A draft is one subschema, gathered from the schemas that are merged into it.
type draft struct {
	// keywords are in the client's order. The values of type, properties and required are in the fields below.
	keywords   []schemaMember
	types      []string
	properties []schemaMember
	required   []string
	// notes hold what the provider does not take, for the description.
	notes []schemaMember

	hasProperty, isRequired map[string]bool
}

// emptyDraft returns the draft for the current depth.
func (f *schemaFitter) emptyDraft() *draft {
	for len(f.drafts) < f.depth {
		f.drafts = append(f.drafts, &draft{})
	}
	d := f.drafts[f.depth-1]
	*d = draft{keywords: d.keywords[:0], types: d.types[:0], properties: d.properties[:0], required: d.required[:0], notes: d.notes[:0]}
	return d
}

func (d *draft) index(name string) int {
	return slices.IndexFunc(d.keywords, func(m schemaMember) bool { return m.name == name })
}

func (d *draft) has(name string) bool { return d.index(name) >= 0 }

// add keeps the first value of a keyword.
func (d *draft) add(name string, value span.Value) {
	if !d.has(name) {
		d.keywords = append(d.keywords, schemaMember{name, value})
	}
}

func (d *draft) addProperty(name string, schema span.Value) {
	if d.hasProperty == nil {
		d.hasProperty = map[string]bool{}
	}
	if !d.hasProperty[name] {
		d.hasProperty[name] = true
		d.properties = append(d.properties, schemaMember{name, schema})
	}
}

func (d *draft) require(name string) {
	if d.isRequired == nil {
		d.isRequired = map[string]bool{}
	}
	d.add("required", span.Value{})
	if !d.isRequired[name] {
		d.isRequired[name] = true
		d.required = append(d.required, name)
	}
}

// gather merges a schema into a draft. top says that the draft is a tool's arguments, which no provider lets be a union.
func (f *schemaFitter) gather(d *draft, schema span.Value, top bool) {
	var merged []span.Value
	for key, value := range schema.Members() {
		name := keywordName(key)
		switch {
		case isMalformed(name, value):
			f.changed = true
		case name == "type":
			f.gatherTypes(d, value)
		case name == "properties":
			f.gatherProperties(d, value)
		case name == "required":
			f.gatherRequired(d, value)
		case name == "$ref" && !f.leadsSomewhere(value.String()):
			f.changed = true
		case name == "$ref" && (top || f.openAPI):
			merged = append(merged, f.inline(value.String()))
		case name == "allOf" && (top || f.openAPI || f.compiled && value.Len() > 1):
			merged = slices.AppendSeq(merged, value.Items())
		case top && (name == "anyOf" || name == "oneOf"):
			f.gatherAlternatives(d, value)
			f.note(d, name, value)
		case top && (name == "enum" || name == "const" || name == "not"):
			f.note(d, name, value)
		case len(d.keywords) < maxKeywords:
			d.add(name, value)
		}
	}
	for _, part := range merged {
		f.changed = true
		f.gather(d, part, top)
	}
}

// keywordName is key.String, without a copy of a name that we know.
func keywordName(key span.Value) string {
	if known := keywords[string(key.Word())]; known != nil {
		return known.name
	}
	return key.String()
}

// note moves a keyword to the description.
func (f *schemaFitter) note(d *draft, name string, value span.Value) {
	f.changed = true
	d.notes = append(d.notes, schemaMember{name, value})
}

// isMalformed reports whether a keyword has a value that the JSON Schema of 2020 does not allow it.
func isMalformed(name string, v span.Value) bool {
	k := keywords[name]
	if k == nil {
		return false
	}
	switch k.kind {
	case annotation:
		return (name == "title" || name == "description") && v.Kind() != span.String || name == "examples" && v.Kind() != span.Array
	case literal:
		return name == "enum" && (v.Kind() != span.Array || v.Empty())
	case nameList:
		return v.Kind() != span.Array
	case lengthBound:
		_, whole := v.Count()
		return !whole
	case numberBound:
		return v.Kind() != span.Number
	case textPattern, textFormat, reference:
		return v.Kind() != span.String
	case subschema, extraSchema:
		return !isSchema(v)
	case alternatives:
		return v.Kind() != span.Array || v.Empty()
	case namedSchemas:
		return v.Kind() != span.Object
	default:
		return false
	}
}

// typeSpellings maps the names that programs give types to the schema's own.
var typeSpellings = map[string]string{
	"str": "string", "text": "string", "int": "integer", "long": "integer", "float": "number", "double": "number",
	"bool": "boolean", "dict": "object", "map": "object", "list": "array", "tuple": "array", "none": "null",
}

// typeNamed returns the type that v names, or "".
func typeNamed(v span.Value) string {
	name := strings.ToLower(string(v.Keyword()))
	if slices.Contains(schemaTypes, name) {
		return name
	}
	return typeSpellings[name]
}

func (f *schemaFitter) gatherTypes(d *draft, v span.Value) {
	f.changed = f.changed || !isTypeName(v) && !isTypeList(v)
	if len(d.types) > 0 {
		return
	}
	for _, written := range slices.AppendSeq([]span.Value{v}, v.Items()) {
		if name := typeNamed(written); name != "" && !slices.Contains(d.types, name) {
			d.types = append(d.types, name)
			d.add("type", span.Value{})
		}
	}
}

// gatherProperties also takes the list of required properties from among them, where MCP servers misplace it.
func (f *schemaFitter) gatherProperties(d *draft, v span.Value) {
	d.add("properties", span.Value{})
	for key, schema := range v.Members() {
		switch {
		case key.Is("required") && schema.Kind() == span.Array:
			f.changed = true
			f.gatherRequired(d, schema)
		case isSchema(schema), !key.Is("type") && typeNamed(schema) != "":
			d.addProperty(key.String(), schema)
		default:
			f.changed = true
		}
	}
}

func (f *schemaFitter) gatherRequired(d *draft, list span.Value) {
	d.add("required", span.Value{})
	for name := range list.Items() {
		if name.Kind() != span.String || d.isRequired[name.String()] {
			f.changed = true
			continue
		}
		d.require(name.String())
	}
}

// gatherAlternatives gives a draft the properties of each alternative, and requires none of them.
func (f *schemaFitter) gatherAlternatives(d *draft, list span.Value) {
	f.depth++
	defer func() { f.depth-- }()
	for item := range list.Items() {
		alternative := f.emptyDraft()
		f.gather(alternative, item, true)
		for _, property := range alternative.properties {
			d.addProperty(property.name, property.value)
		}
	}
}

// leadsSomewhere is false for a reference to another document or to nothing. It trusts a pointer that it cannot follow.
func (f *schemaFitter) leadsSomewhere(ref string) bool {
	if !strings.HasPrefix(ref, "#") {
		return false
	}
	return f.target(ref).Set() || strings.ContainsAny(ref, "~%") || len(f.targets) == maxFollowedRefs
}

func (f *schemaFitter) target(ref string) span.Value {
	target, known := f.targets[ref]
	if known || len(f.targets) == maxFollowedRefs {
		return target
	}
	if f.targets == nil {
		f.targets = map[string]span.Value{}
	}
	f.targets[ref] = resolve(f.root, ref)
	return f.targets[ref]
}

// inline returns the schema to write in place of a reference. That is nothing
// for a reference within its own target, or when the schema has grown enough.
func (f *schemaFitter) inline(ref string) span.Value {
	target := f.target(ref)
	size := len(target.Raw())
	if size > f.inlineRoom || len(f.inlining) > maxNesting || slices.Contains(f.inlining, target) {
		return span.Value{}
	}
	f.inlineRoom -= size
	f.inlining = append(f.inlining, target)
	return target
}

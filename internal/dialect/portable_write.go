package dialect

import (
	"regexp"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// appendSchema appends a subschema as the provider takes it. top says that it is a tool's arguments.
func (f *schemaFitter) appendSchema(dst []byte, v span.Value, top bool) []byte {
	if v.Kind() == span.Bool && f.keywords == nil || v.Kind() == span.Object && f.depth > maxNesting {
		return append(dst, v.Raw()...)
	}
	f.depth++
	outerInlining := len(f.inlining)
	d := f.emptyDraft()
	if v.Kind() == span.Object {
		f.gather(d, v, top)
	} else {
		f.changed = true
		f.gatherTypes(d, v) // Some programs write a type's name for its schema.
	}
	f.complete(d, top)
	f.restrict(d)

	dst = append(dst, '{')
	for _, k := range d.keywords {
		dst = appendItem(dst, k.name)
		dst = f.appendValue(append(dst, ':'), d, k)
	}
	f.inlining = f.inlining[:outerInlining]
	f.depth--
	return append(dst, '}')
}

// supply adds a keyword that the provider needs. appendValue chooses its value.
func (f *schemaFitter) supply(d *draft, name string) {
	if !d.has(name) {
		d.add(name, span.Value{})
		f.changed = true
	}
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// complete adds what a draft leaves unsaid and the provider needs.
func (f *schemaFitter) complete(d *draft, top bool) {
	isObject := top || f.keywords != nil && len(d.types) == 0 && len(d.properties) > 0
	if isObject && !slices.Equal(d.types, []string{"object"}) {
		d.types = []string{"object"}
		d.add("type", span.Value{})
		f.changed = true
	}
	if top && (f.anyValue != "" || len(d.properties) > 0) {
		f.supply(d, "properties")
	}
	if f.anyValue != "" && slices.Contains(d.types, "array") {
		f.supply(d, "items")
	}
	if top && f.plainNames {
		f.describeOddProperties(d)
	}
	if f.compiled {
		f.closeForGrammar(d, top)
	}
}

// describeOddProperties moves a property whose name is refused, such as $filter, to the description. The model can still set it.
func (f *schemaFitter) describeOddProperties(d *draft) {
	before := len(d.properties)
	d.properties = slices.DeleteFunc(d.properties, func(p schemaMember) bool {
		if plainName.MatchString(p.name) {
			return false
		}
		f.note(d, "the property "+p.name, p.value)
		return true
	})
	if i := d.index("additionalProperties"); i >= 0 && len(d.properties) < before {
		d.keywords = slices.Delete(d.keywords, i, i+1)
	}
}

// closeForGrammar allows an object no other properties, and notices a value that could then not be written at all.
func (f *schemaFitter) closeForGrammar(d *draft, top bool) {
	if !slices.ContainsFunc([]string{"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"}, d.has) {
		f.inexpressible = true
	}
	if !slices.Contains(d.types, "object") {
		return
	}
	f.supply(d, "additionalProperties")
	more := &d.keywords[d.index("additionalProperties")].value
	if string(more.Raw()) == "false" {
		return
	}
	f.inexpressible = f.inexpressible || more.Set() || len(d.properties) == 0 && !top
	*more = span.Value{}
	f.changed = true
}

// restrict moves to the description each keyword that the provider does not take.
func (f *schemaFitter) restrict(d *draft) {
	if f.keywords != nil && d.has("oneOf") && !d.has("anyOf") {
		d.keywords[d.index("oneOf")].name = "anyOf"
		f.changed = true
	}
	if f.openAPI {
		f.restrictToOpenAPI(d)
	}
	typed := len(d.types) > 0
	d.keywords = slices.DeleteFunc(d.keywords, func(k schemaMember) bool {
		if f.takes(k, typed) {
			return false
		}
		f.changed = true
		if k.value.Set() && !slices.Contains(unspoken, k.name) {
			f.note(d, k.name, k.value)
		}
		return true
	})
	if len(d.notes) > 0 {
		d.add("description", span.Value{})
	}
}

// unspoken lists the keywords that would tell a model nothing in a description.
var unspoken = strings.Fields("$schema $id $comment $defs definitions additionalProperties")

func (f *schemaFitter) restrictToOpenAPI(d *draft) {
	if i := slices.Index(d.types, "null"); i >= 0 && len(d.types) > 1 {
		d.types = slices.Delete(d.types, i, i+1)
		f.supply(d, "nullable")
	}
	if i := d.index("const"); i >= 0 && !d.has("enum") && d.keywords[i].value.Kind() == span.String {
		d.keywords[i].name = "enum"
		f.changed = true
	}
	types := len(d.types)
	required := len(d.required)
	d.types = d.types[:min(types, 1)]
	d.required = slices.DeleteFunc(d.required, func(name string) bool { return !d.hasProperty[name] })
	f.changed = f.changed || types > 1 || len(d.required) < required
}

// takes reports whether the provider takes a keyword with that value. typed says that the schema has a type.
func (f *schemaFitter) takes(k schemaMember, typed bool) bool {
	if f.keywords != nil && !slices.Contains(f.keywords, k.name) {
		return false
	}
	switch k.name {
	case "format":
		return f.formats == nil || slices.Contains(f.formats, k.value.String())
	case "pattern":
		return f.takesPattern(k.value.Word())
	case "minItems":
		return !f.compiled || k.value.Float() <= 1
	case "anyOf":
		return !f.compiled || !typed
	case "const":
		return !f.compiled || k.value.Kind() < span.Array
	case "enum":
		return !slices.ContainsFunc(slices.Collect(k.value.Items()), func(v span.Value) bool {
			return f.compiled && v.Kind() >= span.Array || f.openAPI && (v.Kind() != span.String || v.Is(""))
		})
	}
	return true
}

// foreignSyntax finds what JavaScript's patterns may have and a provider's validator refuses: Unicode classes and named groups.
var foreignSyntax = regexp.MustCompile(`\\[pP]\{|\\u\{|\(\?<[^=!]`)

var backReference = regexp.MustCompile(`\\[1-9k]`)

func (f *schemaFitter) takesPattern(pattern []byte) bool {
	if f.keywords == nil {
		return !foreignSyntax.Match(pattern)
	}
	return len(pattern) <= maxPattern && !unsupported.Match(pattern) && !backReference.Match(pattern)
}

// appendValue appends the value of one of a draft's keywords.
func (f *schemaFitter) appendValue(dst []byte, d *draft, k schemaMember) []byte {
	kind := annotation
	if known := keywords[k.name]; known != nil {
		kind = known.kind
	}
	switch {
	case k.name == "type" && len(d.types) == 1:
		return span.AppendText(dst, "", span.Text(d.types[0]))
	case k.name == "type":
		return appendStrings(dst, d.types)
	case k.name == "required":
		return appendStrings(dst, d.required)
	case k.name == "description":
		return appendDescription(dst, k.value.Text(), d.notes)
	case k.name == "properties":
		return f.appendNamed(dst, d.properties)
	case k.name == "items":
		return f.appendItems(dst, k.value)
	case k.name == "enum" && k.value.Kind() == span.String: // It was a const.
		return appendStrings(dst, []string{k.value.String()})
	case k.name == "nullable" && !k.value.Set():
		return append(dst, "true"...)
	case k.name == "additionalProperties" && k.value.Kind() != span.Object:
		return span.AppendBool(dst, "", k.value.True())
	case kind == namedSchemas:
		var named []schemaMember
		for key, schema := range k.value.Members() {
			named = append(named, schemaMember{key.String(), schema})
		}
		return f.appendNamed(dst, named)
	case kind == alternatives, kind == itemSchemas:
		return f.appendList(dst, k.value)
	case kind == subschema, kind == extraSchema:
		return f.appendSchema(dst, k.value, false)
	case !k.value.Set():
		return append(dst, "null"...)
	}
	return append(dst, k.value.Raw()...)
}

// appendItem appends a string to a list, or a member's name to an object.
func appendItem(dst []byte, s string) []byte {
	dst = append(span.AppendComma(dst), '"')
	return append(span.AppendEscaped(dst, []byte(s)), '"')
}

func appendStrings(dst []byte, list []string) []byte {
	dst = append(dst, '[')
	for _, s := range list {
		dst = appendItem(dst, s)
	}
	return append(dst, ']')
}

// appendDescription appends a description, followed by its notes in the form "(minimum: 1; maximum: 5)".
func appendDescription(dst []byte, own span.Text, notes []schemaMember) []byte {
	dst = append(append(dst, '"'), own...)
	separator := "("
	if len(own) > 0 {
		separator = " ("
	}
	for _, note := range notes {
		dst = append(dst, separator...)
		dst = span.AppendEscaped(dst, []byte(note.name+": "))
		dst = span.AppendEscaped(dst, note.value.Raw())
		separator = "; "
	}
	if len(notes) > 0 {
		dst = append(dst, ')')
	}
	return append(dst, '"')
}

func (f *schemaFitter) appendNamed(dst []byte, named []schemaMember) []byte {
	dst = append(dst, '{')
	for _, m := range named {
		dst = appendItem(dst, m.name)
		dst = f.appendSchema(append(dst, ':'), m.value, false)
	}
	return append(dst, '}')
}

func (f *schemaFitter) appendList(dst []byte, list span.Value) []byte {
	dst = append(dst, '[')
	for item := range list.Items() {
		dst = f.appendSchema(span.AppendComma(dst), item, false)
	}
	return append(dst, ']')
}

// appendItems appends the one schema of an array's items. Older drafts of JSON Schema give a tuple a list of them.
func (f *schemaFitter) appendItems(dst []byte, items span.Value) []byte {
	switch {
	case items.Kind() == span.Array && !items.Empty():
		f.changed = true
		dst = f.appendList(append(dst, `{"anyOf":`...), items)
		return append(dst, '}')
	case f.anyValue != "" && items.Empty() && typeNamed(items) == "":
		f.changed = f.changed || string(items.Raw()) != f.anyValue
		f.inexpressible = f.inexpressible || f.compiled
		return append(dst, f.anyValue...)
	}
	return f.appendSchema(dst, items, false)
}

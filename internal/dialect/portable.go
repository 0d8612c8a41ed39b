package dialect

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"launchpad/internal/dialect/span"
)

// SchemaRules say what a provider's API takes of a JSON schema. Under any rules, what
// is malformed is mended, and a keyword that is left out is named in the description.
type SchemaRules struct {
	// keywords and formats list all that it takes. A nil list allows any.
	keywords, formats []string
	// anyValue is the schema for the items of an array that does not describe them.
	anyValue string
	// compiled says that the schema becomes a grammar, in which each value needs a
	// type, each object must be closed, and no list can need more than one item.
	compiled bool
	// openAPI says that the schema is read as OpenAPI's: with one type, no references, and only strings in an enum.
	openAPI bool
	// plainNames says that the name of an argument must be short and plain.
	plainNames bool
}

// These are the providers' rules.
var (
	// wellFormed asks only for valid JSON Schema.
	wellFormed = &SchemaRules{}
	// OpenAISchemas also serve for the endpoints that copy OpenAI's.
	OpenAISchemas = &SchemaRules{anyValue: "{}"}
	// AnthropicSchemas are for a tool that is not strict.
	AnthropicSchemas = &SchemaRules{plainNames: true}
	// AnthropicGrammars are for an output format and a strict tool.
	AnthropicGrammars = &SchemaRules{
		keywords: strings.Fields(`$schema $ref $defs definitions type title description default enum const anyOf allOf
			properties required additionalProperties items minItems format pattern`),
		formats:  strings.Fields("date-time time date duration email hostname uri ipv4 ipv6 uuid"),
		anyValue: "{}", compiled: true,
	}
	GeminiSchemas = &SchemaRules{
		keywords: strings.Fields(`type nullable title description default enum anyOf properties required minProperties maxProperties
			items minItems maxItems minimum maximum minLength maxLength format pattern`),
		formats:  strings.Fields("date-time int32 int64 float double"),
		anyValue: `{"type":"string"}`, openAPI: true,
	}
)

// Limits on the work of fitting schemas. What is past one is sent as it is.
const (
	maxFittedSchema = 256 << 10
	// MaxFittedSchemas is for a request's tools together. No model has room for many more.
	MaxFittedSchemas = 512 << 10
	maxFollowedRefs  = 256
	// A schema may grow by baseInlined bytes and by its own size, as references are written out in place.
	baseInlined = 16 << 10
)

// FittedSchema is a schema as a provider is sent it.
type FittedSchema struct {
	Raw []byte
	// Changed is false if Raw is the client's own schema.
	Changed bool
	// Inexpressible says that no grammar can allow all that the client's schema does.
	Inexpressible bool
}

// noArguments is the schema of a tool that has none.
var noArguments = []byte(`{"type":"object","properties":{}}`)

// FitArguments fits a tool's schema, which must be one object at its top. raw may be nil.
func (rules *SchemaRules) FitArguments(raw []byte) FittedSchema {
	if len(raw) <= len("{}") && rules.compiled {
		raw = noArguments
	}
	if len(raw) <= len("{}") {
		return FittedSchema{Raw: noArguments}
	}
	return rules.fit(raw, true)
}

// FitOutput fits the schema of an answer.
func (rules *SchemaRules) FitOutput(raw []byte) FittedSchema { return rules.fit(raw, false) }

// fitters lets a request's many schemas share the memory in which they are fitted.
var fitters = sync.Pool{New: func() any { return new(schemaFitter) }}

func (rules *SchemaRules) fit(raw []byte, arguments bool) FittedSchema {
	if len(raw) == 0 || len(raw) > maxFittedSchema {
		return FittedSchema{Raw: raw}
	}
	doc := span.Borrow()
	defer doc.Return()
	root, err := doc.Parse(raw)
	if err != nil {
		return FittedSchema{Raw: raw}
	}
	f := fitters.Get().(*schemaFitter)
	defer fitters.Put(f)
	clear(f.targets)
	*f = schemaFitter{SchemaRules: rules, root: root, inlineRoom: baseInlined + len(raw), targets: f.targets, drafts: f.drafts, written: f.written}
	f.written = f.appendSchema(f.written[:0], root, arguments)
	fitted := raw
	if f.changed {
		fitted = bytes.Clone(f.written)
	}
	inexpressible := f.inexpressible || rules.compiled && isRecursive(root)
	return FittedSchema{Raw: fitted, Changed: f.changed, Inexpressible: inexpressible}
}

func isRecursive(root span.Value) bool {
	e := newExpansion(root, len(root.Raw()))
	e.schema(root, 0, 0)
	return e.recursive || e.broken
}

// FitSchemas gives a copy from ForProvider the schemas that the rules allow, and reports whether any
// changed. OpenAI refuses a strict schema that leaves anything open, so such a one is no longer strict.
func (r *Request) FitSchemas(rules *SchemaRules) (changed bool) {
	fit := func(schema *Schema, strict *[]byte, fitted FittedSchema) {
		loosened := string(*strict) == "true" && !canBeStrict(fitted.Raw)
		if loosened {
			*strict = []byte("false")
		}
		r.SentBytes += max(0, len(fitted.Raw)-len(schema.Raw))
		*schema = Schema{Raw: fitted.Raw}
		changed = changed || fitted.Changed || loosened
	}
	total := 0
	for i, original := range r.Tools {
		total += len(original.Schema.Raw)
		if total > MaxFittedSchemas {
			break
		}
		t := *original
		fit(&t.Schema, &t.Strict, rules.FitArguments(t.Schema.Raw))
		r.Tools[i] = &t
	}
	if r.Format.Schema.Raw != nil {
		fit(&r.Format.Schema, &r.Format.Strict, rules.FitOutput(r.Format.Schema.Raw))
	}
	return changed
}

// RelaxSchemas finds, in a copy from FitSchemas, what an engine could not compile, for a provider that turns out to be one.
func (r *Request) RelaxSchemas() {
	doc := span.Borrow()
	defer doc.Return()
	relax := func(schema Schema) Schema {
		root, _ := doc.Parse(schema.Raw) // A missing schema stays so.
		return ReadSchema(root)
	}
	r.Format.Schema = relax(r.Format.Schema)
	total := 0
	for i, original := range r.Tools {
		total += len(original.Schema.Raw)
		if total > MaxFittedSchemas {
			return
		}
		t := *original
		t.Schema = relax(t.Schema)
		r.Tools[i] = &t
	}
}

// notInStrictMode lists the keywords that OpenAI refuses in a strict schema.
var notInStrictMode = strings.Fields(`oneOf allOf not if then else dependentRequired dependentSchemas uniqueItems contains
	minContains maxContains minProperties maxProperties propertyNames unevaluatedProperties unevaluatedItems prefixItems`)

func canBeStrict(raw []byte) bool {
	doc := span.Borrow()
	defer doc.Return()
	root, _ := doc.Parse(raw) // What does not parse is not strict.
	return root.Get("type").Is("object") && isStrict(root)
}

func isStrict(schema span.Value) bool {
	if !hasAny(schema, "type", "$ref", "anyOf", "enum", "const") || hasAny(schema, notInStrictMode...) {
		return false
	}
	closed := bytes.Equal(schema.Get("additionalProperties").Raw(), []byte("false"))
	allRequired := schema.Get("required").Len() == schema.Get("properties").Len()
	if allowsType(schema.Get("type"), "object") && (!closed || !allRequired) {
		return false
	}
	children := slices.Collect(schema.Get("anyOf").Items())
	for _, name := range [...]string{"properties", "$defs", "definitions"} {
		for _, child := range schema.Get(name).Members() {
			children = append(children, child)
		}
	}
	if items := schema.Get("items"); items.Set() {
		children = append(children, items)
	}
	return !slices.ContainsFunc(children, func(child span.Value) bool { return !isStrict(child) })
}

func hasAny(schema span.Value, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return schema.Get(name).Set() })
}

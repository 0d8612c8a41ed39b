package dialect

// keywordKind says what a schema keyword holds, and so how it is checked.
type keywordKind uint8

const (
	annotation   keywordKind = iota // any value, which no compiler acts on
	literal                         // const and enum
	typeName                        // type
	nameList                        // required
	lengthBound                     // a count of characters or items
	numberBound                     // a least or greatest number
	textPattern                     // pattern
	textFormat                      // format
	reference                       // $ref
	anchor                          // changes what references mean, so no compiler is sent it
	subschema                       // one schema; this and the later kinds hold schemas
	extraSchema                     // one schema, or true or false
	itemSchemas                     // one schema, or a list of schemas
	alternatives                    // a list of schemas that apply to the same value
	namedSchemas                    // an object of schemas
)

// A keyword is a member of a schema whose meaning we know.
type keyword struct {
	name string
	kind keywordKind
	// fails are the compilers that take no use of it at all.
	fails compilers
	// bit tells it from all other keywords.
	bit uint64
}

// keywords is the allow-list of schema keywords, by name. An engine is sent no
// other, unless its value is a plain string, number or boolean.
var keywords = indexKeywords([]keyword{
	{name: "title"},
	{name: "description"},
	{name: "default"},
	{name: "examples"},
	{name: "example"},
	{name: "enumNames"},
	{name: "enumDescriptions"},
	{name: "discriminator"},
	{name: "dependencies"},
	{name: "dependentRequired"},
	{name: "multipleOf", fails: xgrammar},
	{name: "uniqueItems", fails: xgrammar},
	{name: "minContains", fails: xgrammar},
	{name: "maxContains", fails: xgrammar},
	{name: "minProperties", fails: xgrammar},
	{name: "maxProperties", fails: xgrammar},
	{name: "const", kind: literal},
	{name: "enum", kind: literal},
	{name: "type", kind: typeName},
	{name: "required", kind: nameList},
	{name: "minLength", kind: lengthBound},
	{name: "maxLength", kind: lengthBound},
	{name: "minItems", kind: lengthBound},
	{name: "maxItems", kind: lengthBound},
	{name: "minimum", kind: numberBound},
	{name: "maximum", kind: numberBound},
	{name: "exclusiveMinimum", kind: numberBound},
	{name: "exclusiveMaximum", kind: numberBound},
	{name: "pattern", kind: textPattern},
	{name: "format", kind: textFormat},
	{name: "$ref", kind: reference},
	{name: "$dynamicRef", kind: anchor, fails: both},
	{name: "$recursiveRef", kind: anchor, fails: both},
	{name: "not", kind: subschema},
	{name: "if", kind: subschema},
	{name: "then", kind: subschema},
	{name: "else", kind: subschema},
	{name: "contentSchema", kind: subschema},
	{name: "contains", kind: subschema, fails: xgrammar},
	{name: "propertyNames", kind: subschema, fails: xgrammar},
	{name: "additionalProperties", kind: extraSchema},
	{name: "additionalItems", kind: extraSchema},
	{name: "unevaluatedProperties", kind: extraSchema},
	{name: "unevaluatedItems", kind: extraSchema},
	{name: "items", kind: itemSchemas},
	{name: "prefixItems", kind: itemSchemas},
	{name: "anyOf", kind: alternatives},
	{name: "oneOf", kind: alternatives},
	{name: "allOf", kind: alternatives},
	{name: "properties", kind: namedSchemas},
	{name: "patternProperties", kind: namedSchemas, fails: xgrammar},
	{name: "dependentSchemas", kind: namedSchemas},
	{name: "$defs", kind: namedSchemas},
	{name: "definitions", kind: namedSchemas},
})

func indexKeywords(list []keyword) map[string]*keyword {
	index := make(map[string]*keyword, len(list))
	for i := range list {
		list[i].bit = 1 << i
		index[list[i].name] = &list[i]
	}
	return index
}

var (
	schemaTypes     = []string{"string", "object", "array", "integer", "number", "boolean", "null"}
	xgrammarFormats = []string{
		"date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid",
		"uri", "uri-reference", "uri-template", "json-pointer", "relative-json-pointer",
	}
)

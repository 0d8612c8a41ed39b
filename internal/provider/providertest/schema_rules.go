package providertest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/internal/provider"
)

var (
	shortName    = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	propertyName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	schemaTypes  = strings.Fields("string object array integer number boolean null")
)

// eachSchema visits a schema and those within it.
func eachSchema(schema gjson.Result, visit func(keywords map[string]gjson.Result)) {
	keywords := schema.Map()
	need(schema.IsObject() || schema.IsBool(), "Invalid schema: %s is not of type 'object', 'boolean'", schema.Raw)
	visit(keywords)
	for _, name := range strings.Fields("properties $defs definitions anyOf oneOf allOf") {
		keywords[name].ForEach(func(_, inner gjson.Result) bool {
			eachSchema(inner, visit)
			return true
		})
	}
	if items, has := keywords["items"]; has {
		eachSchema(items, visit)
	}
}

func checkWellFormed(keywords map[string]gjson.Result) {
	for _, name := range keywords["type"].Array() {
		need(slices.Contains(schemaTypes, name.Str), "Invalid schema: %s is not a type", name.Raw)
	}
	need(!keywords["required"].Exists() || keywords["required"].IsArray(), "Invalid schema: required is not of type 'array'")
	need(!keywords["exclusiveMinimum"].IsBool(), "Invalid schema: exclusiveMinimum is not of type 'number'")
}

// checkTool applies a provider's rules to one tool.
func (x *exchange) checkTool(name string, schema gjson.Result, strict bool) {
	need(shortName.MatchString(name) || x.kind == provider.Anthropic && legalID.MatchString(name) && len(name) <= 128, "Invalid tool name %q", name)
	need(schema.Get("type").Str == "object", "a tool's schema must have type 'object'")
	for _, union := range strings.Fields("anyOf oneOf allOf") {
		need(!schema.Get(union).Exists(), "a tool's schema cannot have %s at the top level", union)
	}
	for property := range schema.Get("properties").Map() {
		need(x.kind != provider.Anthropic || propertyName.MatchString(property), "Property keys should match pattern '%s'", propertyName)
	}
	x.checkSchema(schema, strict)
}

func (x *exchange) checkSchema(schema gjson.Result, strict bool) {
	eachSchema(schema, func(keywords map[string]gjson.Result) {
		checkWellFormed(keywords)
		kind := keywords["type"].Str
		need(x.kind == provider.Anthropic || kind != "array" || keywords["items"].Exists(), "array schema missing items")
		need(!strict || kind != "object" || keywords["additionalProperties"].Raw == "false", "'additionalProperties' must be false")
		var refused string
		switch {
		case x.kind == provider.Gemini:
			need(!keywords["type"].IsArray(), "Proto field is not repeating, cannot start list")
			refused = "$ref $defs $schema const oneOf allOf additionalProperties exclusiveMinimum propertyNames"
		case strict && x.kind == provider.Anthropic:
			need(keywords["minItems"].Int() <= 1, "minItems other than 0 or 1 is not supported")
			refused = "minimum maximum exclusiveMinimum multipleOf minLength maxLength maxItems uniqueItems oneOf not"
		case strict:
			need(len(keywords["required"].Array()) == len(keywords["properties"].Map()), "'required' must include every key in properties")
		}
		for name := range strings.FieldsSeq(refused) {
			need(!keywords[name].Exists(), "the keyword %s is not supported", name)
		}
	})
}

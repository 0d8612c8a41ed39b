package messages

import (
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// maxStrictTools is the most tools that Anthropic compiles a grammar for.
const maxStrictTools = 20

// toolFitter fits the schemas of one request's tools, in their order.
type toolFitter struct{ strictTools, schemaBytes int }

// fit returns a tool's schema, and whether the tool stays strict. One that Anthropic cannot compile does not.
func (f *toolFitter) fit(raw []byte, wantsStrict bool) (schema dialect.FittedSchema, strict bool) {
	f.schemaBytes += len(raw)
	if raw != nil && f.schemaBytes > dialect.MaxFittedSchemas {
		return dialect.FittedSchema{Raw: raw}, wantsStrict
	}
	schema = dialect.AnthropicSchemas.FitArguments(raw)
	if !wantsStrict {
		return schema, false
	}
	grammar := dialect.AnthropicGrammars.FitArguments(raw)
	if grammar.Inexpressible || f.strictTools == maxStrictTools {
		schema.Changed = true
		return schema, false
	}
	f.strictTools++
	return grammar, true
}

// relaxesSchemas reports whether Anthropic is sent any schema in another form than the client's.
func relaxesSchemas(req *dialect.Request) bool {
	var tools toolFitter
	output := dialect.AnthropicGrammars.FitOutput(req.Format.Schema.Raw)
	return output.Changed || output.Inexpressible || slices.ContainsFunc(req.Tools, func(t *dialect.Tool) bool {
		schema, _ := tools.fit(t.Schema.Raw, string(t.Strict) == "true")
		return schema.Changed
	})
}

// appendNativeTools appends a Messages request's tools as they were written, but for their schemas.
func appendNativeTools(dst []byte, list span.Value) []byte {
	var tools toolFitter
	dst = append(dst, '[')
	for tool := range list.Items() {
		written := tool.Get("input_schema")
		schema, strict := tools.fit(written.Raw(), written.Set() && tool.Get("strict").True())
		isAnthropics := tool.Get("type").Set() && !tool.Get("type").Is("custom")
		if isAnthropics || !schema.Changed && len(written.Raw()) > len("{}") {
			dst = appendAsWritten(dst, tool)
			continue
		}
		dst = span.AppendRaw(span.AppendComma(dst), `{"input_schema":`, schema.Raw)
		for key, v := range tool.Members() {
			if v.Set() && !key.Is("input_schema") && (strict || !key.Is("strict")) {
				dst = span.AppendRaw(dst, ",", key.Raw())
				dst = span.AppendRaw(dst, ":", v.Raw())
			}
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

// appendWithSchema appends a member of a Messages request that may hold the answer's schema.
func appendWithSchema(dst []byte, member, schema span.Value) []byte {
	if !schema.Set() {
		return append(dst, member.Raw()...)
	}
	before, after := around(member, schema)
	dst = append(dst, before...)
	dst = append(dst, dialect.AnthropicGrammars.FitOutput(schema.Raw()).Raw...)
	return append(dst, after...)
}

// outputFormat returns the schema that Anthropic is to enforce, or else the instruction that takes its place.
func outputFormat(format dialect.Format) (schema []byte, instruction span.Text) {
	fitted := dialect.AnthropicGrammars.FitOutput(format.Schema.Raw)
	switch {
	case !format.JSON:
		return nil, nil
	case format.Schema.Raw == nil:
		return nil, span.Text("Answer with one JSON object and nothing else.")
	case fitted.Inexpressible:
		return nil, span.AppendEscaped(span.Text("Answer with JSON that follows this schema, and nothing else: "), format.Schema.Raw)
	}
	return fitted.Raw, nil
}

package dialect

import "launchpad/internal/dialect/span"

// OpenAIFields reads what Chat and Responses requests spell alike, and their effort.
func (r *Reading) OpenAIFields(root, effort span.Value) {
	r.EndUser = r.Name(root.Get("safety_identifier").Or(root.Get("user")))
	r.Conversation = r.Name(root.Get("prompt_cache_key"))
	r.Parallel = r.Want(root.Get("parallel_tool_calls"), span.Bool).Raw()
	r.Class = ClassOf(root.Get("service_tier"))
	r.Effort = r.Name(effort)
	if r.Effort == "none" {
		r.Thinking = "off"
	}
}

// OutputFormat reads an optional format, whose name and schema are members of spec.
func (r *Reading) OutputFormat(format, spec span.Value) {
	if !format.Set() {
		return
	}
	kind := r.Need(format, "type", span.String)
	switch string(kind.Keyword()) {
	case "text":
	case "json_object":
		r.Format = Format{JSON: true, Schema: ReadSchema(format.Get("schema"))}
	case "json_schema":
		r.Format = Format{
			JSON:        true,
			Name:        r.Text(spec, "name"),
			Description: r.Text(spec, "description"),
			Schema:      ReadSchema(r.Need(spec, "schema", span.Object)),
			Strict:      r.Want(spec.Get("strict"), span.Bool).Raw(),
		}
	default:
		r.Untranslatable(kind, "the format %q is not supported", kind)
	}
}

package dialect

import (
	"slices"

	"launchpad/internal/dialect/span"
)

// Function returns a tool defined by v's name, description and strict, and a schema.
func (r *Reading) Function(v, schema span.Value) *Tool {
	name := r.Need(v, "name", span.String)
	if r.Name(name) == "" {
		r.Fail(name, "must not be empty")
	}
	return &Tool{
		Name:        name.Text(),
		Description: r.Text(v, "description"),
		Schema:      ReadSchema(r.Want(schema, span.Object)),
		Strict:      r.Want(v.Get("strict"), span.Bool).Raw(),
	}
}

// AddTool adds t and returns it. If its name is taken, it returns the earlier tool.
func (r *Reading) AddTool(t *Tool) *Tool {
	name := t.Name.String()
	if earlier := r.tools[name]; earlier != nil {
		return earlier
	}
	if r.tools == nil {
		r.tools = make(map[string]*Tool, 32)
	}
	r.tools[name], r.Tools = t, append(r.Tools, t)
	r.LoadsTools = r.LoadsTools || t.Deferred
	return t
}

// Tool returns the tool of that name, or nil.
func (r *Reading) Tool(name string) *Tool { return r.tools[name] }

// DropTool notes a tool that only a provider could run.
func (r *Reading) DropTool(name string) {
	r.dropped = append(r.dropped, name)
	r.Notice("tool %s dropped: only its provider can run it", name)
}

// LoadAll shows every tool from the start, for a request whose means of loading them was dropped.
func (r *Reading) LoadAll() {
	r.LoadsTools = false
	for _, t := range r.Tools {
		t.Deferred = false
	}
}

func (r *Reading) checkToolChoice(choice span.Value) {
	name := r.ForcedTool.String()
	switch forced := r.tools[name]; {
	case forced != nil:
		forced.Deferred = false
	case r.ForcedTool != nil && slices.Contains(r.dropped, name):
		r.Untranslatable(choice, "the tool %s is not supported: only its provider can run it", name)
	case r.ForcedTool != nil:
		r.Untranslatable(choice, "there is no tool named %q", name)
	case r.ToolChoice == "required" && len(r.Tools) == 0 && len(r.dropped) > 0:
		r.Untranslatable(choice, "the tool %s is not supported: only its provider can run it", r.dropped[0])
	case r.ToolChoice == "required" && len(r.Tools) == 0:
		r.Untranslatable(choice, "requires a call, but there are no tools")
	}
}

// Mode reads the tool choices that the OpenAI dialects give as a word.
func (r *Reading) Mode(v span.Value) {
	if r.ToolChoice = v.String(); !v.Is("auto") && !v.Is("none") && !v.Is("required") {
		r.Fail(v, "the tool choice must be auto, none or required")
	}
}

// Allow keeps only the named tools.
func (r *Reading) Allow(names map[string]bool) {
	r.Tools = slices.DeleteFunc(r.Tools, func(t *Tool) bool { return !names[t.Name.String()] })
}

// OpenAIFields reads what Chat and Responses requests spell alike, and their effort.
func (r *Reading) OpenAIFields(root, effort span.Value) {
	r.EndUser = r.Name(root.Get("safety_identifier").Or(root.Get("user")))
	r.Conversation = r.Name(root.Get("prompt_cache_key"))
	r.Parallel = r.Want(root.Get("parallel_tool_calls"), span.Bool).Raw()
	r.Class = ClassOf(root.Get("service_tier"))
	if r.Effort = r.Name(effort); r.Effort == "none" {
		r.Thinking = "off"
	}
}

// OutputFormat reads an optional format, whose name and schema are members of spec.
func (r *Reading) OutputFormat(format, spec span.Value) {
	if !format.Set() {
		return
	}
	switch kind := r.Need(format, "type", span.String); kind.String() {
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

func (t *Tool) size() int {
	const frame = len(`{"type":"function","function":{"name":"","description":"","parameters":}},`)
	return frame + len(t.Name) + len(t.Description) + len(t.Schema.Raw)
}

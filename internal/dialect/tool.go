package dialect

import (
	"slices"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

// Function returns a tool defined by v's name, description and strict, and a schema.
func (r *Reading) Function(v, schema span.Value) *Tool {
	name := r.Need(v, "name", span.String)
	if r.Name(name) == "" {
		r.Fail(name, "must not be empty")
		return &Tool{}
	}
	t := NewTool(name.Text(), r.Text(v, "description"), r.Want(schema, span.Object))
	t.Strict = r.Want(v.Get("strict"), span.Bool).Raw()
	return t
}

// NewTool returns a tool for AddTool. Its schema is optional.
func NewTool(name, description span.Text, schema span.Value) *Tool {
	t := &Tool{Name: name, Description: description}
	if schema.Kind() == span.Object {
		t.Schema.Raw = schema.Raw()
		t.unreadSchema = schema
	}
	return t
}

// readSchemas finds what to relax in the schemas that an engine compiles: those
// of the tools that are not deferred. It stops once they are too large for
// CheckSchemas to pass, which bounds the work. A provider is sent them as they are.
func (r *Reading) readSchemas() {
	cost := r.Format.Schema.cost
	for _, t := range r.Tools {
		if t.unreadSchema.Set() && !t.Deferred && cost <= maxRequestCost {
			t.Schema = r.readArguments(t.unreadSchema)
			cost += t.Schema.cost
		}
		t.unreadSchema = span.Value{}
	}
}

// readArguments is ReadSchema for a tool. If a list of required properties stands among them, it is first put where it belongs.
func (r *Reading) readArguments(v span.Value) Schema {
	schema := ReadSchema(v)
	if !schema.misplacesRequired {
		return schema
	}
	mended, _ := r.scratch.Parse(wellFormed.FitOutput(schema.Raw).Raw) // What we write is JSON.
	r.Repairs.Add(repair.Schema)
	return ReadSchema(mended)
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
	r.tools[name] = t
	r.Tools = append(r.Tools, t)
	r.LoadsTools = r.LoadsTools || t.Deferred
	return t
}

// Tool returns the tool of that name, or nil.
func (r *Reading) Tool(name string) *Tool { return r.tools[name] }

// DropTool notes a tool that only a provider could run.
func (r *Reading) DropTool(name span.Value) {
	r.droppedTools = append(r.droppedTools, string(name.Keyword()))
	r.Notice("tool %s dropped: only its provider can run it", name)
}

// LoadAll shows every tool from the start, for a request whose means of loading them was dropped.
func (r *Reading) LoadAll() {
	r.LoadsTools = false
	for _, t := range r.Tools {
		t.Deferred = false
	}
}

// Mode reads the tool choices that the OpenAI dialects give as a word.
func (r *Reading) Mode(v span.Value) {
	r.ToolChoice = string(v.Keyword())
	if !slices.Contains([]string{"auto", "none", "required"}, r.ToolChoice) {
		r.Fail(v, "the tool choice must be auto, none or required")
	}
}

// Force reads the name of the one tool that must be called.
func (r *Reading) Force(name span.Value) {
	r.Name(name)
	if r.err == nil {
		r.ForcedTool = name.Text()
	}
}

// Allow keeps only the named tools.
func (r *Reading) Allow(names map[string]bool) {
	r.Tools = slices.DeleteFunc(r.Tools, func(t *Tool) bool { return !names[string(t.Name.Decoded())] })
}

// checkToolChoice refuses a choice that no tool can meet, and loads a tool that is forced.
func (r *Reading) checkToolChoice(choice span.Value) {
	const providersOwn = "the tool %s is not supported: only its provider can run it"
	name := r.ForcedTool.String()
	forced := r.tools[name]
	nothingToCall := r.ToolChoice == "required" && len(r.Tools) == 0
	switch {
	case r.choosesWebSearch():
		r.WebSearch.Forced = true
		r.ForcedTool = nil
		r.ToolChoice = ""
	case forced != nil:
		forced.Deferred = false
	case r.ForcedTool != nil && slices.Contains(r.droppedTools, name):
		r.Untranslatable(choice, providersOwn, name)
	case r.ForcedTool != nil:
		r.Untranslatable(choice, "there is no tool named %q", name)
	case nothingToCall && len(r.droppedTools) > 0:
		r.Untranslatable(choice, providersOwn, r.droppedTools[0])
	case nothingToCall:
		r.Untranslatable(choice, "requires a call, but there are no tools")
	}
}

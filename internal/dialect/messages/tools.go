package messages

import (
	"slices"
	"strconv"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

func (r reading) tools(list span.Value) {
	serverSearch := false
	for v := range r.Want(list, span.Array).Items() {
		if t := r.tool(v); t != nil {
			r.AddTool(t)
		} else if strings.HasPrefix(v.Get("type").String(), "tool_search_tool") {
			serverSearch = true
		}
	}
	r.LoadsTools = r.LoadsTools || r.Tool("ToolSearch") != nil // Claude Code's
	if serverSearch || !slices.ContainsFunc(r.Tools, func(t *dialect.Tool) bool { return !t.Deferred }) {
		r.LoadAll()
	}
}

// tool returns nil for a tool that has no schema because Anthropic defines it.
func (r reading) tool(v span.Value) *dialect.Tool {
	kind, schema := r.Want(v.Get("type"), span.String), v.Get("input_schema")
	if kind.Set() && !kind.Is("custom") && !schema.Set() {
		r.DropTool(v.Get("name").Or(kind).String())
		return nil
	}
	t := r.Function(v, schema)
	t.Deferred = r.Want(v.Get("defer_loading"), span.Bool).True()
	for example := range v.Get("input_examples").Items() {
		t.Description = span.AppendEscaped(append(t.Description, `\n\nExample input: `...), example.Raw())
	}
	return t
}

func (r reading) toolChoice(v span.Value) {
	if !v.Set() {
		return
	}
	switch kind := r.Need(v, "type", span.String); kind.String() {
	case "auto", "none":
		r.ToolChoice = kind.String()
	case "any":
		r.ToolChoice = "required"
	case "tool":
		r.ForcedTool = r.Need(v, "name", span.String).Text()
	default:
		r.Untranslatable(kind, "must be auto, any, tool or none")
	}
	if serial := r.Want(v.Get("disable_parallel_tool_use"), span.Bool); serial.Set() {
		r.Parallel = strconv.AppendBool(nil, !serial.True())
	}
}

// loaded shows a tool where the conversation loads it, which leaves the prompt's start alone.
func (r reading) loaded(name span.Value) dialect.Part {
	t := r.Tool(name.String())
	if t != nil && t.Deferred && !r.shown[t] {
		r.shown[t] = true
		return dialect.Part{Kind: dialect.ToolPart, Tool: t}
	}
	return toolNote(name, t != nil)
}

func (r reading) toolAddition(v span.Value) dialect.Part {
	definition := v.Get("definition")
	if !definition.Set() {
		return r.loaded(v.Get("name"))
	}
	t := r.tool(definition)
	if t == nil {
		return toolNote(definition.Get("name"), false)
	}
	t.Deferred = true
	r.AddTool(t)
	return dialect.Part{Kind: dialect.ToolPart, Tool: t}
}

func toolNote(name span.Value, available bool) dialect.Part {
	state := " is not available."
	if available {
		state = " is available."
	}
	return dialect.Part{Text: span.Escape("The tool " + name.String() + state)}
}

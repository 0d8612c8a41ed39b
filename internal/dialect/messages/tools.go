package messages

import (
	"bytes"
	"slices"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// claudeCodeSearch is the tool with which Claude Code loads its deferred tools.
const claudeCodeSearch = "ToolSearch"

func (r reading) tools(list span.Value) {
	// Anthropic's own search for tools is dropped, and leaves no way to load them.
	serverSearch := false
	for v := range r.List(list) {
		if isWebSearch(v) {
			r.UseWebSearch(v.Get("max_uses"), v.Get("allowed_domains"), v.Get("blocked_domains"))
		} else if t := r.tool(v); t != nil {
			r.AddTool(t)
		} else if bytes.HasPrefix(v.Get("type").Keyword(), []byte("tool_search_tool")) {
			serverSearch = true
		}
	}
	r.LoadsTools = r.LoadsTools || r.Tool(claudeCodeSearch) != nil
	anyShown := slices.ContainsFunc(r.Tools, func(t *dialect.Tool) bool { return !t.Deferred })
	if serverSearch || !anyShown {
		r.LoadAll()
	}
}

// tool returns nil for a tool that Anthropic defines and whose schema we do not know.
func (r reading) tool(v span.Value) *dialect.Tool {
	kind := r.Want(v.Get("type"), span.String)
	schema := v.Get("input_schema")
	var t *dialect.Tool
	if kind.Set() && !kind.Is("custom") && !schema.Set() {
		t = r.builtin(v, kind)
	} else {
		t = r.Function(v, schema)
	}
	if t == nil {
		r.DropTool(v.Get("name").Or(kind))
		return nil
	}
	t.Deferred = r.Want(v.Get("defer_loading"), span.Bool).True()
	t.Description = r.withExamples(t.Description, v.Get("input_examples"))
	return t
}

// withExamples returns a tool's description with its examples of input after it.
func (r reading) withExamples(description span.Text, examples span.Value) span.Text {
	const label = `\n\nExample input: `
	length := 0
	for example := range r.Items(examples) {
		length += len(label) + span.EscapedLen(example.Raw())
	}
	if length == 0 || !r.Expand(examples, length) {
		return description
	}
	description = slices.Grow(description, length)
	for example := range examples.Items() {
		description = append(description, label...)
		description = span.AppendEscaped(description, example.Raw())
	}
	return description
}

func (r reading) toolChoice(v span.Value) {
	if !v.Set() {
		return
	}
	kind := r.Need(v, "type", span.String)
	switch string(kind.Keyword()) {
	case "auto", "none":
		r.ToolChoice = kind.String()
	case "any":
		r.ToolChoice = "required"
	case "tool":
		r.Force(r.Need(v, "name", span.String))
	default:
		r.Untranslatable(kind, "must be auto, any, tool or none")
	}
	if serial := r.Want(v.Get("disable_parallel_tool_use"), span.Bool); serial.Set() {
		r.Parallel = strconv.AppendBool(nil, !serial.True())
	}
}

// loadTool shows a tool where the conversation first loads it, which leaves the prompt's start alone.
func (r reading) loadTool(name span.Value) dialect.Part {
	t := r.Tool(r.Name(name))
	if t != nil && t.Deferred && !r.loaded[t] {
		r.loaded[t] = true
		return dialect.Part{Kind: dialect.ToolPart, Tool: t}
	}
	return dialect.ToolNote(name.Text(), t != nil)
}

// toolAddition reads a tool that is added in mid-conversation, by its definition or by its name.
func (r reading) toolAddition(v span.Value) dialect.Part {
	definition := v.Get("definition")
	if !definition.Set() {
		return r.loadTool(v.Get("name"))
	}
	r.AddPieces(definition, 1)
	t := r.tool(definition)
	if t == nil {
		return dialect.ToolNote(definition.Get("name").Text(), false)
	}
	t.Deferred = true
	r.AddTool(t)
	return dialect.Part{Kind: dialect.ToolPart, Tool: t}
}

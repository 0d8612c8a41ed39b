package responses

import (
	"bytes"
	"slices"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

const (
	searchTool = "tool_search"
	// defaultNamespace holds the tools that prompts call by their bare names.
	defaultNamespace = "functions"
	// customInput is the one argument of the function that stands for a custom tool.
	customInput = "input"
	customUsage = `\n\nPass the tool's plain-text input as the string argument \"` + customInput + `\".`
	// longestName is the longest function name that OpenAI takes.
	longestName = 64
)

var customSchema = dialect.Schema{Raw: []byte(`{"type":"object","properties":{"` + customInput + `":{"type":"string",` +
	`"description":"The tool's whole input, as plain text."}},"required":["` + customInput + `"]}`)}

// appendTools flattens a list of tools into functions. late says that the list
// comes in mid-conversation, and the parts that load its tools are then appended to loaded.
func (r *reading) appendTools(loaded []dialect.Part, list span.Value, namespace string, late bool) []dialect.Part {
	for v := range r.List(list) {
		kind := r.Need(v, "type", span.String)
		if kind.Is("namespace") && namespace == "" {
			loaded = r.appendNamespace(loaded, v, late)
			continue
		}
		if bytes.HasPrefix(kind.Keyword(), []byte(dialect.WebSearchName)) {
			filters := v.Get("filters")
			r.UseWebSearch(span.Value{}, filters.Get("allowed_domains"), filters.Get("blocked_domains"))
			continue
		}
		t := r.tool(v, kind)
		if t == nil {
			r.DropTool(kind)
			continue
		}
		r.AddPieces(v, len(namespace)/longestName) // A long namespace is copied into each name.
		t.Origin = dialect.Origin{Type: kind.String(), Namespace: namespace, Name: t.Name.String()}
		t.Name = r.flatName(namespace, t.Origin.Name)
		t.Deferred = late || v.Get("defer_loading").True()
		if r.AddTool(t).Deferred && late {
			loaded = append(loaded, dialect.Part{Kind: dialect.ToolPart, Tool: t})
		}
	}
	return loaded
}

// tool returns nil for a tool that only OpenAI can run.
func (r *reading) tool(v, kind span.Value) *dialect.Tool {
	switch {
	case kind.Is("function"):
		return r.Function(v, v.Get("parameters"))
	case kind.Is("custom"):
		return r.customTool(v)
	case kind.Is(searchTool) && v.Get("execution").Is("client"):
		r.LoadsTools = true
		return dialect.NewTool(span.Text(searchTool), r.Text(v, "description"), v.Get("parameters"))
	}
	return nil
}

// appendNamespace gives a namespace's description to its first tool, so that the model reads it once.
func (r *reading) appendNamespace(loaded []dialect.Part, v span.Value, late bool) []dialect.Part {
	name := r.Need(v, "name", span.String)
	namespace := r.Name(name)
	if namespace == "" {
		r.Fail(name, "must not be empty")
		return loaded
	}
	first := len(r.Tools)
	loaded = r.appendTools(loaded, v.Get("tools"), namespace, late)
	if about := r.Text(v, "description"); len(about) > 0 && len(r.Tools) > first {
		t := r.Tools[first]
		t.Description = slices.Concat(t.Description, []byte(`\n\nAbout the `), name.Text(), []byte(" tools: "), about)
	}
	return loaded
}

// customTool returns the function that stands for a tool whose input is plain text.
func (r *reading) customTool(v span.Value) *dialect.Tool {
	r.AddPieces(v, 1) // The schema and the usage are ours, and make it twice as costly.
	t := r.Function(v, span.Value{})
	t.Schema = customSchema
	description := []span.Text{t.Description, span.Text(customUsage)}
	if format := v.Get("format"); format.Get("type").Is("grammar") {
		description = append(description,
			span.Text(" It must follow this "), r.Text(format, "syntax"), span.Text(` grammar:\n`), r.Text(format, "definition"))
	}
	t.Description = slices.Concat(description...)
	return t
}

// foundTools reads the result of a search for tools.
func (r *reading) foundTools(tools span.Value) []dialect.Part {
	if loaded := r.appendTools(nil, tools, "", true); len(loaded) > 0 {
		return loaded
	}
	return []dialect.Part{{Text: span.Text("No further tools were found.")}}
}

// flatName is the function's name for a tool. A hash keeps it apart where the
// plain joining would be too long, illegal or another tool's.
func (r *reading) flatName(namespace, name string) span.Text {
	flat := name
	if namespace != "" && namespace != defaultNamespace {
		flat = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	other := r.Tool(flat)
	taken := other != nil && (other.Origin.Namespace != namespace || other.Origin.Name != name)
	if !taken && len(flat) <= longestName && !strings.ContainsFunc(flat, dialect.IllegalInName) {
		return span.Text(flat)
	}
	return dialect.HashedName(flat, namespace+"\x00"+name, longestName)
}

// calledName returns the function's name for the tool that a call or a choice names.
func (r *reading) calledName(v span.Value) span.Text {
	namespace := r.Name(v.Get("namespace"))
	name := r.Name(r.Need(v, "name", span.String))
	return r.flatName(namespace, name)
}

func (r *reading) toolChoice(v span.Value) {
	switch {
	case !v.Set():
	case v.Kind() == span.String:
		r.Mode(v)
	case v.Get("type").Is("allowed_tools"):
		names := map[string]bool{}
		for tool := range r.Items(v.Get("tools")) {
			names[string(r.chosenName(tool))] = true
		}
		r.Mode(r.Need(v, "mode", span.String))
		r.Allow(names)
		if !names[dialect.WebSearchName] && !names[dialect.WebSearchName+"_preview"] {
			r.WebSearch = nil
		}
	default:
		r.ForcedTool = r.chosenName(v)
	}
}

// chosenName returns the name of a tool in a choice. One of OpenAI's own tools goes by its type.
func (r *reading) chosenName(v span.Value) span.Text {
	kind := r.Need(v, "type", span.String)
	if kind.Is("function") || kind.Is("custom") {
		return r.calledName(v)
	}
	return span.Escape(r.Name(kind))
}

// origins maps the names that a model may call to their tools. Models often
// leave a namespace out, so a bare name counts too if only one tool has it.
func origins(tools []*dialect.Tool) map[string]dialect.Origin {
	byName := make(map[string]dialect.Origin, len(tools))
	uses := make(map[string]int, len(tools))
	for _, t := range tools {
		byName[string(t.Name)] = t.Origin
		uses[t.Origin.Name]++
	}
	for _, t := range tools {
		if _, taken := byName[t.Origin.Name]; !taken && uses[t.Origin.Name] == 1 {
			byName[t.Origin.Name] = t.Origin
		}
	}
	return byName
}

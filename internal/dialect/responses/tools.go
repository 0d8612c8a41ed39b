package responses

import (
	"fmt"
	"hash/crc32"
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
	customInput  = "input"
	customSchema = `{"type":"object","properties":{"` + customInput + `":{"type":"string",` +
		`"description":"The tool's whole input, as plain text."}},"required":["` + customInput + `"]}`
)

// tools flattens a list into functions. With late, it returns the parts that load them.
func (r *reading) tools(list span.Value, namespace string, late bool) (loaded []dialect.Part) {
	for v := range r.Want(list, span.Array).Items() {
		var t *dialect.Tool
		switch kind := r.Need(v, "type", span.String).String(); {
		case kind == "namespace" && namespace == "":
			loaded = append(loaded, r.namespace(v, late)...)
			continue
		case kind == "function":
			t = r.Function(v, v.Get("parameters"))
		case kind == "custom":
			t = r.custom(v)
		case kind == searchTool && v.Get("execution").Is("client"):
			t = &dialect.Tool{Name: span.Text(searchTool), Description: r.Text(v, "description"), Schema: dialect.ReadSchema(v.Get("parameters"))}
			r.LoadsTools = true
		default:
			r.DropTool(kind)
			continue
		}
		t.Origin = dialect.Origin{Type: v.Get("type").String(), Namespace: namespace, Name: t.Name.String()}
		t.Name, t.Deferred = r.flatName(namespace, t.Origin.Name), late || v.Get("defer_loading").True()
		if r.AddTool(t).Deferred && late {
			loaded = append(loaded, dialect.Part{Kind: dialect.ToolPart, Tool: t})
		}
	}
	return loaded
}

// namespace gives its description to its first tool, so that the model reads it once.
func (r *reading) namespace(v span.Value, late bool) []dialect.Part {
	name, first := r.Need(v, "name", span.String), len(r.Tools)
	if r.Name(name) == "" {
		r.Fail(name, "must not be empty")
		return nil
	}
	loaded := r.tools(v.Get("tools"), name.String(), late)
	if about := r.Text(v, "description"); len(about) > 0 && len(r.Tools) > first {
		t := r.Tools[first]
		t.Description = slices.Concat(t.Description, []byte(`\n\nAbout the `), name.Text(), []byte(" tools: "), about)
	}
	return loaded
}

func (r *reading) custom(v span.Value) *dialect.Tool {
	t := r.Function(v, span.Value{})
	t.Schema = dialect.Schema{Raw: []byte(customSchema)}
	t.Description = append(t.Description, `\n\nPass the tool's plain-text input as the string argument \"`+customInput+`\".`...)
	if format := v.Get("format"); format.Get("type").Is("grammar") {
		t.Description = slices.Concat(t.Description, []byte(" It must follow this "), r.Text(format, "syntax"),
			[]byte(` grammar:\n`), r.Text(format, "definition"))
	}
	return t
}

func (r *reading) found(tools span.Value) []dialect.Part {
	if loaded := r.tools(tools, "", true); len(loaded) > 0 {
		return loaded
	}
	return []dialect.Part{{Text: span.Text("No further tools were found.")}}
}

// flatName is the function's name for a tool. A hash keeps it apart where the
// plain joining would be too long, illegal or another tool's.
func (r *reading) flatName(namespace, name string) span.Text {
	const longest = 64
	flat := name
	if namespace != "" && namespace != defaultNamespace {
		flat = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	other := r.Tool(flat)
	taken := other != nil && (other.Origin.Namespace != namespace || other.Origin.Name != name)
	if !taken && len(flat) <= longest && !strings.ContainsFunc(flat, dialect.IllegalInName) {
		return span.Text(flat)
	}
	flat = strings.Join(strings.FieldsFunc(flat, dialect.IllegalInName), "_")
	return fmt.Appendf(nil, "%s_%08x", flat[max(0, len(flat)-longest+9):], crc32.ChecksumIEEE([]byte(namespace+"\x00"+name)))
}

func (r *reading) calledName(v span.Value) span.Text {
	return r.flatName(r.Name(v.Get("namespace")), r.Name(r.Need(v, "name", span.String)))
}

func (r *reading) toolChoice(v span.Value) {
	switch kind := v.Get("type"); {
	case !v.Set():
	case v.Kind() == span.String:
		r.Mode(v)
	case kind.Is("allowed_tools"):
		names := map[string]bool{}
		for tool := range v.Get("tools").Items() {
			names[string(r.chosen(tool))] = true
		}
		r.Mode(r.Need(v, "mode", span.String))
		r.Allow(names)
	default:
		r.ForcedTool = r.chosen(v)
	}
}

func (r *reading) chosen(v span.Value) span.Text {
	if kind := r.Need(v, "type", span.String); !kind.Is("function") && !kind.Is("custom") {
		return kind.Text()
	}
	return r.calledName(v)
}

// origins maps the names that a model may call to their tools. Models often
// leave a namespace out, so a bare name counts too if only one tool has it.
func origins(tools []*dialect.Tool) map[string]dialect.Origin {
	byName, uses := make(map[string]dialect.Origin, len(tools)), make(map[string]int, len(tools))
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

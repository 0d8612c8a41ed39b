package responses

import (
	"bytes"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// item reads one item of a request's input.
func (r *reading) item(v span.Value) {
	kind := r.Want(v.Get("type"), span.String)
	switch string(kind.Keyword()) {
	case "", "message":
		r.message(v)
		return
	case "additional_tools":
		r.Add(dialect.Message{Role: dialect.System, Parts: r.appendTools(nil, v.Get("tools"), "", r.begun)})
		return
	case "configuration_update":
		if effort := v.Get("reasoning").Get("effort"); effort.Set() {
			r.Effort = r.Name(effort)
		}
		return
	case "reasoning":
		if !r.ownSearches(v) {
			r.reasoning(v)
		}
	case "web_search_call":
		if r.searchItemsDue > 0 {
			r.searchItemsDue--
		} else {
			r.providerItem(v, kind)
		}
	case "function_call":
		name := r.calledName(v)
		r.call(v, name, r.functionArguments(name, v.Get("arguments")))
	case "custom_tool_call":
		r.call(v, r.calledName(v), customArguments(r.Text(v, "input")))
	case "function_call_output", "custom_tool_call_output":
		r.result(v, r.contentOf(dialect.ToolResult, v.Get("output")).Parts)
	case "tool_search_call":
		r.call(v, span.Text(searchTool), r.Arguments(v.Get("arguments")))
	case "tool_search_output":
		r.result(v, r.foundTools(v.Get("tools")))
	case "agent_message":
		r.BeginMessage(dialect.User)
		r.Place.Quoted = true
		r.Join(dialect.Message{Role: dialect.User, Parts: r.parts(v.Get("content"))})
	case "compaction":
		r.Join(dialect.Message{Role: dialect.User, Parts: []dialect.Part{r.Omit("encrypted summary of earlier turns")}})
	default:
		r.providerItem(v, kind)
	}
	r.begun = true
}

// customArguments returns the arguments of the function that stands for a custom tool.
func customArguments(input span.Text) []byte {
	return slices.Concat([]byte(`{"`+customInput+`":"`), input, []byte(`"}`))
}

// providerItem shows what one of OpenAI's own tools did in an earlier turn.
func (r *reading) providerItem(v, kind span.Value) {
	word := kind.Keyword()
	switch {
	case bytes.HasSuffix(word, []byte("_output")), kind.Is("mcp_approval_response"):
		r.Join(dialect.Message{Role: dialect.User, Parts: []dialect.Part{r.Record(v)}})
	case bytes.HasSuffix(word, []byte("_call")), bytes.HasPrefix(word, []byte("mcp_")), kind.Is("program"):
		r.Join(dialect.Message{Role: dialect.Assistant, Parts: []dialect.Part{r.Record(v)}})
	default:
		r.Fail(kind, "the item type %q is not supported", kind)
	}
}

func (r *reading) message(v span.Value) {
	var role dialect.Role
	written := r.Need(v, "role", span.String)
	switch string(written.Keyword()) {
	case "system", "developer":
		role = dialect.System
	case "user":
		role = dialect.User
	case "assistant":
		role = dialect.Assistant
	default:
		r.Fail(written, "must be system, developer, user or assistant")
	}
	r.begun = r.begun || role != dialect.System
	r.Join(r.contentOf(role, v.Get("content")))
}

// contentOf reads the content of a new message.
func (r *reading) contentOf(role dialect.Role, content span.Value) dialect.Message {
	r.BeginMessage(role)
	return dialect.Message{Role: role, Parts: r.parts(content)}
}

// reasoning prefers the full text to its summary. Encrypted reasoning is only its issuer's to read.
func (r *reading) reasoning(v span.Value) {
	pieces := v.Get("content")
	if pieces.Empty() {
		pieces = v.Get("summary")
	}
	m := dialect.Message{Role: dialect.Assistant}
	for piece := range r.Items(pieces) {
		if text := r.Text(piece, "text"); len(text) > 0 {
			m.Reasoning = append(m.Reasoning, text)
		}
	}
	m.Unseal(v.Get("encrypted_content").Text())
	if m.Reasoning != nil || m.Sealed != nil {
		r.Join(m)
	}
}

// callID makes one up for a search that the provider ran, which has none.
func (r *reading) callID(v span.Value) span.Text {
	if v.Get("execution").Is("server") {
		return span.Text(searchTool)
	}
	return r.Need(v, "call_id", span.String).Text()
}

func (r *reading) call(v span.Value, name span.Text, input []byte) {
	call := dialect.Call{ID: r.callID(v), Name: name, Input: input}
	r.Join(dialect.Message{Role: dialect.Assistant, Calls: []dialect.Call{call}})
}

func (r *reading) result(v span.Value, parts []dialect.Part) {
	r.AddResult(dialect.Message{CallID: r.callID(v), Parts: parts})
}

// parts reads content that is a string or a list.
func (r *reading) parts(content span.Value) (parts []dialect.Part) {
	if content.Kind() == span.String {
		return []dialect.Part{r.TextPart(content)}
	}
	for v := range r.List(content) {
		parts = r.appendPart(parts, v)
		dialect.MarkLast(parts, v)
	}
	return parts
}

func (r *reading) appendPart(parts []dialect.Part, v span.Value) []dialect.Part {
	kind := r.Need(v, "type", span.String)
	switch string(kind.Keyword()) {
	case "input_text", "output_text", "text":
		return append(parts, r.TextPart(r.Need(v, "text", span.String)))
	case "refusal":
		return append(parts, r.TextPart(r.Want(v.Get("refusal"), span.String)))
	case "input_image":
		image := r.ImageURL(v.Get("image_url").Or(v), v.Get("detail"))
		return append(parts, r.MediaPart(v, image))
	case "input_file":
		return r.AppendFile(parts, v, v)
	case "encrypted_content":
		return append(parts, r.Omit("encrypted content"))
	default:
		r.Fail(kind, "the part type %q is not supported", kind)
		return parts
	}
}

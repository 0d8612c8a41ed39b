// Package responses is the OpenAI Responses dialect, as clients speak it and as
// we speak it to OpenAI. It keeps no state: each request carries its whole
// conversation, as Codex's do.
package responses

import (
	"bytes"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Codec is the dialect.
type Codec struct{}

// Name implements dialect.Codec.
func (Codec) Name() string { return "responses" }

// ReadRequest implements dialect.Codec.
func (Codec) ReadRequest(body []byte) (*dialect.Request, error) {
	return dialect.Read(body, func(r *dialect.Reading, root span.Value) { (&reading{Reading: r}).request(root) })
}

type reading struct {
	*dialect.Reading
	begun bool // an item other than instructions or tools has been read
}

func (r *reading) request(root span.Value) {
	r.Dialect = Codec{}.Name()
	for _, name := range [...]string{"previous_response_id", "conversation", "prompt"} {
		if v := root.Get(name); v.Set() {
			r.Fail(v, "is not supported, since nothing is stored; send the whole conversation in input")
		}
	}
	if v := root.Get("background"); v.True() {
		r.Fail(v, "is not supported, since nothing is stored")
	}
	if root.Get("store").True() {
		r.Notice("store dropped: responses are not stored")
	}
	if root.Get("truncation").Is("auto") || !root.Get("context_management").Empty() {
		r.Notice("truncation and context_management are not applied")
	}
	if r.Count(root.Get("top_logprobs"), 0, 20) > 0 {
		r.Notice("top_logprobs dropped: use chat completions")
	}
	r.MaxTokens = r.Cap(root.Get("max_output_tokens"))
	r.OpenAIFields(root, r.Want(root.Get("reasoning"), span.Object).Get("effort"))
	format := r.Want(root.Get("text"), span.Object).Get("format")
	r.OutputFormat(format, format)

	r.tools(root.Get("tools"), "", false)
	if r.Tool(searchTool) == nil {
		r.LoadAll()
	}
	r.Add(dialect.Message{Role: dialect.System, Parts: r.parts(r.Want(root.Get("instructions"), span.String))})
	if input := root.Get("input"); input.Kind() == span.String {
		r.Add(dialect.Message{Role: dialect.User, Parts: r.parts(input)})
	} else {
		for item := range r.History(r.Need(root, "input", span.Array)) {
			r.item(item)
		}
	}
	r.toolChoice(root.Get("tool_choice"))
}

func (r *reading) item(v span.Value) {
	kind := r.Want(v.Get("type"), span.String)
	switch string(kind.Word()) {
	case "", "message":
		r.message(v)
		return
	case "additional_tools":
		r.Add(dialect.Message{Role: dialect.System, Parts: r.tools(v.Get("tools"), "", r.begun)})
		return
	case "configuration_update":
		if effort := v.Get("reasoning").Get("effort"); effort.Set() {
			r.Effort = r.Name(effort)
		}
		return
	case "reasoning":
		r.reasoning(v)
	case "function_call":
		r.call(v, r.calledName(v), r.Arguments(v.Get("arguments")))
	case "custom_tool_call":
		r.call(v, r.calledName(v), append(span.AppendText(nil, `{"`+customInput+`":`, r.Text(v, "input")), '}'))
	case "function_call_output", "custom_tool_call_output":
		r.result(v, r.parts(v.Get("output")))
	case "tool_search_call":
		r.call(v, span.Text(searchTool), r.Arguments(v.Get("arguments")))
	case "tool_search_output":
		r.result(v, r.found(v.Get("tools")))
	case "agent_message":
		r.Join(dialect.Message{Role: dialect.User, Parts: r.parts(v.Get("content"))})
	case "compaction":
		r.Join(dialect.Message{Role: dialect.User, Parts: []dialect.Part{r.Omit("encrypted summary of earlier turns")}})
	default:
		r.providerItem(v, kind)
	}
	r.begun = true
}

// providerItem shows what one of OpenAI's own tools did in an earlier turn.
func (r *reading) providerItem(v, kind span.Value) {
	switch word := kind.Word(); {
	case bytes.HasSuffix(word, []byte("_output")), kind.Is("mcp_approval_response"):
		r.Join(dialect.Message{Role: dialect.User, Parts: []dialect.Part{dialect.Record(v)}})
	case bytes.HasSuffix(word, []byte("_call")), bytes.HasPrefix(word, []byte("mcp_")), kind.Is("program"):
		r.Join(dialect.Message{Role: dialect.Assistant, Parts: []dialect.Part{dialect.Record(v)}})
	default:
		r.Fail(kind, "the item type %q is not supported", kind)
	}
}

func (r *reading) message(v span.Value) {
	m := dialect.Message{Parts: r.parts(v.Get("content"))}
	switch role := r.Need(v, "role", span.String); string(role.Word()) {
	case "system", "developer":
		m.Role = dialect.System
	case "user", "assistant":
		m.Role, r.begun = dialect.Role(role.String()), true
	default:
		r.Fail(role, "must be system, developer, user or assistant")
	}
	r.Join(m)
}

// reasoning prefers the full text to its summary. Encrypted reasoning is only its issuer's to read.
func (r *reading) reasoning(v span.Value) {
	pieces := v.Get("content")
	if pieces.Empty() {
		pieces = v.Get("summary")
	}
	for piece := range pieces.Items() {
		if text := r.Text(piece, "text"); len(text) > 0 {
			r.Join(dialect.Message{Role: dialect.Assistant, Reasoning: []span.Text{text}})
		}
	}
	m := dialect.Message{Role: dialect.Assistant}
	if m.Unseal(v.Get("encrypted_content").Text()); m.Sealed != nil {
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
	r.Join(dialect.Message{Role: dialect.Assistant, Calls: []dialect.Call{{ID: r.callID(v), Name: name, Input: input}}})
}

func (r *reading) result(v span.Value, parts []dialect.Part) {
	r.AddResult(dialect.Message{CallID: r.callID(v), Parts: parts})
}

// parts reads content that is a string or a list.
func (r *reading) parts(content span.Value) (parts []dialect.Part) {
	if content.Kind() == span.String {
		return []dialect.Part{{Text: content.Text()}}
	}
	for v := range r.Want(content, span.Array).Items() {
		switch kind := r.Need(v, "type", span.String); string(kind.Word()) {
		case "input_text", "output_text", "text":
			parts = append(parts, dialect.Part{Text: r.Need(v, "text", span.String).Text()})
		case "refusal":
			parts = append(parts, dialect.Part{Text: r.Text(v, "refusal")})
		case "input_image":
			parts = append(parts, r.ImageURL(v.Get("image_url").Or(v), v.Get("detail")))
		case "input_file":
			parts = append(parts, r.File(v)...)
		case "encrypted_content":
			parts = append(parts, r.Omit("encrypted content"))
		default:
			r.Fail(kind, "the part type %q is not supported", kind)
		}
		dialect.MarkLast(parts, v)
	}
	return parts
}

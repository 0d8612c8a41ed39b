// Package chat is the OpenAI Chat Completions dialect: as clients speak it, and
// as we speak it to engines and providers.
package chat

import (
	"bytes"
	"cmp"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Codec is the dialect.
type Codec struct{}

// Name implements dialect.Codec.
func (Codec) Name() string { return "chat" }

// ReadRequest implements dialect.Codec.
func (Codec) ReadRequest(body []byte) (*dialect.Request, error) {
	return dialect.Read(body, func(r *dialect.Reading, root span.Value) { reading{r}.request(root) })
}

type reading struct{ *dialect.Reading }

func (r reading) request(root span.Value) {
	r.Dialect = Codec{}.Name()
	r.MaxTokens = cmp.Or(r.Cap(root.Get("max_completion_tokens")), r.Cap(root.Get("max_tokens")))
	r.Choices = max(1, r.Count(root.Get("n"), 1, dialect.MaxChoices))
	r.Count(root.Get("top_logprobs"), 0, 20)
	r.Logprobs = r.Want(root.Get("logprobs"), span.Bool).True()
	r.WantsUsage = r.Want(r.Want(root.Get("stream_options"), span.Object).Get("include_usage"), span.Bool).True()
	stop := root.Get("stop")
	if r.Stop = stop.Raw(); stop.Kind() != span.String {
		r.Stop = r.Strings(stop)
	}
	r.OpenAIFields(root, root.Get("reasoning_effort"))
	format := root.Get("response_format")
	r.OutputFormat(format, format.Get("json_schema").Or(format))
	if schema := r.Want(root.Get("json_schema"), span.Object); schema.Set() { // llama.cpp's spelling
		r.Format = dialect.Format{JSON: true, Schema: dialect.ReadSchema(schema)}
	}
	r.templateSwitches(root.Get("chat_template_kwargs"))

	for tool := range r.Want(root.Get("tools"), span.Array).Items() {
		if kind := tool.Get("type"); kind.Set() && !kind.Is("function") {
			r.Fail(kind, "the tool type %q is not supported; use function", kind)
		}
		function := r.Need(tool, "function", span.Object)
		r.AddTool(r.Function(function, function.Get("parameters")))
	}
	r.toolChoice(root.Get("tool_choice"))
	for m := range r.History(r.Need(root, "messages", span.Array)) {
		r.message(m)
	}
	r.otherFields(root)
}

func (r reading) toolChoice(v span.Value) {
	switch {
	case !v.Set():
	case v.Kind() == span.String:
		r.Mode(v)
	case v.Get("type").Is("allowed_tools"):
		allowed, names := r.Need(v, "allowed_tools", span.Object), map[string]bool{}
		for tool := range allowed.Get("tools").Items() {
			names[tool.Get("function").Get("name").String()] = true
		}
		r.Mode(r.Need(allowed, "mode", span.String))
		r.Allow(names)
	default:
		r.ForcedTool = r.Need(r.Need(v, "function", span.Object), "name", span.String).Text()
	}
}

func (r reading) message(v span.Value) {
	var m dialect.Message
	switch role := r.Need(v, "role", span.String); string(role.Word()) {
	case "system", "developer":
		m.Role = dialect.System
	case "user":
		m.Role = dialect.User
	case "assistant":
		m.Role = dialect.Assistant
		r.assistant(&m, v)
	case "tool":
		m.Role, m.CallID = dialect.ToolResult, r.Need(v, "tool_call_id", span.String).Text()
	default:
		r.Fail(role, "must be system, developer, user, assistant or tool")
	}
	content := v.Get("content").Or(v.Get("refusal"))
	switch {
	case content.Kind() == span.String:
		m.Parts = []dialect.Part{{Text: content.Text()}}
	case content.Set():
		for part := range r.Want(content, span.Array).Items() {
			m.Parts = r.part(m.Parts, part)
			dialect.MarkLast(m.Parts, part)
		}
		m.Listed = m.Role == dialect.User
	case m.Role == dialect.User:
		r.Fail(v, "content is required")
	}
	m.ChatFields, m.Marker = r.unknown(v, messageFields), dialect.MarkerOf(v)
	r.Add(m)
}

func (r reading) assistant(m *dialect.Message, v span.Value) {
	if _, text := reasoningOf(v); len(text) > 0 {
		m.Reasoning = []span.Text{text}
	}
	for _, name := range [...]string{"function_call", "audio"} {
		if field := v.Get(name); field.Set() {
			r.Fail(field, "is not supported")
		}
	}
	for call := range r.Want(v.Get("tool_calls"), span.Array).Items() {
		function := r.Need(call, "function", span.Object)
		m.Calls = append(m.Calls, dialect.Call{
			ID:         r.Need(call, "id", span.String).Text(),
			Name:       r.Need(function, "name", span.String).Text(),
			Input:      r.Arguments(function.Get("arguments")),
			ChatFields: r.unknown(call, callFields),
		})
	}
}

// reasoningOf returns a message's reasoning, under either of its names.
func reasoningOf(message span.Value) (name, text span.Text) {
	if text = message.Get("reasoning_content").Text(); len(text) > 0 {
		return reasoningContent, text
	}
	return reasoningContent[:len("reasoning")], message.Get("reasoning").Text()
}

var reasoningContent = span.Text("reasoning_content")

// part keeps only the members that it knows, since engines look for media in the others.
func (r reading) part(parts []dialect.Part, v span.Value) []dialect.Part {
	switch kind := r.Need(v, "type", span.String); string(kind.Word()) {
	case "text", "refusal":
		return append(parts, dialect.Part{Text: r.Need(v, kind.String(), span.String).Text()})
	case "image_url":
		image := v.Get("image_url")
		if image.Kind() == span.String {
			return append(parts, r.ImageURL(image, span.Value{}))
		}
		return append(parts, r.ImageURL(r.Need(r.Need(v, "image_url", span.Object), "url", span.String), image.Get("detail")))
	case "input_audio":
		audio := r.Need(v, "input_audio", span.Object)
		data, format := r.Need(audio, "data", span.String), r.Need(audio, "format", span.String)
		if bytes.ContainsAny(data.Word(), ":.") || bytes.ContainsFunc(format.Word(), dialect.IllegalInName) {
			r.RefuseFetch(audio)
		}
		return append(parts, dialect.Part{Kind: dialect.AudioPart, Text: data.Text(), Type: format.Text()})
	case "file":
		return append(parts, r.File(r.Need(v, "file", span.Object))...)
	default:
		r.Fail(kind, "the part type %q is not supported", kind)
		return parts
	}
}

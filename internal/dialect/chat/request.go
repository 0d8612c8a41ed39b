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

// reading reads one request.
type reading struct{ *dialect.Reading }

func (r reading) request(root span.Value) {
	r.Dialect = Codec{}.Name()
	r.ImageBlock = openImage
	r.options(root)
	r.OpenAIFields(root, root.Get("reasoning_effort"))
	r.format(root)
	r.templateSwitches(root.Get("chat_template_kwargs"))
	for tool := range r.List(root.Get("tools")) {
		r.tool(tool)
	}
	r.toolChoice(root.Get("tool_choice"))
	for m := range r.History(r.Need(root, "messages", span.Array)) {
		r.message(m)
	}
	r.otherFields(root)
}

func (r reading) options(root span.Value) {
	r.MaxTokens = cmp.Or(r.Cap(root.Get("max_completion_tokens")), r.Cap(root.Get("max_tokens")))
	r.Choices = max(1, r.Count(root.Get("n"), 1, dialect.MaxChoices))
	r.Count(root.Get("top_logprobs"), 0, 20)
	r.Logprobs = r.Want(root.Get("logprobs"), span.Bool).True()
	streamOptions := r.Want(root.Get("stream_options"), span.Object)
	r.WantsUsage = r.Want(streamOptions.Get("include_usage"), span.Bool).True()
	if stop := root.Get("stop"); stop.Kind() == span.String {
		r.Stop = stop.Raw()
	} else {
		r.Stop = r.Strings(stop)
	}
}

func (r reading) format(root span.Value) {
	format := root.Get("response_format")
	r.OutputFormat(format, format.Get("json_schema").Or(format))
	if schema := r.Want(root.Get("json_schema"), span.Object); schema.Set() { // This is llama.cpp's spelling.
		r.Format = dialect.Format{JSON: true, Schema: dialect.ReadSchema(schema)}
	}
}

func (r reading) tool(v span.Value) {
	if kind := v.Get("type"); kind.Set() && !kind.Is("function") {
		r.Fail(kind, "the tool type %q is not supported; use function", kind)
	}
	function := r.Need(v, "function", span.Object)
	r.AddTool(r.Function(function, function.Get("parameters")))
}

func (r reading) toolChoice(v span.Value) {
	switch {
	case !v.Set():
	case v.Kind() == span.String:
		r.Mode(v)
	case v.Get("type").Is("allowed_tools"):
		allowed := r.Need(v, "allowed_tools", span.Object)
		names := map[string]bool{}
		for tool := range r.Items(allowed.Get("tools")) {
			names[r.Name(tool.Get("function").Get("name"))] = true
		}
		r.Mode(r.Need(allowed, "mode", span.String))
		r.Allow(names)
	default:
		function := r.Need(v, "function", span.Object)
		r.Force(r.Need(function, "name", span.String))
	}
}

func (r reading) message(v span.Value) {
	var m dialect.Message
	role := r.Need(v, "role", span.String)
	switch string(role.Keyword()) {
	case "system", "developer":
		m.Role = dialect.System
	case "user":
		m.Role = dialect.User
	case "assistant":
		m.Role = dialect.Assistant
		r.assistant(&m, v)
	case "tool":
		m.Role = dialect.ToolResult
		m.CallID = r.Need(v, "tool_call_id", span.String).Text()
	default:
		r.Fail(role, "must be system, developer, user, assistant or tool")
	}
	r.BeginMessage(m.Role)
	content := v.Get("content").Or(v.Get("refusal"))
	switch {
	case content.Kind() == span.String:
		m.Parts = []dialect.Part{r.TextPart(content)}
	case content.Set():
		for part := range r.List(content) {
			m.Parts = r.part(m.Parts, part)
			dialect.MarkLast(m.Parts, part)
		}
		m.Listed = m.Role == dialect.User
	case m.Role == dialect.User:
		r.Fail(v, "content is required")
	}
	m.ChatFields = r.unknown(v, messageFields)
	m.Marker = dialect.MarkerOf(v)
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
	for call := range r.List(v.Get("tool_calls")) {
		function := r.Need(call, "function", span.Object)
		m.Calls = append(m.Calls, dialect.Call{
			ID:         r.Need(call, "id", span.String).Text(),
			Name:       r.Need(function, "name", span.String).Text(),
			Input:      r.Arguments(function.Get("arguments")),
			ChatFields: r.unknown(call, callFields),
		})
	}
}

// The two names of the member that holds a message's reasoning.
var (
	reasoningContent = span.Text("reasoning_content")
	reasoningShort   = span.Text("reasoning")
)

// reasoningOf returns a message's reasoning, and the name that it came under.
func reasoningOf(message span.Value) (name, text span.Text) {
	if text := message.Get("reasoning_content").Text(); len(text) > 0 {
		return reasoningContent, text
	}
	return reasoningShort, message.Get("reasoning").Text()
}

// part appends one part of a message. It keeps only the members that it knows,
// since engines look for media in the others.
func (r reading) part(parts []dialect.Part, v span.Value) []dialect.Part {
	kind := r.Need(v, "type", span.String)
	switch string(kind.Keyword()) {
	case "text":
		return append(parts, r.TextPart(r.Need(v, "text", span.String)))
	case "refusal":
		return append(parts, r.TextPart(r.Need(v, "refusal", span.String)))
	case "image_url":
		return append(parts, r.MediaPart(v, r.image(v)))
	case "input_audio":
		return append(parts, r.audio(r.Need(v, "input_audio", span.Object)))
	case "file":
		return r.AppendFile(parts, v, r.Need(v, "file", span.Object))
	default:
		r.Fail(kind, "the part type %q is not supported", kind)
		return parts
	}
}

// image reads a part whose image_url is a URL, or an object that holds one.
func (r reading) image(part span.Value) dialect.Part {
	if url := part.Get("image_url"); url.Kind() == span.String {
		return r.ImageURL(url, span.Value{})
	}
	image := r.Need(part, "image_url", span.Object)
	return r.ImageURL(r.Need(image, "url", span.String), image.Get("detail"))
}

// openImage implements dialect.Request.ImageBlock.
func openImage(dst []byte, image *dialect.Part) []byte {
	dst = upstream{api: Compatible}.appendPart(dst, image)
	return dst[:len(dst)-1]
}

// audio refuses data that an engine could take for a URL or a path.
func (r reading) audio(v span.Value) dialect.Part {
	data := r.Need(v, "data", span.String)
	format := r.Need(v, "format", span.String)
	if bytes.ContainsAny(data.Word(), ":.") || bytes.ContainsFunc(format.Word(), dialect.IllegalInName) {
		r.RefuseFetch(v)
	}
	return dialect.Part{Kind: dialect.AudioPart, Text: data.Text(), Type: format.Text()}
}

// Package messages is the Anthropic Messages dialect, as clients speak it, and as
// we speak it to Anthropic.
package messages

import (
	"bytes"
	"math"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Codec is the dialect.
type Codec struct{}

// Name implements dialect.Codec.
func (Codec) Name() string { return "messages" }

// ReadRequest implements dialect.Codec.
func (Codec) ReadRequest(body []byte) (*dialect.Request, error) {
	return dialect.Read(body, readGeneration)
}

// ReadCountRequest reads the body of a count_tokens request.
func ReadCountRequest(body []byte) (*dialect.Request, error) { return dialect.Read(body, readPrompt) }

func readGeneration(r *dialect.Reading, root span.Value) {
	readPrompt(r, root)
	limit := r.Need(root, "max_tokens", span.Number)
	if warmsCache(limit) {
		r.MaxTokens = 1
		r.Untranslatable(limit, "must be at least 1: only Anthropic fills its cache without an answer")
	} else {
		r.MaxTokens = r.Cap(limit)
	}
}

// warmsCache reports whether a max_tokens asks for no answer, only for the prompt to be cached.
func warmsCache(limit span.Value) bool { return limit.Set() && limit.Float() == 0 }

// reading reads one request.
type reading struct {
	*dialect.Reading
	// loaded holds the deferred tools that the conversation has loaded so far.
	loaded map[*dialect.Tool]bool
}

// readPrompt reads all of a request but its max_tokens.
func readPrompt(base *dialect.Reading, root span.Value) {
	r := reading{Reading: base, loaded: map[*dialect.Tool]bool{}}
	r.Dialect = Codec{}.Name()
	r.Native = true
	r.ImageBlock = func(dst []byte, image *dialect.Part) []byte { return openPart(dst, image, false) }
	r.options(root)
	r.tools(root.Get("tools"))
	r.toolChoice(root.Get("tool_choice"))
	r.system(root.Get("system"))
	r.messages(r.Need(root, "messages", span.Array))
	r.anthropicFeatures(root)
}

func (r reading) options(root span.Value) {
	r.Count(root.Get("top_k"), 0, math.MaxInt32)
	r.TopK = root.Get("top_k").Raw()
	r.Stop = r.Strings(root.Get("stop_sequences"))
	r.user(r.Want(root.Get("metadata"), span.Object).Get("user_id"))
	r.thinking(root.Get("thinking"))

	output := r.Want(root.Get("output_config"), span.Object)
	r.Effort = r.Name(output.Get("effort"))
	format := output.Get("format").Or(root.Get("output_format"))
	r.OutputFormat(format, format)
}

// anthropicFeatures says what becomes of the features that no other server has.
func (r reading) anthropicFeatures(root span.Value) {
	if root.Get(ThreadField).Set() {
		r.Threaded = true
		r.NativeOnly = NoThreads("it needs state that only Anthropic keeps")
	}
	for _, name := range [...]string{"container", "compaction"} {
		if v := root.Get(name); v.Set() {
			r.Untranslatable(v, "is not supported: it needs state that only Anthropic keeps")
		}
	}
	if !root.Get("mcp_servers").Empty() {
		r.Notice("mcp_servers dropped: only Anthropic can call them")
	}
	if root.Get("safeguards").Set() {
		r.Notice("safeguards dropped: no server-side safety check runs here")
	}
	for edit := range r.Items(root.Get("context_management").Get("edits")) {
		if !edit.Get("keep").Is("all") {
			r.Notice("context_management edit %s is not applied", edit.Get("type"))
		}
	}
}

// user reads metadata.user_id, where Claude Code puts JSON about its session.
func (r reading) user(id span.Value) {
	const longestJSON = 16 << 10
	text := r.Want(id, span.String).Text()
	if len(text) <= longestJSON && bytes.HasPrefix(text, []byte("{")) {
		if session := span.Outline(id.Word(), 1).Get("session_id"); session.Kind() == span.String {
			r.Conversation = r.Name(session)
			return
		}
	}
	r.EndUser = r.Name(id)
}

func (r reading) thinking(v span.Value) {
	if !v.Set() {
		return
	}
	kind := r.Need(v, "type", span.String)
	switch string(kind.Keyword()) {
	case "disabled":
		r.Thinking = "off"
	case "enabled", "adaptive", "between_tools":
		r.Thinking = "on"
		r.ThinkingBudget = r.Cap(v.Get("budget_tokens"))
	default:
		r.Untranslatable(kind, "the thinking type %q is not supported", kind)
	}
}

func (r reading) system(content span.Value) {
	r.BeginMessage(dialect.System)
	r.Add(dialect.Message{Role: dialect.System, Parts: r.appendContent(nil, content)})
}

// clearedSystem notes the spans of a system message that a later user message
// has cleared. No model reads it, but Anthropic is sent it.
func (r reading) clearedSystem(content span.Value) {
	r.BeginMessage(dialect.System)
	r.TextPart(content)
	for block := range r.Items(content) {
		r.TextPart(block.Get("text"))
	}
}

func (r reading) messages(list span.Value) {
	before := len(r.Messages)
	lastUser := lastUserIndex(list)
	index := 0
	for m := range r.History(list) {
		r.message(m, index < lastUser)
		index++
	}
	if len(r.Messages) == before {
		r.Fail(list, "at least one message is required")
		return
	}
	last := r.Messages[len(r.Messages)-1]
	r.Prefill = last.Role == dialect.Assistant && len(last.Calls) == 0
}

// lastUserIndex returns the index of the user's last message, or -1.
func lastUserIndex(list span.Value) int {
	last := -1
	index := 0
	for m := range list.Items() {
		if m.Get("role").Is("user") {
			last = index
		}
		index++
	}
	return last
}

func (r reading) message(m span.Value, userFollows bool) {
	role := r.Need(m, "role", span.String)
	content := m.Get("content")
	if !content.Set() && !role.Is("system") {
		r.Fail(m, "content is required")
	}
	switch {
	case role.Is("user"):
		r.turn(dialect.User, content)
	case role.Is("assistant"):
		r.turn(dialect.Assistant, content)
	case !role.Is("system"):
		r.Fail(role, "must be user, assistant or system")
	case userFollows && m.Get("clear_at").Is("next_user_message"):
		r.clearedSystem(content)
	default:
		r.system(content)
	}
}

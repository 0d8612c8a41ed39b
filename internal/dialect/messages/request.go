// Package messages is the Anthropic Messages dialect, as clients speak it, and as
// we speak it to Anthropic.
package messages

import (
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
	return dialect.Read(body, func(r *dialect.Reading, root span.Value) {
		read(r, root)
		if limit := r.Need(root, "max_tokens", span.Number); warmsCache(limit) {
			r.MaxTokens = 1
			r.Untranslatable(limit, "must be at least 1: only Anthropic fills its cache without an answer")
		} else {
			r.MaxTokens = r.Cap(limit)
		}
	})
}

func warmsCache(limit span.Value) bool { return limit.Set() && limit.Float() == 0 }

// ReadCountRequest reads the body of a count_tokens request.
func ReadCountRequest(body []byte) (*dialect.Request, error) { return dialect.Read(body, read) }

type reading struct {
	*dialect.Reading
	shown map[*dialect.Tool]bool // the deferred tools that have been loaded
}

func read(r *dialect.Reading, root span.Value) { reading{r, map[*dialect.Tool]bool{}}.request(root) }

func (r reading) request(root span.Value) {
	r.Dialect, r.Native = Codec{}.Name(), root.Raw()
	r.Count(root.Get("top_k"), 0, math.MaxInt32)
	r.TopK = root.Get("top_k").Raw()
	r.Stop = r.Strings(root.Get("stop_sequences"))
	r.user(r.Want(root.Get("metadata"), span.Object).Get("user_id"))
	r.thinking(root.Get("thinking"))

	output := r.Want(root.Get("output_config"), span.Object)
	r.Effort = r.Name(output.Get("effort"))
	format := output.Get("format").Or(root.Get("output_format"))
	r.OutputFormat(format, format)

	r.tools(root.Get("tools"))
	r.toolChoice(root.Get("tool_choice"))
	r.Add(dialect.Message{Role: dialect.System, Parts: r.parts(nil, root.Get("system"))})
	system := len(r.Messages)
	r.messages(r.Need(root, "messages", span.Array))
	if len(r.Messages) == system {
		r.Fail(root.Get("messages"), "at least one message is required")
	}

	for _, name := range [...]string{"container", "thread", "compaction"} {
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
	for edit := range root.Get("context_management").Get("edits").Items() {
		if !edit.Get("keep").Is("all") {
			r.Notice("context_management edit %s is not applied", edit.Get("type"))
		}
	}
}

// user reads metadata.user_id, where Claude Code puts JSON about its session.
func (r reading) user(id span.Value) {
	if word := r.Want(id, span.String).Word(); len(word) > 0 && word[0] == '{' {
		if about, _ := new(span.Doc).Parse(word); about.Get("session_id").Kind() == span.String {
			r.Conversation = r.Name(about.Get("session_id"))
			return
		}
	}
	r.EndUser = r.Name(id)
}

func (r reading) thinking(v span.Value) {
	if !v.Set() {
		return
	}
	switch kind := r.Need(v, "type", span.String); kind.String() {
	case "disabled":
		r.Thinking = "off"
	case "enabled", "adaptive", "between_tools":
		r.Thinking, r.ThinkingBudget = "on", r.Cap(v.Get("budget_tokens"))
	default:
		r.Untranslatable(kind, "the thinking type %q is not supported", kind)
	}
}

func (r reading) messages(list span.Value) {
	var lastUser int
	for m := range list.Items() {
		if m.Get("role").Is("user") {
			lastUser, _ = m.Range()
		}
	}
	for m := range r.History(list) {
		role, content := r.Need(m, "role", span.String), m.Get("content")
		if !content.Set() && !role.Is("system") {
			r.Fail(m, "content is required")
		}
		switch string(role.Word()) {
		case "user":
			r.turn(dialect.User, content)
		case "assistant":
			r.turn(dialect.Assistant, content)
		case "system":
			if at, _ := m.Range(); at > lastUser || !m.Get("clear_at").Is("next_user_message") {
				r.Add(dialect.Message{Role: dialect.System, Parts: r.parts(nil, content)})
			}
		default:
			r.Fail(role, "must be user, assistant or system")
		}
	}
	if n := len(r.Messages); n > 0 {
		last := r.Messages[n-1]
		r.Prefill = last.Role == dialect.Assistant && len(last.Calls) == 0
	}
}

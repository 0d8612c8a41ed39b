package dialect

import (
	"io"

	"launchpad/internal/dialect/span"
)

// Request is a generation request in no particular dialect. Its texts and raw
// JSON point into the body that it was read from; its strings do not.
type Request struct {
	Dialect string // the Name of the Codec that read it; "" for embeddings
	// Native is the body of a Messages request, which Anthropic is sent in place
	// of the fields below. Whoever changes those must set it to nil.
	Native []byte
	// NativeOnly is why only Native can be sent, and Linked why the request
	// cannot go to a server that must fetch nothing. Each may be nil.
	NativeOnly, Linked *Error

	Model     string
	Stream    bool
	MaxTokens int64  // the client's output cap for each choice; 0 when it set none
	Choices   int64  // how many answers were asked for; at least 1
	EndUser   string // from the dialect's own field
	// Conversation is the client's own name for the conversation, if the body has one.
	Conversation string
	Images       int
	// ToolBytes is the size of the tool definitions that are sent. MediaBytes is
	// the size of the images' base64, which only a model with vision is sent.
	ToolBytes, MediaBytes int
	// Unbounded names a thing that is sent on and has no upper bound on its cost, if any.
	Unbounded string
	// Notices name what was dropped that the client may miss, in printable ASCII.
	Notices []string

	// Embeds says that this asks for embeddings. It then has no messages, only ChatFields.
	Embeds   bool
	Messages []Message
	// Prefill says that the answer continues the last message, which is the assistant's.
	Prefill bool

	Tools []*Tool
	// LoadsTools says that more tools may be loaded as the conversation goes on.
	LoadsTools bool
	ToolChoice string    // "auto", "none", "required" or ""
	ForcedTool span.Text // the one tool that must be called
	Parallel   []byte    // whether calls may be parallel, as JSON

	Temperature, TopP, TopK, Stop []byte // JSON, as the client wrote it
	Format                        Format
	Thinking                      string // "on", "off" or ""
	ThinkingBudget                int64  // tokens; 0 when the client set none
	Effort                        string
	Class                         string // the service class that an OpenAI client asked for; "" for the standard one

	Logprobs   bool // a chat client asked for them
	WantsUsage bool // a chat client asked for the usage chunk
	// ChatFields are a chat request's other members, and TemplateFields its
	// harmless chat_template_kwargs. Each member follows a comma.
	ChatFields, TemplateFields []byte
}

// Format is the shape that the answer's text must have.
type Format struct {
	JSON              bool // a JSON object, which follows Schema if there is one
	Name, Description span.Text
	Schema            Schema
	Strict            []byte // JSON
}

// Role is who a message is from.
type Role string

// The roles.
const (
	System     Role = "system"
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one turn, or one tool's result.
type Message struct {
	Role      Role
	Parts     []Part
	Reasoning []span.Text // an assistant's
	Sealed    []Sealed    // an assistant's
	Calls     []Call      // an assistant's
	CallID    span.Text   // the call that a result answers, as the client knows it
	// Listed says that a chat client sent the content as a list of parts.
	Listed     bool
	ChatFields []byte // as in Request
	Marker     *Marker
}

// PartKind says what a Part holds.
type PartKind uint8

// The kinds of part. Those from ImagePart on are media.
const (
	TextPart     PartKind = iota // Text
	ReminderPart                 // Text from the system, within another role's turn
	ToolPart                     // Tool, which is loaded at this point
	ImagePart                    // base64 in Text, its media type in Type, and Detail
	AudioPart                    // base64 in Text, and its format in Type
	LinkPart                     // an image's http or https URL in Text, and Detail
	PDFPart                      // base64 in Text
)

// Part is one piece of a message.
type Part struct {
	Kind               PartKind
	Text, Type, Detail span.Text
	Tool               *Tool
	Marker             *Marker
}

// Marker is where an OpenAI client asks a provider to cache the prompt up to.
type Marker struct {
	Field string // "cache_control" or "prompt_cache_breakpoint"
	Raw   []byte
	Long  bool // it asks for an hour or more
}

// Call is a tool call in the history.
type Call struct {
	ID, Name   span.Text // ID is as the client knows it
	Input      []byte    // a JSON object
	ChatFields []byte    // as in Request
}

// Tool is a function that the model may call.
type Tool struct {
	Name, Description span.Text
	Schema            Schema
	Strict            []byte // JSON
	// Deferred tools stay out of the prompt's start, and are shown by a ToolPart.
	Deferred bool
	// Origin is what a Responses client calls this tool.
	Origin Origin
}

// Origin is a Responses tool before it was flattened into a function.
type Origin struct{ Type, Namespace, Name string }

// Opening writes what comes before the assistant's first turn, which identifies
// a conversation and stays the same over its turns.
func (r *Request) Opening(h io.Writer) {
	for _, m := range r.Messages {
		if m.Role == Assistant {
			return
		}
		for _, p := range m.Parts {
			_, _ = h.Write(p.Text) // a hash takes every write
			_, _ = h.Write(separator)
		}
	}
}

var separator = []byte{0}

// Relaxed lists the schema keywords that are left out for a Profile's Grammar, for the log.
func (r *Request) Relaxed(grammar string) []string {
	relaxed := r.Format.Schema.relaxed(nil, "output format", grammar)
	for _, t := range r.Tools {
		if !t.Deferred && len(t.Schema.cuts) > 0 {
			relaxed = t.Schema.relaxed(relaxed, "tool "+printable(t.Name.String()), grammar)
		}
	}
	return relaxed
}

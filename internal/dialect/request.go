package dialect

import (
	"io"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

// Request is a generation request in no particular dialect.
//
// Body is its one source of truth, and every other field is a view of Body. So
// a request is never changed once it has been read: Rewrite makes a new one.
// Its texts and raw JSON point into Body; its strings do not.
type Request struct {
	// Body is the JSON that the request was read from, with any damaged UTF-8 repaired.
	Body []byte
	// Dialect is the Name of the Codec that read it.
	Dialect string
	// TextType is the type of a text block in that dialect.
	TextType string
	// ImageBlock appends an image as a block of that dialect, without its closing brace.
	ImageBlock func(dst []byte, image *Part) []byte
	// Native is true for a Messages request, whose Body Anthropic is sent in place of a translation.
	Native bool
	// NativeOnly is why the request cannot be translated, or nil if it can.
	NativeOnly *Error
	// Linked is why the request cannot go to a server that must fetch nothing, or nil if it can.
	Linked *Error

	Model  string
	Stream bool
	// MaxTokens is the client's output cap for each choice, or 0 if it set none.
	MaxTokens int64
	// Choices is how many answers were asked for. It is at least 1.
	Choices int64
	// EndUser is the person that the client says it acts for.
	EndUser string
	// Conversation is the client's own name for the conversation, if the body has one.
	Conversation string

	// RefersBack says that a Responses request needs earlier items. It has no Messages until it has been read with them.
	RefersBack bool
	// Storable says that later requests may refer back to this one's answer.
	Storable bool

	// Images counts the images, and MediaBytes is the size of their base64.
	Images, MediaBytes int
	// ToolBytes is the size of the tool definitions that are sent.
	ToolBytes int
	// SentBytes is the room that Server.AppendRequest needs. It is seldom too little.
	SentBytes int
	// Threaded says that the provider is asked to keep the conversation, so that later turns bring only what is new.
	Threaded bool
	// Unbounded names a thing that is sent on and has no upper bound on its cost, if any.
	Unbounded string
	// Notices name what was dropped that the client may miss, in printable ASCII.
	Notices []string
	// Repairs is what was mended as the request was read.
	Repairs repair.List

	// In Messages, neighbours of one role are one turn, and each call is followed by its result.
	Messages []Message
	// Prefill is true if the answer continues the last message, which is the assistant's.
	Prefill bool

	Tools []*Tool
	// DefinesTools is true if the body lists any tool, even one that is not sent on.
	DefinesTools bool
	// LoadsTools is true if more tools may be loaded as the conversation goes on.
	LoadsTools bool
	// ToolChoice is "auto", "none", "required" or "".
	ToolChoice string
	// ForcedTool names the one tool that must be called, or is nil.
	ForcedTool span.Text
	// WebSearch is nil unless the client asked for the server's own web search. That tool is not among Tools.
	WebSearch *WebSearch
	// Parallel says, in JSON, whether calls may be parallel.
	Parallel []byte

	// Temperature, TopP, TopK and Stop are JSON, as the client wrote it.
	Temperature, TopP, TopK, Stop []byte
	Format                        Format
	// Thinking is "on", "off" or "".
	Thinking string
	// ThinkingBudget is in tokens, or 0 if the client set none.
	ThinkingBudget int64
	Effort         string
	// Class is the service class that an OpenAI client asked for, or "" for the standard one.
	Class string

	// Logprobs and WantsUsage say that a chat client asked for log probabilities, and for the usage chunk.
	Logprobs, WantsUsage bool
	// ChatFields are a chat request's other members, and TemplateFields its
	// harmless chat_template_kwargs. Each member follows a comma.
	ChatFields, TemplateFields []byte

	// read is the dialect's reader, with which Rewrite reads an edited body.
	read      ReadFunc
	locations []location
	// lastAnswer counts the locations up to the assistant's last turn.
	lastAnswer int
	// pieces and growth are what the request has used of the limits in limits.go.
	pieces, growth int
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
	Role Role
	// Listed says that a chat client sent the content as a list of parts.
	Listed bool
	Parts  []Part
	// Only an assistant's message has Reasoning, Sealed and Calls.
	Reasoning []span.Text
	Sealed    []Sealed
	Calls     []Call
	// CallID is the call that a result answers, as the client knows it.
	CallID span.Text
	// ChatFields are a chat message's other members, each after a comma.
	ChatFields []byte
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
	// ID is the call's id as the client knows it.
	ID   span.Text
	Name span.Text
	// Input is a JSON object.
	Input []byte
	// ChatFields are a chat call's other members, each after a comma.
	ChatFields []byte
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

	// unreadSchema is set only while the request is being read.
	unreadSchema span.Value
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

package messages

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// defaultCap is the max_tokens of a request that has none. Every current model allows as much.
const defaultCap = 32000

// Server is the dialect as Anthropic speaks it.
type Server struct {
	// Name is the provider's, under which its reasoning is sealed, and Model the id that it is asked for.
	Name, Model string
	Signatures  Signatures // may be nil
}

// Signatures knows which provider gave a thinking block that went to a client as it came.
type Signatures interface {
	Issued(provider string, signature span.Text)
	// Foreign is false for a signature of which nothing is known.
	Foreign(provider string, signature span.Text) bool
}

// Path implements dialect.Server.
func (Server) Path() string { return "/messages" }

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error { return chat.ReadError(status, body) }

// Check implements dialect.Server.
func (server Server) Check(req *dialect.Request) (dialect.Fit, error) {
	if req.Native != nil {
		return server.checkNative(parse(req.Native)), nil
	}
	refuse := func(message string) (dialect.Fit, error) {
		return dialect.Fit{}, &dialect.Error{Status: http.StatusBadRequest, Message: message}
	}
	switch {
	case req.NativeOnly != nil:
		return dialect.Fit{}, req.NativeOnly
	case req.Embeds:
		return refuse("this model does not make embeddings")
	case req.Choices > 1:
		return refuse("n: must be 1 for this model")
	case req.Has(dialect.AudioPart):
		return refuse("input_audio is not supported by this model")
	}
	fit := dialect.Fit{Notices: req.Notices}
	server.sampling(req, &fit)
	dialect.KeepFields(req.ChatFields, func(name string) bool {
		if !strings.Contains(name, "cache") { // markers are placed in any case
			fit.Notice("%s dropped: this provider is not sent it", name)
		}
		return false
	})
	if req.Class != "" {
		fit.Notice("service_tier dropped: this provider is not sent it")
	}
	fit.PDF = req.Has(dialect.PDFPart)
	return fit, nil
}

// AppendRequest implements dialect.Server.
func (server Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	if req.Native != nil {
		return server.appendNative(dst, parse(req.Native), s, false)
	}
	return server.compose(dst, req, s)
}

// AppendCountRequest appends the body that asks for the length of req's prompt.
func (server Server) AppendCountRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	body := req.Native
	if body == nil {
		body = server.compose(nil, req, s)
	}
	return server.appendNative(dst, parse(body), s, true)
}

// parse reads JSON that is known to be valid.
func parse(body []byte) span.Value {
	root, _ := new(span.Doc).Parse(body)
	return root
}

var claudeName = regexp.MustCompile(`claude-(?:[a-z]+-)?(\d)(?:[-.](\d)\b)?`)

// The versions from which a model thinks adaptively, and refuses sampling fields.
const adaptiveFrom, fixedSamplingFrom = 46, 47

// versionOf is 45 for claude-haiku-4-5. It is 0 for another maker's model, and high for a preview.
func versionOf(id string) int {
	name := claudeName.FindStringSubmatch(id)
	if name == nil && strings.Contains(id, "claude-") {
		return 99
	} else if name == nil {
		return 0
	}
	version, _ := strconv.Atoi((name[1] + name[2] + "0")[:2])
	return version
}

// clientTools are those that Anthropic defines and the client runs.
var clientTools = regexp.MustCompile(`^(custom$|(bash|text_editor|computer|browser|memory)_)`)

func (server Server) checkNative(root span.Value) dialect.Fit {
	fit := dialect.Fit{Class: dialect.ClassOf(root.Get("speed"))}
	for tool := range root.Get("tools").Items() {
		checkTool(tool, &fit)
	}
	for _, name := range [...]string{"mcp_servers", "container", "thread", "fallbacks", "compaction"} {
		if v := root.Get(name); v.Set() && (v.Kind() != span.Array || !v.Empty()) {
			fit.Unbind(name)
		}
	}
	for edit := range root.Get("context_management").Get("edits").Items() {
		if kind := edit.Get("type").String(); strings.HasPrefix(kind, "compact") {
			fit.Unbind("the context_management edit " + kind)
		}
	}
	for m := range root.Get("messages").Items() {
		checkBlocks(m.Get("content"), &fit)
	}
	if root.Get("thinking").Get("type").Is("enabled") && server.lacksThinking(root.Get("messages")) {
		fit.Notice("thinking dropped until this turn ends: another model began it")
	}
	return fit
}

func checkTool(tool span.Value, fit *dialect.Fit) {
	if kind := tool.Get("type"); kind.Set() && !clientTools.Match(kind.Word()) {
		fit.Unbind("the server tool " + tool.Get("name").Or(kind).String())
	}
}

func checkBlocks(content span.Value, fit *dialect.Fit) {
	for block := range content.Items() {
		switch source := block.Get("source"); {
		case block.Get("type").Is("image"):
		case source.Get("type").Is("url"), source.Get("type").Is("file"), block.Get("file_id").Set():
			fit.Unbind("a document by URL or file id")
		case source.Get("media_type").Is("application/pdf"):
			fit.PDF = true
		}
		checkTool(block.Get("tool").Get("definition"), fit)
		checkBlocks(block.Get("content"), fit)
	}
}

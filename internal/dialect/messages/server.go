package messages

import (
	"net/http"
	"regexp"
	"slices"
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
	// Name is the provider's, under which its reasoning is sealed.
	Name string
	// Model is the id that the provider is asked for.
	Model string
	// Signatures may be nil.
	Signatures Signatures
}

// Signatures knows which provider gave a thinking block that went to a client as it came.
type Signatures interface {
	// Issued notes that a provider gave a signature.
	Issued(provider string, signature span.Text)
	// Foreign reports whether another provider gave it. It is false if nothing is known.
	Foreign(provider string, signature span.Text) bool
}

// Path implements dialect.Server.
func (Server) Path() string { return "/messages" }

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error { return chat.ReadError(status, body) }

// Check implements dialect.Server.
func (server Server) Check(req *dialect.Request) (dialect.Fit, error) {
	if passesThrough(req, dialect.Template{}) {
		fit := server.checkNative(req.Body)
		server.noteRepairs(req, &fit)
		return fit, nil
	}
	if err := refusalOf(req); err != nil {
		return dialect.Fit{}, err
	}
	fit := dialect.Fit{Notices: req.Notices, Repairs: req.Repairs, PDF: req.Has(dialect.PDFPart)}
	server.noteRepairs(req, &fit)
	server.sampling(req, &fit)
	appendStopSequences(nil, req.Stop, &fit)
	if req.Prefill && !server.takesPrefill(req) {
		fit.Notice("prefill dropped: the model answers the last message rather than continuing it")
	}
	if schema, _ := outputFormat(req.Format); schema == nil && req.Format.Schema.Raw != nil {
		fit.Notice("the output's schema sent as an instruction: this provider cannot enforce one that is recursive or open")
	}
	for name := range span.SplitMembers(req.ChatFields) {
		if !strings.Contains(string(name.Keyword()), "cache") { // Cache markers are placed in any case.
			fit.Notice("%s dropped: this provider is not sent it", name)
		}
	}
	if req.Class != "" {
		fit.Notice("service_tier dropped: this provider is not sent it")
	}
	return fit, nil
}

// refusalOf returns why a request cannot be translated for Anthropic, or nil.
func refusalOf(req *dialect.Request) *dialect.Error {
	var message string
	switch {
	case req.NativeOnly != nil:
		return req.NativeOnly
	case req.Choices > 1:
		message = "n: must be 1 for this model"
	case req.Has(dialect.AudioPart):
		message = "input_audio is not supported by this model"
	default:
		return nil
	}
	return &dialect.Error{Status: http.StatusBadRequest, Message: message}
}

// AppendRequest implements dialect.Server.
func (server Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	fittingRoom := min(req.ToolBytes, dialect.MaxFittedSchemas) / 2 // A keyword grows when it moves to a description.
	dst = slices.Grow(dst, req.SentBytes+fittingRoom)
	if passesThrough(req, s.Template) {
		return server.appendNative(dst, req.Body, s, server.nativeEdits(req, s))
	}
	return server.compose(dst, req, s)
}

// AppendCountRequest appends the body that asks for the length of req's prompt.
func (server Server) AppendCountRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	body := req.Body
	edits := server.nativeEdits(req, s)
	if !passesThrough(req, s.Template) {
		body = server.compose(nil, req, s)
		edits = nativeEdits{}
	}
	edits.counting = true
	return server.appendNative(slices.Grow(dst, req.SentBytes), body, s, edits)
}

var claudeName = regexp.MustCompile(`claude-(?:[a-z]+-)?(\d)(?:[-.](\d)\b)?`)

const (
	// adaptiveFrom is the first version that thinks adaptively.
	adaptiveFrom = 46
	// fixedSamplingFrom is the first version that refuses sampling fields.
	fixedSamplingFrom = 47
	// previewVersion stands for a Claude model whose name has no version.
	previewVersion = 99
)

// versionOf returns 45 for claude-haiku-4-5, and 0 for another maker's model.
func versionOf(id string) int {
	name := claudeName.FindStringSubmatch(id)
	switch {
	case name != nil:
		major, _ := strconv.Atoi(name[1])
		minor, _ := strconv.Atoi(name[2]) // It is 0 if the name has none.
		return major*10 + minor
	case strings.Contains(id, "claude-"):
		return previewVersion
	}
	return 0
}

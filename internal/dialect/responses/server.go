package responses

import (
	"net/http"
	"slices"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// Server is the dialect as OpenAI speaks it. It takes what Chat does, which must be OpenAI's.
type Server struct{ Chat chat.Server }

// Path implements dialect.Server.
func (Server) Path() string { return "/responses" }

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error { return chat.ReadError(status, body) }

// isShared reports whether a field of Chat Completions means the same here.
func isShared(name string) bool {
	return name == "service_tier" || strings.HasPrefix(name, "prompt_cache_")
}

// Check implements dialect.Server.
func (server Server) Check(req *dialect.Request) (dialect.Fit, error) {
	if req.Choices > 1 || req.Has(dialect.AudioPart) {
		return dialect.Fit{}, &dialect.Error{Status: http.StatusBadRequest, Message: "this model takes no audio, and no n above 1, in such a request"}
	}
	sent := *req
	fit := dialect.Fit{Notices: req.Notices}
	sent.ChatFields = dialect.KeepFields(req.ChatFields, func(name string) bool {
		if !isShared(name) {
			fit.Notice("%s dropped: this provider is not sent it", name)
		}
		return isShared(name)
	})
	sent.Notices = fit.Notices
	return server.Chat.Check(&sent)
}

// AppendRequest implements dialect.Server.
func (server Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	req, _ = server.Chat.Adapt(req, s.Thinking)
	dst = slices.Grow(dst, req.SentBytes)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	dst = appendTools(dst, req)
	dst = append(dst, `,"input":[`...)
	for i := range req.Messages {
		dst = appendMessage(dst, &req.Messages[i], server.Chat.Name)
	}
	dst = append(dst, `],"store":false,"include":["reasoning.encrypted_content"]`...)
	if s.MaxTokens > 0 {
		dst = span.AppendInt(dst, `,"max_output_tokens":`, s.MaxTokens)
	}
	if req.Effort != "" {
		dst = span.AppendText(dst, `,"reasoning":{"effort":`, span.Escape(req.Effort))
		dst = append(dst, '}')
	}
	dst = span.AppendRaw(dst, `,"temperature":`, req.Temperature)
	dst = span.AppendRaw(dst, `,"top_p":`, req.TopP)
	dst = appendFormat(dst, req.Format)
	dst = append(dst, dialect.KeepFields(req.ChatFields, isShared)...)
	dst = span.AppendBool(dst, `,"stream":`, s.Stream)
	return append(dst, '}')
}

func appendTools(dst []byte, req *dialect.Request) []byte {
	if len(req.Tools) == 0 {
		return dst
	}
	dst = append(dst, `,"tools":[`...)
	for _, t := range req.Tools {
		dst = appendTool(span.AppendComma(dst), t)
	}
	dst = append(dst, ']')
	if req.ForcedTool != nil {
		dst = span.AppendText(dst, `,"tool_choice":{"type":"function","name":`, req.ForcedTool)
		dst = append(dst, '}')
	} else if req.ToolChoice != "" {
		dst = span.AppendText(dst, `,"tool_choice":`, span.Text(req.ToolChoice))
	}
	return span.AppendRaw(dst, `,"parallel_tool_calls":`, req.Parallel)
}

func appendTool(dst []byte, t *dialect.Tool) []byte {
	dst = span.AppendText(dst, `{"type":"function","name":`, t.Name)
	dst = span.AppendText(dst, `,"description":`, t.Description)
	if len(t.Schema.Raw) <= len("{}") {
		dst = append(dst, `,"parameters":{"type":"object","properties":{}}`...)
	} else {
		dst = span.AppendRaw(dst, `,"parameters":`, t.Schema.Raw)
	}
	dst = appendStrict(dst, t.Strict)
	return append(dst, '}')
}

// appendStrict always writes the member, since in this dialect its default is true.
func appendStrict(dst, strict []byte) []byte {
	return span.AppendBool(dst, `,"strict":`, string(strict) == "true")
}

// textOr returns text, or fallback if text is empty.
func textOr(text span.Text, fallback string) span.Text {
	if len(text) == 0 {
		return span.Text(fallback)
	}
	return text
}

func appendFormat(dst []byte, f dialect.Format) []byte {
	switch {
	case !f.JSON:
		return dst
	case f.Schema.Raw == nil:
		return append(dst, `,"text":{"format":{"type":"json_object"}}`...)
	}
	dst = span.AppendText(dst, `,"text":{"format":{"type":"json_schema","name":`, textOr(f.Name, "response"))
	dst = appendStrict(dst, f.Strict)
	dst = span.AppendText(dst, `,"description":`, f.Description)
	dst = span.AppendRaw(dst, `,"schema":`, f.Schema.Raw)
	return append(dst, "}}"...)
}

// appendMessage appends the items of one message. issuer names the provider, which gets its own reasoning back.
func appendMessage(dst []byte, m *dialect.Message, issuer string) []byte {
	switch m.Role {
	case dialect.Assistant:
		return appendAssistantItems(dst, m, issuer)
	case dialect.ToolResult:
		dst = span.AppendText(span.AppendComma(dst), `{"type":"function_call_output","call_id":`, m.CallID)
		dst = append(dst, `,"output":`...)
	default:
		dst = span.AppendText(span.AppendComma(dst), `{"role":`, span.Text(m.Role))
		dst = append(dst, `,"content":`...)
	}
	dst = appendParts(dst, m.Parts)
	return append(dst, '}')
}

func appendAssistantItems(dst []byte, m *dialect.Message, issuer string) []byte {
	reasoning := func(data span.Text) {
		dst = span.AppendText(span.AppendComma(dst), `{"type":"reasoning","summary":[],"encrypted_content":`, data)
		dst = append(dst, '}')
	}
	text := func(p *dialect.Part) {
		if p.Kind == dialect.TextPart && len(p.Text) > 0 {
			dst = span.AppendText(span.AppendComma(dst), `{"role":"assistant","content":[{"type":"output_text","text":`, p.Text)
			dst = append(dst, "}]}"...)
		}
	}
	call := func(c *dialect.Call) {
		dst = span.AppendText(span.AppendComma(dst), `{"type":"function_call","call_id":`, c.ID)
		dst = span.AppendText(dst, `,"name":`, c.Name)
		dst = append(dst, `,"arguments":"`...)
		dst = span.AppendEscaped(dst, c.Input)
		dst = append(dst, `"}`...)
	}
	m.Replay(issuer, reasoning, text, call)
	return dst
}

func appendParts(dst []byte, parts []dialect.Part) []byte {
	if len(parts) == 0 {
		return append(dst, `""`...)
	}
	dst = append(dst, '[')
	for i := range parts {
		dst = appendPart(span.AppendComma(dst), &parts[i])
	}
	return append(dst, ']')
}

func appendPart(dst []byte, p *dialect.Part) []byte {
	dst = p.Marker.Append(openPart(dst, p))
	return append(dst, '}')
}

// openPart appends a part without its marker and its closing brace.
func openPart(dst []byte, p *dialect.Part) []byte {
	switch p.Kind {
	case dialect.PDFPart:
		dst = append(dst, `{"type":"input_file","filename":"document.pdf","file_data":`...)
		dst = p.AppendURL(dst)
	case dialect.ImagePart, dialect.LinkPart:
		dst = span.AppendText(dst, `{"type":"input_image","detail":`, textOr(p.Detail, "auto"))
		dst = append(dst, `,"image_url":`...)
		dst = p.AppendURL(dst)
	default:
		dst = span.AppendText(dst, `{"type":"input_text","text":`, p.Text)
	}
	return dst
}

package responses

import (
	"cmp"
	"net/http"
	"strconv"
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

// shared reports whether a field of Chat Completions means the same here.
func shared(name string) bool {
	return name == "service_tier" || strings.HasPrefix(name, "prompt_cache_")
}

// Check implements dialect.Server.
func (server Server) Check(req *dialect.Request) (dialect.Fit, error) {
	if req.Choices > 1 || req.Has(dialect.AudioPart) {
		return dialect.Fit{}, &dialect.Error{Status: http.StatusBadRequest, Message: "this model takes no audio, and no n above 1, in such a request"}
	}
	sent, dropped := *req, dialect.Fit{Notices: req.Notices}
	sent.ChatFields = dialect.KeepFields(req.ChatFields, func(name string) bool {
		if !shared(name) {
			dropped.Notice("%s dropped: this provider is not sent it", name)
		}
		return shared(name)
	})
	sent.Notices = dropped.Notices
	return server.Chat.Check(&sent)
}

// AppendRequest implements dialect.Server.
func (server Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	req, _ = server.Chat.Adapt(req, s.Thinking)
	dst = append(appendTools(span.AppendText(dst, `{"model":`, span.Escape(s.Model)), req), `,"input":[`...)
	for i := range req.Messages {
		dst = appendMessage(dst, &req.Messages[i], server.Chat.Name)
	}
	dst = append(dst, `],"store":false,"include":["reasoning.encrypted_content"]`...)
	if s.MaxTokens > 0 {
		dst = span.AppendInt(dst, `,"max_output_tokens":`, s.MaxTokens)
	}
	if req.Effort != "" {
		dst = append(span.AppendText(dst, `,"reasoning":{"effort":`, span.Escape(req.Effort)), '}')
	}
	dst = span.AppendRaw(span.AppendRaw(dst, `,"temperature":`, req.Temperature), `,"top_p":`, req.TopP)
	dst = append(appendFormat(dst, req.Format), dialect.KeepFields(req.ChatFields, shared)...)
	return append(strconv.AppendBool(append(dst, `,"stream":`...), s.Stream), '}')
}

func appendTools(dst []byte, req *dialect.Request) []byte {
	if len(req.Tools) == 0 {
		return dst
	}
	dst = append(dst, `,"tools":[`...)
	for _, t := range req.Tools {
		dst = span.AppendText(span.AppendComma(dst), `{"type":"function","name":`, t.Name)
		dst = span.AppendText(dst, `,"description":`, t.Description)
		if len(t.Schema.Raw) <= len("{}") {
			dst = append(dst, `,"parameters":{"type":"object","properties":{}}`...)
		} else {
			dst = span.AppendRaw(dst, `,"parameters":`, t.Schema.Raw)
		}
		dst = append(dst, `,"strict":`+cmp.Or(string(t.Strict), "false")+"}"...) // here the default is true
	}
	if dst = append(dst, ']'); req.ForcedTool != nil {
		dst = append(span.AppendText(dst, `,"tool_choice":{"type":"function","name":`, req.ForcedTool), '}')
	} else if req.ToolChoice != "" {
		dst = span.AppendText(dst, `,"tool_choice":`, span.Text(req.ToolChoice))
	}
	return span.AppendRaw(dst, `,"parallel_tool_calls":`, req.Parallel)
}

func appendFormat(dst []byte, f dialect.Format) []byte {
	switch {
	case !f.JSON:
		return dst
	case f.Schema.Raw == nil:
		return append(dst, `,"text":{"format":{"type":"json_object"}}`...)
	}
	dst = append(dst, `,"text":{"format":{"type":"json_schema","name":"`+cmp.Or(string(f.Name), "response")+`","strict":`+cmp.Or(string(f.Strict), "false")...)
	return append(span.AppendRaw(span.AppendText(dst, `,"description":`, f.Description), `,"schema":`, f.Schema.Raw), "}}"...)
}

func appendMessage(dst []byte, m *dialect.Message, issuer string) []byte {
	switch m.Role {
	case dialect.ToolResult:
		dst = span.AppendText(span.AppendComma(dst), `{"type":"function_call_output","call_id":`, m.CallID)
		return append(appendParts(append(dst, `,"output":`...), m.Parts), '}')
	case dialect.User, dialect.System:
		dst = span.AppendText(span.AppendComma(dst), `{"role":`, span.Text(m.Role))
		return append(appendParts(append(dst, `,"content":`...), m.Parts), '}')
	default:
	}
	m.Replay(issuer, func(data span.Text) {
		dst = append(span.AppendText(span.AppendComma(dst), `{"type":"reasoning","summary":[],"encrypted_content":`, data), '}')
	}, func(p *dialect.Part) {
		if p.Kind == dialect.TextPart && len(p.Text) > 0 {
			dst = append(span.AppendText(span.AppendComma(dst), `{"role":"assistant","content":[{"type":"output_text","text":`, p.Text), "}]}"...)
		}
	}, func(c *dialect.Call) {
		dst = span.AppendText(span.AppendText(span.AppendComma(dst), `{"type":"function_call","call_id":`, c.ID), `,"name":`, c.Name)
		dst = append(span.AppendEscaped(append(dst, `,"arguments":"`...), c.Input), `"}`...)
	})
	return dst
}

func appendParts(dst []byte, parts []dialect.Part) []byte {
	if len(parts) == 0 {
		return append(dst, `""`...)
	}
	dst = append(dst, '[')
	for i := range parts {
		p := &parts[i]
		switch dst = span.AppendComma(dst); p.Kind {
		case dialect.PDFPart:
			dst = p.AppendURL(append(dst, `{"type":"input_file","filename":"document.pdf","file_data":`...))
		case dialect.ImagePart, dialect.LinkPart:
			dst = p.AppendURL(append(dst, `{"type":"input_image","detail":"`+cmp.Or(string(p.Detail), "auto")+`","image_url":`...))
		default:
			dst = span.AppendText(dst, `{"type":"input_text","text":`, p.Text)
		}
		dst = append(p.Marker.Append(dst), '}')
	}
	return append(dst, ']')
}

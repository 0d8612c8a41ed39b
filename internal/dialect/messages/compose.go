package messages

import (
	"bytes"
	"cmp"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// efforts maps the clients' effort levels to Anthropic's.
var efforts = map[string]string{"minimal": "low", "low": "low", "medium": "medium", "high": "high", "xhigh": "xhigh", "max": "max"}

// compose appends the translation of a request that came in another dialect.
func (server Server) compose(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	req = req.ForProvider()
	req.RenameCalls()
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	dst = span.AppendInt(dst, `,"max_tokens":`, cmp.Or(s.MaxTokens, defaultCap))
	dst = appendTools(dst, req)
	dst = arrange(req, server.Name).append(dst)
	sampling := server.sampling(req, &dialect.Fit{})
	dst = append(dst, sampling...)
	dst = appendStopSequences(dst, req.Stop)

	effort := server.effort(req)
	thinking := cmp.Or(s.Thinking, req.Thinking)
	wantsThinking := thinking == "on" || thinking == "" && effort != ""
	allowsThinking := sampling == nil && req.ForcedTool == nil && req.ToolChoice != "required" && !req.Prefill
	if wantsThinking && allowsThinking && versionOf(server.Model) >= adaptiveFrom {
		dst = append(dst, `,"thinking":{"type":"adaptive","display":"summarized"}`...)
	}
	dst = appendOutputConfig(dst, effort, req.Format.Schema.Raw)
	dst = span.AppendBool(dst, `,"stream":`, s.Stream)
	return append(dst, '}')
}

// appendStopSequences takes a list, or the lone string that a chat client may send.
func appendStopSequences(dst, stop []byte) []byte {
	if !bytes.HasPrefix(stop, []byte(`"`)) {
		return span.AppendRaw(dst, `,"stop_sequences":`, stop)
	}
	dst = span.AppendRaw(dst, `,"stop_sequences":[`, stop)
	return append(dst, ']')
}

// effort returns the nearest level to the client's that the model takes, or "".
func (server Server) effort(req *dialect.Request) string {
	version := versionOf(server.Model)
	effort := efforts[req.Effort]
	switch {
	case version < adaptiveFrom:
		return ""
	case version == adaptiveFrom && effort == "xhigh":
		return "high"
	}
	return effort
}

func appendOutputConfig(dst []byte, effort string, schema []byte) []byte {
	if effort == "" && schema == nil {
		return dst
	}
	dst = append(dst, `,"output_config":{`...)
	if effort != "" {
		dst = span.AppendText(dst, `"effort":`, span.Text(effort))
	}
	if schema != nil {
		dst = span.AppendRaw(span.AppendComma(dst), `"format":{"type":"json_schema","schema":`, schema)
		dst = append(dst, '}')
	}
	return append(dst, '}')
}

// sampling returns the one sampling member that the model takes, if any, and notes the rest in fit.
func (server Server) sampling(req *dialect.Request, fit *dialect.Fit) (sent []byte) {
	temperature := req.Temperature
	if t, _ := strconv.ParseFloat(string(temperature), 64); t > 1 { // OpenAI's scale goes to 2.
		temperature = []byte("1")
	}
	for _, m := range [...]member{{"temperature", temperature}, {"top_p", req.TopP}, {"top_k", req.TopK}} {
		switch {
		case m.raw == nil:
		case sent != nil, versionOf(server.Model) >= fixedSamplingFrom:
			fit.Notice("%s dropped: this model does not take it", m.name)
		default:
			sent = span.AppendRaw(nil, `,"`+m.name+`":`, m.raw)
		}
	}
	return sent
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
	return appendToolChoice(dst, req)
}

func appendTool(dst []byte, t *dialect.Tool) []byte {
	dst = span.AppendText(dst, `{"name":`, t.Name)
	if len(t.Description) > 0 {
		dst = span.AppendText(dst, `,"description":`, t.Description)
	}
	if string(t.Strict) == "true" {
		dst = append(dst, `,"strict":true`...)
	}
	dst = append(dst, `,"input_schema":`...)
	dst = appendSchema(dst, t.Schema.Raw)
	return append(dst, '}')
}

// appendSchema adds the type that Anthropic needs and OpenAI implies. raw may be nil.
func appendSchema(dst, raw []byte) []byte {
	const noArguments = `{"type":"object","properties":{}}`
	if raw == nil {
		return append(dst, noArguments...)
	}
	doc := span.Borrow()
	defer doc.Return()
	schema, _ := doc.ParseOutline(raw, 1) // It is a part of the request's body.
	switch {
	case schema.Get("type").Set():
		return append(dst, raw...)
	case schema.Empty():
		return append(dst, noArguments...)
	}
	dst = append(dst, raw[:len(raw)-1]...)
	return append(dst, `,"type":"object"}`...)
}

func appendToolChoice(dst []byte, req *dialect.Request) []byte {
	dst = append(dst, `,"tool_choice":{"type":`...)
	switch {
	case req.ForcedTool != nil:
		dst = span.AppendText(dst, `"tool","name":`, req.ForcedTool)
	case req.ToolChoice == "none":
		return append(dst, `"none"}`...)
	case req.ToolChoice == "required":
		dst = append(dst, `"any"`...)
	default:
		dst = append(dst, `"auto"`...)
	}
	if string(req.Parallel) == "false" {
		dst = append(dst, `,"disable_parallel_tool_use":true`...)
	}
	return append(dst, '}')
}

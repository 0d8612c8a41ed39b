package messages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// efforts maps the clients' effort levels to Anthropic's.
var efforts = map[string]string{"minimal": "low", "low": "low", "medium": "medium", "high": "high", "xhigh": "xhigh", "max": "max"}

// compose appends the translation of a request that cannot pass through.
func (server Server) compose(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	req = req.ForProvider()
	req.RenameCalls()
	if server.unforces(req, s.Template) {
		req.Unforce()
	}
	req.Prefill = req.Prefill && server.takesPrefill(req)
	schema, instruction := outputFormat(req.Format)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	dst = span.AppendInt(dst, `,"max_tokens":`, cmp.Or(s.MaxTokens, defaultCap))
	dst = appendTools(dst, req)
	dst = arrange(req, server.Name, instruction).append(dst)
	sampling := server.sampling(req, &dialect.Fit{})
	dst = append(dst, sampling...)
	dst = appendStopSequences(dst, req.Stop, &dialect.Fit{})

	effort := server.effort(req)
	thinking := cmp.Or(s.Thinking, req.Thinking)
	wantsThinking := thinking == "on" || thinking == "" && effort != ""
	allowsThinking := sampling == nil && !req.ForcesCall() && !req.Prefill
	if wantsThinking && allowsThinking && versionOf(server.Model) >= adaptiveFrom {
		dst = append(dst, `,"thinking":{"type":"adaptive","display":"summarized"}`...)
	}
	dst = appendOutputConfig(dst, effort, schema)
	dst = span.AppendBool(dst, `,"stream":`, s.Stream)
	return append(dst, '}')
}

// takesPrefill reports whether the model continues the request's last message. None continues white space.
func (server Server) takesPrefill(req *dialect.Request) bool {
	parts := req.Messages[len(req.Messages)-1].Parts
	if len(parts) == 0 || versionOf(server.Model) >= adaptiveFrom {
		return false
	}
	text := parts[len(parts)-1].Text.String()
	return text == strings.TrimRightFunc(text, unicode.IsSpace)
}

// appendStopSequences takes a list, or the lone string that a chat client may send. It notes in fit the blank ones, which Anthropic refuses.
func appendStopSequences(dst, stop []byte, fit *dialect.Fit) []byte {
	written := span.Outline(stop, 1)
	var list []byte
	for _, sequence := range slices.AppendSeq([]span.Value{written}, written.Items()) {
		switch {
		case sequence.Kind() != span.String:
		case sequence.Text().Blank():
			fit.Notice("a stop sequence of white space dropped: this provider does not take it")
		default:
			list = append(span.AppendComma(list), sequence.Raw()...)
		}
	}
	if list == nil {
		return dst
	}
	dst = span.AppendRaw(dst, `,"stop_sequences":[`, list)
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
	var tools toolFitter
	for _, t := range req.Tools {
		dst = appendTool(span.AppendComma(dst), t, &tools)
	}
	dst = append(dst, ']')
	return appendToolChoice(dst, req)
}

func appendTool(dst []byte, t *dialect.Tool, tools *toolFitter) []byte {
	schema, strict := tools.fit(t.Schema.Raw, string(t.Strict) == "true")
	dst = span.AppendText(dst, `{"name":`, t.Name)
	if len(t.Description) > 0 {
		dst = span.AppendText(dst, `,"description":`, t.Description)
	}
	if strict {
		dst = append(dst, `,"strict":true`...)
	}
	dst = span.AppendRaw(dst, `,"input_schema":`, schema.Raw)
	return append(dst, '}')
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

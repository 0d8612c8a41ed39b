package messages

import (
	"bytes"
	"cmp"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

var efforts = map[string]string{"minimal": "low", "low": "low", "medium": "medium", "high": "high", "xhigh": "xhigh", "max": "max"}

// compose appends a request that is not Native.
func (server Server) compose(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	req = req.ForProvider()
	req.RenameCalls()
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	dst = span.AppendInt(dst, `,"max_tokens":`, cmp.Or(s.MaxTokens, defaultCap))
	dst = arrange(req, server.Name).append(appendTools(dst, req))
	sampling := server.sampling(req, &dialect.Fit{})
	if dst = append(dst, sampling...); bytes.HasPrefix(req.Stop, []byte(`"`)) {
		dst = append(span.AppendRaw(dst, `,"stop_sequences":[`, req.Stop), ']')
	} else {
		dst = span.AppendRaw(dst, `,"stop_sequences":`, req.Stop)
	}

	var output members
	if version := versionOf(server.Model); version >= adaptiveFrom {
		effort, thinking := efforts[req.Effort], cmp.Or(s.Thinking, req.Thinking)
		if effort == "xhigh" && version == adaptiveFrom {
			effort = "high"
		}
		if effort != "" {
			output.set("effort", strconv.AppendQuote(nil, effort))
		}
		free := sampling == nil && req.ForcedTool == nil && req.ToolChoice != "required" && !req.Prefill // thinking goes with none of these
		if free && (thinking == "on" || thinking == "" && effort != "") {
			dst = append(dst, `,"thinking":{"type":"adaptive","display":"summarized"}`...)
		}
	}
	if schema := req.Format.Schema.Raw; schema != nil {
		output.set("format", append(span.AppendRaw(nil, `{"type":"json_schema","schema":`, schema), '}'))
	}
	if output != nil {
		dst = output.appendObject(append(dst, `,"output_config":`...))
	}
	return append(strconv.AppendBool(append(dst, `,"stream":`...), s.Stream), '}')
}

// sampling returns the one sampling member that the model takes, if any.
func (server Server) sampling(req *dialect.Request, fit *dialect.Fit) (sent []byte) {
	temperature := req.Temperature
	if t, _ := strconv.ParseFloat(string(temperature), 64); t > 1 { // OpenAI's scale goes to 2
		temperature = []byte("1")
	}
	for _, m := range [...]member{{"temperature", temperature}, {"top_p", req.TopP}, {"top_k", req.TopK}} {
		if m.raw != nil && (sent != nil || versionOf(server.Model) >= fixedSamplingFrom) {
			fit.Notice("%s dropped: this model does not take it", m.name)
		} else {
			sent = span.AppendRaw(sent, `,"`+m.name+`":`, m.raw)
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
		if dst = span.AppendText(span.AppendComma(dst), `{"name":`, t.Name); len(t.Description) > 0 {
			dst = span.AppendText(dst, `,"description":`, t.Description)
		}
		if string(t.Strict) == "true" {
			dst = append(dst, `,"strict":true`...)
		}
		dst = append(appendSchema(append(dst, `,"input_schema":`...), t.Schema.Raw), '}')
	}
	dst = append(dst, `],"tool_choice":{"type":`...)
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

// appendSchema adds the type that Anthropic needs and OpenAI implies.
func appendSchema(dst, raw []byte) []byte {
	switch schema := parse(raw); {
	case schema.Get("type").Set():
		return append(dst, raw...)
	case schema.Empty():
		return append(dst, `{"type":"object","properties":{}}`...)
	}
	return append(append(dst, raw[:len(raw)-1]...), `,"type":"object"}`...)
}

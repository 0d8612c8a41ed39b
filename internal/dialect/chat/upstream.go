package chat

import (
	"slices"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// AppendRequest implements dialect.Server. The same arguments always give the same bytes.
func (server Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	if server.API == Engine {
		req, _, _ = forEngine(req) // Check has reported the error, and what caused it is left out
	} else {
		req, _ = server.Adapt(req, s.Thinking)
	}
	if s.Template.NoForcedCalls && server.API != Engine {
		req.Unforce()
	}
	if s.Template.CompilesSchemas && server.API != Engine {
		req.RelaxSchemas()
		s.Grammar = ""
	}
	u := upstream{
		Request: req, api: server.API, s: &s,
		schemas:  &dialect.SchemaWriter{Grammar: s.Grammar},
		dispatch: req.LoadsTools && s.Grammar == dialect.GrammarLlamaCpp,
	}
	dst = slices.Grow(dst, req.SentBytes)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	dst = u.appendTools(dst)
	dst = u.appendMessages(dst)
	if s.MaxTokens > 0 && u.api == OpenAI {
		dst = span.AppendInt(dst, `,"max_completion_tokens":`, s.MaxTokens)
	} else if s.MaxTokens > 0 {
		dst = span.AppendInt(dst, `,"max_tokens":`, s.MaxTokens)
	}
	if req.Choices > 1 {
		dst = span.AppendInt(dst, `,"n":`, req.Choices)
	}
	dst = span.AppendRaw(dst, `,"temperature":`, req.Temperature)
	dst = span.AppendRaw(dst, `,"top_p":`, req.TopP)
	dst = span.AppendRaw(dst, `,"top_k":`, req.TopK)
	dst = span.AppendRaw(dst, `,"stop":`, req.Stop)
	dst = u.appendFormat(dst)
	if u.api == Engine {
		dst = u.appendThinking(dst)
	} else if req.Effort != "" {
		dst = span.AppendText(dst, `,"reasoning_effort":`, span.Escape(req.Effort))
	}
	dst = append(dst, req.ChatFields...)
	if req.Prefill {
		dst = append(dst, `,"continue_final_message":true,"add_generation_prompt":false`...)
	}
	if s.Salts && s.Salt != "" {
		dst = span.AppendText(dst, `,"cache_salt":`, span.Text(s.CacheSalt()))
	}
	return s.AppendStreaming(dst)
}

// upstream writes the body of one attempt.
type upstream struct {
	*dialect.Request
	api      API
	s        *dialect.Sending
	schemas  *dialect.SchemaWriter
	dispatch bool // deferred tools are called through the dispatcher
}

func (u upstream) appendTools(dst []byte) []byte {
	// llama.cpp ignores a named choice, so it is given no other tool to choose.
	only := u.ForcedTool != nil && u.s.Grammar == dialect.GrammarLlamaCpp
	before := len(dst)
	dst = append(dst, `,"tools":[`...)
	for _, t := range u.Tools {
		if !t.Deferred && (!only || t.Name.String() == u.ForcedTool.String()) {
			dst = append(span.AppendComma(dst), `{"type":"function","function":`...)
			dst = append(appendFunction(dst, t, u.schemas), '}')
		}
	}
	if u.dispatch && !only {
		dst = append(span.AppendComma(dst), dispatcherTool...)
	}
	if dst[len(dst)-1] == '[' { // engines refuse an empty list, and a choice without one
		return dst[:before]
	}
	dst = append(dst, ']')
	switch {
	case only:
		dst = append(dst, `,"tool_choice":"required"`...)
	case u.ForcedTool != nil:
		dst = append(span.AppendText(dst, `,"tool_choice":{"type":"function","function":{"name":`, u.ForcedTool), "}}"...)
	case u.ToolChoice != "":
		dst = span.AppendText(dst, `,"tool_choice":`, span.Text(u.ToolChoice))
	}
	return span.AppendRaw(dst, `,"parallel_tool_calls":`, u.Parallel)
}

func appendFunction(dst []byte, t *dialect.Tool, schemas *dialect.SchemaWriter) []byte {
	dst = span.AppendText(dst, `{"name":`, t.Name)
	dst = append(span.AppendText(dst, `,"description":`, t.Description), `,"parameters":`...)
	if len(t.Schema.Raw) <= len("{}") {
		dst = append(dst, `{"type":"object","properties":{}}`...)
	} else {
		dst = schemas.Append(dst, t.Schema)
	}
	return append(span.AppendRaw(dst, `,"strict":`, t.Strict), '}')
}

func (u upstream) appendFormat(dst []byte) []byte {
	f := u.Format
	switch {
	case !f.JSON:
		return dst
	case f.Schema.Raw == nil:
		return append(dst, `,"response_format":{"type":"json_object"}`...)
	case len(f.Name) == 0:
		f.Name = span.Text("response")
	}
	dst = span.AppendText(dst, `,"response_format":{"type":"json_schema","json_schema":{"name":`, f.Name)
	if len(f.Description) > 0 {
		dst = span.AppendText(dst, `,"description":`, f.Description)
	}
	dst = u.schemas.Append(append(dst, `,"schema":`...), f.Schema)
	return append(span.AppendRaw(dst, `,"strict":`, f.Strict), "}}"...)
}

// effortLevel is the client's level of effort, unless the thinking that was decided on contradicts it.
func (u upstream) effortLevel(thinking string) string {
	switch {
	case thinking == "off":
		return "none"
	case thinking != "on" || u.Effort != "" && u.Effort != "none":
		return u.Effort
	case u.s.EffortOnly: // Only a level turns thinking on.
		return "medium"
	}
	return ""
}

// appendThinking sets each switch under both of the names that templates know it by.
func (u upstream) appendThinking(dst []byte) []byte {
	thinking := u.Thinking
	if u.s.Thinking != "" {
		thinking = u.s.Thinking
	}
	if u.Prefill { // the answer has begun, so it is too late to think
		thinking = "off"
	}
	kwargs := append([]byte(nil), u.TemplateFields...)
	if thinking != "" {
		on := strconv.FormatBool(thinking == "on")
		kwargs = append(kwargs, `,"enable_thinking":`+on+`,"thinking":`+on...)
	}
	if effort := u.s.Efforts[u.effortLevel(thinking)]; effort != "" {
		dst = span.AppendText(dst, `,"reasoning_effort":`, span.Escape(effort))
		kwargs = span.AppendText(kwargs, `,"reasoning_effort":`, span.Escape(effort))
	}
	if budget := u.ThinkingBudget; budget > 0 && thinking == "on" && u.s.BudgetField != "" {
		if u.s.MaxTokens > 0 && budget >= u.s.MaxTokens {
			budget = u.s.MaxTokens * 3 / 4 // leaves room for the answer
		}
		dst = span.AppendInt(span.AppendText(dst, ",", span.Escape(u.s.BudgetField)), ":", budget)
	}
	if len(kwargs) == 0 || u.s.EffortOnly {
		return dst
	}
	return append(span.AppendRaw(dst, `,"chat_template_kwargs":{`, kwargs[1:]), '}')
}

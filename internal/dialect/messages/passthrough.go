package messages

import (
	"bytes"
	"cmp"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// countFields are those that the counting route takes.
var countFields = []string{
	"messages", "system", "tools", "tool_choice", "thinking", "cache_control", "context_management", "mcp_servers", "output_config", "output_format", "speed",
}

// decidedFields are written from what the gateway decided.
var decidedFields = []string{"model", "max_tokens", "stream", "thinking"}

// nativeEdits are the changes that one use of a Messages request needs.
type nativeEdits struct {
	// counting says that the request is for the counting route.
	counting bool
	// instruction takes the place of a tool_choice that the model would refuse, if it is not nil.
	instruction span.Text
}

func (server Server) nativeEdits(req *dialect.Request, s dialect.Sending) nativeEdits {
	if server.unforces(req, s.Template) {
		return nativeEdits{instruction: req.CallInstruction()}
	}
	return nativeEdits{}
}

// appendNative appends a Messages request as the client wrote it, but for what
// the gateway decided, what another model left in its history, and what Anthropic would refuse.
func (server Server) appendNative(dst, body []byte, s dialect.Sending, edits nativeEdits) []byte {
	const blockMemberDepth = 7 // The members of a block within a tool's result are the deepest values that are read.
	doc := span.Borrow()
	defer doc.Return()
	root, _ := doc.ParseOutline(body, blockMemberDepth) // It was read or written here.

	thinking := server.thinkingOf(root, s)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	for key, v := range root.Members() {
		name := key.String()
		if !v.Set() || edits.counting && !slices.Contains(countFields, name) {
			continue
		}
		if slices.Contains(decidedFields, name) || name == "system" && isBlank(v) {
			continue
		}
		dst = append(span.AppendRaw(dst, ",", key.Raw()), ':')
		switch {
		case name == "messages":
			dst = server.appendHistory(dst, v, edits.instruction)
		case name == "system":
			dst = appendContent(dst, v, appendAsWritten)
		case name == "tools":
			dst = appendNativeTools(dst, v)
		case name == "tool_choice" && edits.instruction != nil:
			dst = span.AppendRaw(append(dst, `{"type":"auto"`...), `,"disable_parallel_tool_use":`, v.Get("disable_parallel_tool_use").Raw())
			dst = append(dst, '}')
		case name == "output_config":
			dst = appendWithSchema(dst, v, v.Get("format").Get("schema"))
		case name == "output_format":
			dst = appendWithSchema(dst, v, v.Get("schema"))
		case name == "context_management":
			dst = appendContextManagement(dst, v, thinking != nil)
		default:
			dst = append(dst, v.Raw()...)
		}
	}
	dst = span.AppendRaw(dst, `,"thinking":`, thinking)
	if !edits.counting {
		dst = span.AppendInt(dst, `,"max_tokens":`, capOf(root.Get("max_tokens"), s))
		dst = span.AppendBool(dst, `,"stream":`, s.Stream)
	}
	return append(dst, '}')
}

// capOf returns the max_tokens to send, given the client's.
func capOf(asked span.Value, s dialect.Sending) int64 {
	if warmsCache(asked) {
		return 0
	}
	limit, _ := asked.Count()
	return cmp.Or(s.MaxTokens, limit, defaultCap)
}

// appendContextManagement leaves out the edits that Anthropic refuses without thinking.
func appendContextManagement(dst []byte, v span.Value, thinks bool) []byte {
	edits := v.Get("edits")
	if thinks || edits.Kind() != span.Array {
		return append(dst, v.Raw()...)
	}
	before, after := around(v, edits)
	dst = append(dst, before...)
	dst = append(dst, '[')
	for edit := range edits.Items() {
		if edit.Set() && !bytes.HasPrefix(edit.Get("type").Keyword(), []byte("clear_thinking")) {
			dst = append(span.AppendComma(dst), edit.Raw()...)
		}
	}
	dst = append(dst, ']')
	return append(dst, after...)
}

// around returns the text of outer on each side of inner, which lies within it.
func around(outer, inner span.Value) (before, after []byte) {
	base, _ := outer.Range()
	start, end := inner.Range()
	return outer.Raw()[:start-base], outer.Raw()[end-base:]
}

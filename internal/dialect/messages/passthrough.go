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

// appendNative appends a Messages request as the client wrote it, but for what
// the gateway decided and what another model left in its history.
func (server Server) appendNative(dst, body []byte, s dialect.Sending, counting bool) []byte {
	const blockMemberDepth = 5 // A block's members are the deepest values that are read.
	doc := span.Borrow()
	defer doc.Return()
	root, _ := doc.ParseOutline(body, blockMemberDepth) // It was read or written here.

	thinking := server.thinkingOf(root, s)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	for key, v := range root.Members() {
		name := key.String()
		if !v.Set() || counting && !slices.Contains(countFields, name) {
			continue
		}
		switch name {
		case "model", "max_tokens", "stream", "thinking":
		case "messages":
			dst = append(dst, `,"messages":`...)
			dst = server.appendHistory(dst, v)
		case "context_management":
			dst = append(dst, `,"context_management":`...)
			dst = appendContextManagement(dst, v, thinking != nil)
		default:
			dst = span.AppendRaw(dst, ",", key.Raw())
			dst = span.AppendRaw(dst, ":", v.Raw())
		}
	}
	dst = span.AppendRaw(dst, `,"thinking":`, thinking)
	if !counting {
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

func (server Server) appendHistory(dst []byte, messages span.Value) []byte {
	var ids dialect.HistoryIDs
	dst = append(dst, '[')
	for m := range messages.Items() {
		dst = server.appendMessage(span.AppendComma(dst), m, &ids)
	}
	return append(dst, ']')
}

// noContent stands for a message with nothing left in it, which Anthropic would refuse.
const noContent = `{"type":"text","text":"(no content)"}`

// appendMessage leaves out the blocks that this provider would refuse, and renames the calls.
func (server Server) appendMessage(dst []byte, m span.Value, ids *dialect.HistoryIDs) []byte {
	content := m.Get("content")
	if content.Kind() != span.Array {
		return append(dst, m.Raw()...)
	}
	isAssistant := m.Get("role").Is("assistant")
	before, after := around(m, content)
	dst = append(dst, before...)
	dst = append(dst, '[')
	for block := range content.Items() {
		if block.Set() && (!isAssistant || !server.isForeign(block)) {
			dst = appendRenamed(span.AppendComma(dst), block, ids)
		}
	}
	if isAssistant && dst[len(dst)-1] == '[' {
		dst = append(dst, noContent...)
	}
	dst = append(dst, ']')
	return append(dst, after...)
}

// appendRenamed appends a block. A call or a result gets the id that ids chooses.
func appendRenamed(dst []byte, block span.Value, ids *dialect.HistoryIDs) []byte {
	var id span.Value
	rename := ids.Call
	switch kind := block.Get("type"); {
	case kind.Is("tool_use"):
		id = block.Get("id")
	case kind.Is("tool_result"):
		id = block.Get("tool_use_id")
		rename = ids.Result
	}
	if !id.Set() {
		return append(dst, block.Raw()...)
	}
	before, after := around(block, id)
	dst = append(dst, before...)
	dst = span.AppendText(dst, "", rename(id.Text()))
	return append(dst, after...)
}

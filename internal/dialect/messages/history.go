package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// appendHistory appends a Messages request's messages, and then the instruction if there is one.
func (server Server) appendHistory(dst []byte, messages span.Value, instruction span.Text) []byte {
	var ids dialect.HistoryIDs
	left := messages.Len()
	var previous span.Value
	dst = append(dst, '[')
	for m := range messages.Items() {
		left--
		if opensWithResult(previous) && opensWithResult(m) {
			dst = server.extendMessage(dst, previous, m, &ids)
			continue
		}
		previous = m
		if instruction != nil && left == 0 && m.Get("role").Is("system") {
			dst = appendInstruction(dst, instruction) // No user's message may follow a system message.
			instruction = nil
		}
		if !saysNothing(m, left == 0) {
			dst = server.appendMessage(span.AppendComma(dst), m, &ids)
		}
	}
	if instruction != nil {
		dst = appendInstruction(dst, instruction)
	}
	return append(dst, ']')
}

func opensWithResult(m span.Value) bool {
	for block := range m.Get("content").Items() {
		return block.Get("type").Is("tool_result")
	}
	return false
}

// extendMessage adds the blocks of next to the message that dst ends with, so that all of a turn's results come in one.
func (server Server) extendMessage(dst []byte, last, next span.Value, ids *dialect.HistoryIDs) []byte {
	_, after := around(last, last.Get("content"))
	joint := len(dst) - len(after) - len("]")
	dst = server.appendOwnContent(dst[:joint], next, ids)
	dst[joint] = ','
	return append(dst, after...)
}

// appendInstruction appends a user's message, which Anthropic joins to the one before it.
func appendInstruction(dst []byte, instruction span.Text) []byte {
	dst = span.AppendText(span.AppendComma(dst), `{"role":"user","content":`, instruction)
	return append(dst, '}')
}

// saysNothing reports whether a message is left out: a blank system message that sets nothing, or a blank prefill.
func saysNothing(m span.Value, isLast bool) bool {
	if !isBlank(m.Get("content")) {
		return false
	}
	role := m.Get("role")
	return role.Is("system") && !m.Get("output_config").Set() || role.Is("assistant") && isLast
}

// appendMessage leaves out the blocks that this provider would refuse, and renames the calls.
func (server Server) appendMessage(dst []byte, m span.Value, ids *dialect.HistoryIDs) []byte {
	content := m.Get("content")
	if m.Get("role").Is("system") && content.Empty() && !hasBlankText(content) {
		return append(dst, m.Raw()...)
	}
	before, after := around(m, content)
	dst = server.appendOwnContent(append(dst, before...), m, ids)
	return append(dst, after...)
}

func (server Server) appendOwnContent(dst []byte, m span.Value, ids *dialect.HistoryIDs) []byte {
	isAssistant := m.Get("role").Is("assistant")
	return appendContent(dst, m.Get("content"), func(dst []byte, block span.Value) []byte {
		if isAssistant && server.isForeign(block) {
			return dst
		}
		return appendRenamed(span.AppendComma(dst), block, ids)
	})
}

// appendRenamed appends a block. A call or a result gets the id that ids chooses.
func appendRenamed(dst []byte, block span.Value, ids *dialect.HistoryIDs) []byte {
	kind := block.Get("type")
	if kind.Is("tool_result") {
		return appendResult(dst, block, ids.Result(block.Get("tool_use_id").Text()))
	}
	id := block.Get("id")
	if !kind.Is("tool_use") || !id.Set() {
		return append(dst, block.Raw()...)
	}
	before, after := around(block, id)
	dst = append(dst, before...)
	dst = span.AppendText(dst, "", ids.Call(id.Text()))
	return append(dst, after...)
}

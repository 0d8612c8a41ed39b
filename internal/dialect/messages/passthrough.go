package messages

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

const leastBudget = 1024

// countFields are those that the counting route takes.
var countFields = []string{
	"messages", "system", "tools", "tool_choice", "thinking", "cache_control", "context_management", "mcp_servers", "output_config", "output_format", "speed",
}

// appendNative appends a Messages request as the client wrote it, but for what
// the gateway decided and what another model left in its history.
func (server Server) appendNative(dst []byte, root span.Value, s dialect.Sending, counting bool) []byte {
	limit, _ := root.Get("max_tokens").Count()
	if !warmsCache(root.Get("max_tokens")) {
		limit = cmp.Or(s.MaxTokens, limit, defaultCap)
	}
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
			dst = server.appendHistory(append(dst, `,"messages":`...), v)
		case "context_management":
			dst = appendEdits(append(dst, `,"context_management":`...), v, thinking != nil)
		default:
			dst = span.AppendRaw(span.AppendRaw(dst, ",", key.Raw()), ":", v.Raw())
		}
	}
	if dst = span.AppendRaw(dst, `,"thinking":`, thinking); !counting {
		dst = strconv.AppendBool(append(span.AppendInt(dst, `,"max_tokens":`, limit), `,"stream":`...), s.Stream)
	}
	return append(dst, '}')
}

// thinkingOf returns the thinking to send. To turn it off it returns none,
// since the models that always think refuse "disabled".
func (server Server) thinkingOf(root span.Value, s dialect.Sending) []byte {
	v := root.Get("thinking")
	kind := v.Get("type")
	switch asked := v.Set() && !kind.Is("disabled"); {
	case s.Thinking == "off" && asked, kind.Is("enabled") && server.lacksThinking(root.Get("messages")):
		return nil
	case s.Thinking == "on" && !asked && versionOf(s.Model) >= adaptiveFrom && !root.Get("temperature").Set() && !forces(root.Get("tool_choice")):
		return []byte(`{"type":"adaptive"}`)
	}
	budget, _ := v.Get("budget_tokens").Count()
	asked, _ := root.Get("max_tokens").Count()
	switch {
	case s.MaxTokens == 0 || s.MaxTokens >= asked || budget < s.MaxTokens:
		return v.Raw()
	case s.MaxTokens <= leastBudget:
		return nil
	}
	var lowered members
	lowered.merge(v)
	lowered.set("budget_tokens", strconv.AppendInt(nil, max(leastBudget, s.MaxTokens*3/4), 10)) // leaves room for the answer
	return lowered.appendObject(nil)
}

func forces(choice span.Value) bool {
	return choice.Get("type").Is("any") || choice.Get("type").Is("tool")
}

// appendEdits leaves out the edits that Anthropic refuses without thinking.
func appendEdits(dst []byte, v span.Value, thinks bool) []byte {
	if thinks || v.Get("edits").Kind() != span.Array {
		return append(dst, v.Raw()...)
	}
	return appendWith(dst, v, v.Get("edits"), func(dst []byte) []byte {
		dst = append(dst, '[')
		for edit := range v.Get("edits").Items() {
			if edit.Set() && !bytes.HasPrefix(edit.Get("type").Word(), []byte("clear_thinking")) {
				dst = append(span.AppendComma(dst), edit.Raw()...)
			}
		}
		return append(dst, ']')
	})
}

// appendWith appends outer, with what replace appends in the place of inner, which lies within it.
func appendWith(dst []byte, outer, inner span.Value, replace func([]byte) []byte) []byte {
	base, _ := outer.Range()
	start, end := inner.Range()
	return append(replace(append(dst, outer.Raw()[:start-base]...)), outer.Raw()[end-base:]...)
}

// signatureOf returns what only its issuer can read of a block, and whether the block is thinking.
func signatureOf(block span.Value) (span.Text, bool) {
	if block.Get("type").Is("redacted_thinking") {
		return block.Get("data").Text(), true
	}
	return block.Get("signature").Text(), block.Get("type").Is("thinking")
}

// foreign reports whether an assistant's block is one that this provider did not write, and refuses.
func (server Server) foreign(block span.Value) bool {
	if signature, thinks := signatureOf(block); thinks {
		return len(signature) == 0 || bytes.HasPrefix(signature, []byte(Signature)) ||
			server.Signatures != nil && server.Signatures.Foreign(server.Name, signature)
	}
	return block.Get("type").Is("text") && blank(block.Get("text").Text())
}

func blank(text span.Text) bool {
	return len(text) == 0 || (text[0] <= ' ' || text[0] == '\\' || text[0] > '~') && len(bytes.TrimSpace(text.Decoded())) == 0
}

// lacksThinking reports whether a tool loop is under way that did not open with
// Anthropic's own thinking, which it cannot go on with under a thinking budget.
func (server Server) lacksThinking(messages span.Value) bool {
	begun, thought := false, false
	for m := range messages.Items() {
		var first span.Value
		for block := range m.Get("content").Items() {
			if !server.foreign(block) {
				first = first.Or(block)
			}
		}
		switch kind := first.Get("type"); {
		case m.Get("role").Is("user"):
			begun = begun && kind.Is("tool_result")
		case m.Get("role").Is("assistant") && !begun:
			begun, thought = true, kind.Is("thinking") || kind.Is("redacted_thinking")
		}
	}
	return begun && !thought
}

// silence stands for a message with nothing left in it, which Anthropic would refuse.
const silence = `{"type":"text","text":"(no content)"}`

func (server Server) appendHistory(dst []byte, messages span.Value) []byte {
	var ids dialect.HistoryIDs
	dst = append(dst, '[')
	for m := range messages.Items() {
		content, assistant := m.Get("content"), m.Get("role").Is("assistant")
		if dst = span.AppendComma(dst); content.Kind() != span.Array {
			dst = append(dst, m.Raw()...)
			continue
		}
		dst = appendWith(dst, m, content, func(dst []byte) []byte {
			dst = append(dst, '[')
			for block := range content.Items() {
				if block.Set() && (!assistant || !server.foreign(block)) {
					dst = appendRenamed(span.AppendComma(dst), block, &ids)
				}
			}
			if assistant && dst[len(dst)-1] == '[' {
				dst = append(dst, silence...)
			}
			return append(dst, ']')
		})
	}
	return append(dst, ']')
}

func appendRenamed(dst []byte, block span.Value, ids *dialect.HistoryIDs) []byte {
	id, rename := block.Get("id"), ids.Call
	if block.Get("type").Is("tool_result") {
		id, rename = block.Get("tool_use_id"), ids.Result
	} else if !block.Get("type").Is("tool_use") {
		id = span.Value{}
	}
	if !id.Set() {
		return append(dst, block.Raw()...)
	}
	return appendWith(dst, block, id, func(dst []byte) []byte { return span.AppendText(dst, "", rename(id.Text())) })
}

package messages

import (
	"bytes"
	"slices"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// leastBudget is the smallest thinking budget that Anthropic takes.
const leastBudget = 1024

// thinkingOf returns the thinking to send with a native request. To turn it off
// it returns nil, since the models that always think refuse "disabled".
func (server Server) thinkingOf(root span.Value, s dialect.Sending) []byte {
	thinking := root.Get("thinking")
	kind := thinking.Get("type")
	asked := thinking.Set() && !kind.Is("disabled")
	switch {
	case s.Thinking == "off" && asked:
		return nil
	case kind.Is("enabled") && (forcesCall(root) || server.lacksThinking(root.Get("messages"))):
		return nil
	case s.Thinking == "on" && !asked && canThinkAdaptively(root, s.Model):
		return []byte(`{"type":"adaptive"}`)
	}
	clientCap, _ := root.Get("max_tokens").Count()
	if lowered := s.MaxTokens > 0 && s.MaxTokens < clientCap; lowered {
		return fitBudget(thinking, s.MaxTokens)
	}
	return thinking.Raw()
}

// canThinkAdaptively reports whether the model would take the request with thinking turned on.
func canThinkAdaptively(root span.Value, model string) bool {
	return versionOf(model) >= adaptiveFrom && !root.Get("temperature").Set() && !forcesCall(root)
}

// forcesCall reports whether a request demands a call, which Anthropic refuses under a thinking budget.
func forcesCall(root span.Value) bool {
	choice := root.Get("tool_choice").Get("type")
	return choice.Is("any") || choice.Is("tool")
}

// fitBudget returns thinking with a budget that leaves room for the answer under a cap, or nil if none does.
func fitBudget(thinking span.Value, maxTokens int64) []byte {
	written := thinking.Get("budget_tokens")
	budget, _ := written.Count()
	switch {
	case budget < maxTokens:
		return thinking.Raw()
	case maxTokens <= leastBudget:
		return nil
	}
	before, after := around(thinking, written)
	return slices.Concat(before, strconv.AppendInt(nil, max(leastBudget, maxTokens*3/4), 10), after)
}

// signatureOf returns what only its issuer can read of a block, and whether the block is thinking.
func signatureOf(block span.Value) (signature span.Text, isThinking bool) {
	if block.Get("type").Is("redacted_thinking") {
		return block.Get("data").Text(), true
	}
	return block.Get("signature").Text(), block.Get("type").Is("thinking")
}

// isForeign reports whether an assistant's block is one that this provider did not write, and refuses.
func (server Server) isForeign(block span.Value) bool {
	signature, isThinking := signatureOf(block)
	switch {
	case isOwnSearch(block): // Anthropic cannot decrypt the results of a search that we ran.
		return true
	case !isThinking:
		return isBlankText(block)
	case len(signature) == 0, bytes.HasPrefix(signature, []byte(Signature)):
		return true
	}
	return server.Signatures != nil && server.Signatures.Foreign(server.Name, signature)
}

// lacksThinking reports whether a tool loop is under way that did not open with
// Anthropic's own thinking. Anthropic cannot go on with one under a thinking budget.
func (server Server) lacksThinking(messages span.Value) bool {
	inLoop := false
	openedWithThinking := false
	for m := range messages.Items() {
		first := server.firstOwnBlock(m)
		switch role := m.Get("role"); {
		case role.Is("user"):
			inLoop = inLoop && first.Get("type").Is("tool_result")
		case role.Is("assistant") && !inLoop:
			inLoop = true
			_, openedWithThinking = signatureOf(first)
		}
	}
	return inLoop && !openedWithThinking
}

// firstOwnBlock returns the first block of a message that this provider would be sent, if there is one.
func (server Server) firstOwnBlock(message span.Value) span.Value {
	for block := range message.Get("content").Items() {
		if block.Set() && !server.isForeign(block) {
			return block
		}
	}
	return span.Value{}
}

package dialect

import (
	"slices"

	"launchpad/internal/dialect/span"
)

// ForcedCallNotice tells a client that its tool_choice became an instruction.
const ForcedCallNotice = "tool_choice sent as an instruction: this model cannot be forced to call a tool"

// ForcesCall reports whether the answer must be a call.
func (r *Request) ForcesCall() bool { return r.ForcedTool != nil || r.ToolChoice == "required" }

// CallInstruction says in words which call the request demands.
func (r *Request) CallInstruction() span.Text {
	name := r.ForcedTool
	if r.WebSearch != nil && r.WebSearch.Forced {
		name = span.Text(WebSearchName)
	}
	if name == nil {
		return span.Text("Answer by calling one of the tools, and not with text.")
	}
	return slices.Concat(span.Text("Answer by calling the tool "), name, span.Text(", and not with text or another tool."))
}

// Unforce replaces the demand for a call, in a copy from ForProvider, by an instruction.
// That comes last, so that the rest of the prompt stays in the provider's cache.
func (r *Request) Unforce() {
	if !r.ForcesCall() {
		return
	}
	r.Messages = append(r.Messages, Message{Role: System, Parts: []Part{{Text: r.CallInstruction()}}})
	r.ForcedTool = nil
	r.ToolChoice = "auto"
	r.Prefill = false
}

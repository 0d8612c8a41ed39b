package responses

import "launchpad/internal/dialect"

// form is how one kind of output item is written.
type form struct {
	idPrefix string
	// kind is the item's type.
	kind string
	// textMember opens the member that holds the text. It belongs to the item's part, or to the item if it has none.
	textMember string

	// openList opens the list that holds the part, openPart opens the part, and
	// partIndex is the member by which an event names it. They are "" if the item has no part.
	openList, openPart, partIndex string

	// These name the item's events. Each is "" if the item has no such event.
	partAddedEvent, partDoneEvent, deltaEvent, doneEvent string
	// extraMembers end the delta and done events.
	extraMembers string
}

var (
	textForm = &form{
		idPrefix:       "msg",
		kind:           "message",
		textMember:     `,"text":`,
		openList:       `,"role":"assistant","content":[`,
		openPart:       `{"type":"output_text","annotations":[],"logprobs":[]`,
		partIndex:      `,"content_index":0`,
		partAddedEvent: "response.content_part.added",
		partDoneEvent:  "response.content_part.done",
		deltaEvent:     "response.output_text.delta",
		doneEvent:      "response.output_text.done",
		extraMembers:   `,"logprobs":[]`,
	}
	refusalForm = &form{
		idPrefix:       "msg",
		kind:           "message",
		textMember:     `,"refusal":`,
		openList:       textForm.openList,
		openPart:       `{"type":"refusal"`,
		partIndex:      textForm.partIndex,
		partAddedEvent: textForm.partAddedEvent,
		partDoneEvent:  textForm.partDoneEvent,
		deltaEvent:     "response.refusal.delta",
		doneEvent:      "response.refusal.done",
	}
	// Reasoning goes out as a summary, which is what Codex shows and sends back.
	reasoningForm = &form{
		idPrefix:       "rs",
		kind:           "reasoning",
		textMember:     `,"text":`,
		openList:       `,"summary":[`,
		openPart:       `{"type":"summary_text"`,
		partIndex:      `,"summary_index":0`,
		partAddedEvent: "response.reasoning_summary_part.added",
		partDoneEvent:  "response.reasoning_summary_part.done",
		deltaEvent:     "response.reasoning_summary_text.delta",
		doneEvent:      "response.reasoning_summary_text.done",
	}
	functionForm = &form{
		idPrefix:   "fc",
		kind:       "function_call",
		textMember: `,"arguments":`,
		deltaEvent: "response.function_call_arguments.delta",
		doneEvent:  "response.function_call_arguments.done",
	}
	customForm = &form{
		idPrefix:   "ctc",
		kind:       "custom_tool_call",
		textMember: `,"input":`,
		deltaEvent: "response.custom_tool_call_input.delta",
		doneEvent:  "response.custom_tool_call_input.done",
	}
	searchForm = &form{idPrefix: "tsc", kind: "tool_search_call"}

	// textForms gives the form of each kind of event that is not part of a call.
	textForms = [...]*form{
		dialect.TextDelta:      textForm,
		dialect.RefusalDelta:   refusalForm,
		dialect.ReasoningDelta: reasoningForm,
		dialect.Seal:           reasoningForm,
	}
)

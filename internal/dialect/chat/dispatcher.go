package chat

import (
	"slices"

	"launchpad/internal/dialect/span"
)

// llama.cpp's grammar admits calls only to the tools in the request, and adding
// a tool there would change the prompt's start. So a tool that is loaded later
// is called through this one, which is there from the first turn. Clients never see it.
const (
	dispatcher     = "call_loaded_tool"
	dispatcherTool = `{"type":"function","function":{"name":"` + dispatcher + `",` +
		`"description":"Calls a tool whose definition was given in the conversation, in a <loaded_tool> tag.",` +
		`"parameters":{"type":"object","properties":{"name":{"type":"string"},` +
		`"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"]}}}`
)

// dispatched returns the dispatcher's input for a call to the named tool.
func dispatched(name span.Text, input []byte) []byte {
	return slices.Concat([]byte(`{"name":"`), name, []byte(`","arguments":`), input, []byte("}"))
}

// undispatch turns a whole call to the dispatcher into the call that it stands for.
func (b *block) undispatch() {
	input := span.Outline(b.arguments, 1)
	name := input.Get("name").Text()
	if len(name) == 0 {
		return
	}
	b.name = name
	b.arguments = argumentsOf(input.Get("arguments")).Decoded()
	b.unsent = span.EscapeBytes(b.arguments)
	b.nesting = nesting{}
	b.nesting.scan(b.arguments)
}

package mend

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// foundCall is a complete call to a declared tool that was written as text.
type foundCall struct {
	id   string
	tool *tool
	// arguments is a JSON object.
	arguments []byte
}

// markupParser reads calls in the syntax of the common model families.
type markupParser struct {
	cursor
	tools *toolSet
	// isFinal is true if no more text will come.
	isFinal bool
	// isMarked is true once a marker has said that calls follow.
	isMarked bool
	calls    []foundCall
}

// wrappers open a group of calls, each of which has a marker of its own.
var wrappers = []string{
	"<tool_calls>", "<function_calls>", "<minimax:tool_call>", "<seed:tool_call>", "<|tool_calls_section_begin|>",
	"<｜tool▁calls▁begin｜>", "<｜DSML｜function_calls>", "<｜DSML｜tool_calls>",
}

// listMarkers come before a call or a list of calls, in JSON, in Python or under a bare name.
var listMarkers = []string{
	"<tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "<|python_start|>", "<|tool_call|>", "<|tool_call_start|>",
	"<function_call>", "<TOOLCALL>", "<tools>",
}

// closers may follow a call. None is required, since engines remove some and models forget others.
var closers = []string{
	"</tool_call>", "</tool_calls>", "</function_calls>", "</function_call>", "</minimax:tool_call>", "</seed:tool_call>", "</TOOLCALL>", "</tools>",
	"<|tool_call_end|>", "<|tool_calls_section_end|>", "<tool_call|>", "<|python_end|>",
	"<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "</｜DSML｜function_calls>", "</｜DSML｜tool_calls>",
	"<|call|>", "<|eom_id|>", "<|eot_id|>", "<|im_end|>", "<|observation|>", "<｜end▁of▁sentence｜>", thinkEnd,
}

func (c *cursor) takeAny(markers []string) bool {
	for _, marker := range markers {
		if c.take(marker) {
			return true
		}
	}
	return false
}

// readToEnd reports whether the text is one or more calls and nothing else.
// If it is not, the cursor stays where that became clear.
func (p *markupParser) readToEnd(mayBeBare bool) bool {
	for first := true; p.readElement(first, mayBeBare); first = false {
		p.skipSpace()
		if len(p.rest()) == 0 {
			p.ranOut = true
			return len(p.calls) > 0
		}
		if len(p.calls) > dialect.MaxBlocks {
			break
		}
	}
	return false
}

// readElement reads a call, or a marker around calls.
func (p *markupParser) readElement(isFirst, mayBeBare bool) bool {
	switch {
	case p.takeAny(wrappers), !isFirst && p.takeAny(closers):
		return true
	case p.takeAny(listMarkers):
		return p.readAfterListMarker()
	case p.take("<function="):
		return p.readFunctionTag()
	case p.take(`<invoke name="`):
		return p.readInvoke("")
	case p.take(`<｜DSML｜invoke name="`):
		return p.readInvoke("｜DSML｜")
	case p.take("<｜tool▁call▁begin｜>"):
		return p.readDeepSeek()
	case p.take("<|tool_call_begin|>"):
		return p.readKimi()
	case p.take("<|tool_call>call:"):
		return p.readGemma()
	case p.take("<|start|>assistant"), p.sees("<|channel|>"):
		return p.readHarmony()
	case mayBeBare || !isFirst:
		return p.readList()
	}
	return false
}

func (p *markupParser) readAfterListMarker() bool {
	p.isMarked = true
	p.skipSpace()
	switch p.peek() {
	case '<', '{', '[':
		return true
	}
	name := p.word()
	id := ""
	if p.take("[CALL_ID]") {
		id = p.word()
	}
	p.takeNext("[ARGS]")
	if p.peek() == '{' { // This is Mistral's form.
		return p.readJSONArguments(id, name)
	}
	return p.readArgumentPairs(name)
}

// readList reads calls in JSON or in Python.
func (p *markupParser) readList() bool {
	start := p.at
	isList := p.take("[")
	p.skipSpace()
	if isList && p.peek() != '{' {
		return p.readPythonCalls()
	}
	// Other JSON is told apart by its first key, so that it is not held back.
	if !p.take("{") || !p.takeNext(`"`) || !p.takeAny(callKeys) {
		p.at = start
		return false
	}
	p.at = start
	raw, ok := p.container()
	if !ok {
		return false
	}
	calls := span.Outline(tidy(raw), 3)
	if !isList {
		return p.addJSONCall(calls)
	}
	for call := range calls.Items() {
		if !p.addJSONCall(call) {
			return false
		}
	}
	return calls.Set()
}

var callKeys = []string{`name"`, `arguments"`, `parameters"`, `type"`, `id"`, `function"`}

func (p *markupParser) addJSONCall(call span.Value) bool {
	if function := call.Get("function"); function.Kind() == span.Object {
		call = function
	}
	name := call.Get("name").String()
	arguments := call.Get("arguments").Or(call.Get("parameters"))
	if !arguments.Set() {
		return call.Len() == 1 && p.isMarked && p.add("", name, []byte("{}")) // Only a marker tells it from other JSON.
	}
	isDefinition := call.Get("description").Set()
	return !isDefinition && p.add("", name, arguments.Raw())
}

func (p *markupParser) readJSONArguments(id, name string) bool {
	if p.tools.find(name) == nil {
		return false
	}
	arguments, ok := p.container()
	return ok && p.add(id, name, arguments)
}

// add adds a call if its tool is declared, and its arguments are an object.
func (p *markupParser) add(id, name string, arguments []byte) bool {
	t := p.tools.find(name)
	if t == nil {
		return false
	}
	arguments, _ = t.mend(arguments)
	if !isObject(arguments) {
		return false
	}
	p.calls = append(p.calls, foundCall{id, t, arguments})
	return true
}

// readDeepSeek reads NAME<sep>{…}, or the older function<sep>NAME with the arguments in a code fence.
func (p *markupParser) readDeepSeek() bool {
	name := p.word()
	if !p.takeNext("<｜tool▁sep｜>") {
		return false
	}
	p.skipSpace()
	if p.peek() == '{' {
		return p.readJSONArguments("", name)
	}
	name = p.word()
	return p.takeNext("```json") && p.readJSONArguments("", name) && p.takeNext("```")
}

// readKimi keeps the call's id, such as functions.NAME:0, which the model expects back.
func (p *markupParser) readKimi() bool {
	id := p.word()
	return p.takeNext("<|tool_call_argument_begin|>") && p.readJSONArguments(id, id)
}

// readHarmony reads gpt-oss's header, in which the recipient comes before the channel or after it.
func (p *markupParser) readHarmony() bool {
	const mostParts = 8
	name := ""
	for range mostParts {
		switch {
		case p.takeNext("<|message|>"):
			return p.readJSONArguments("", name)
		case p.take("<|channel|>"), p.take("<|constrain|>"):
		case p.take("to="):
			name = p.word()
		case p.word() == "":
			return false
		}
	}
	return false
}

func (p *markupParser) readGemma() bool {
	name := p.word()
	if p.tools.find(name) == nil {
		return false
	}
	arguments, ok := p.appendLiteral(nil, 0)
	return ok && p.add("", name, arguments)
}

// readPythonCalls reads f(a=1), g(b="x")] after the opening bracket.
func (p *markupParser) readPythonCalls() bool {
	for {
		name := p.word()
		if !p.take("(") || p.tools.find(name) == nil {
			return false
		}
		arguments, ok := p.appendMembers(nil, "=", ")", 0)
		if !ok || !p.add("", name, arguments) {
			return false
		}
		if !p.takeNext(",") {
			return p.take("]")
		}
	}
}

package guard

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"slices"

	"launchpad/internal/dialect/span"
)

// An item is a message, a tool or another member of a request. A conversation's next turn repeats nearly all its items.
type item struct {
	member string
	// number counts the items of a list from 1. It is 0 if the member is no list.
	number int
	raw    []byte
	start  int
	hash   uint64
	// texts has the item's decoded texts if a scan has just read and kept them, and is otherwise nil.
	texts [][]byte
}

// split lists a body's items. Their hashes go on from seed.
func split(body []byte, seed maphash.Hash) (items []item, err error) {
	doc := span.Borrow()
	defer doc.Return()
	root, err := doc.ParseOutline(body, 2)
	if err != nil {
		return nil, fmt.Errorf("read the request to screen it: %w", err)
	}
	add := func(member string, number int, v span.Value) {
		if v.Kind() < span.String {
			return
		}
		hash := seed
		_, _ = hash.WriteString(member) // A hash takes every write.
		_, _ = hash.Write(v.Raw())
		start, _ := v.Range()
		items = append(items, item{member: member, number: number, raw: v.Raw(), start: start, hash: hash.Sum64()})
	}
	for name, value := range root.Members() {
		member := string(name.Keyword())
		if value.Kind() != span.Array {
			add(member, 0, value)
		}
		number := 0
		for element := range value.Items() {
			number++
			add(member, number, element)
		}
	}
	return items, nil
}

// The parts of a request that a finding can be in.
const (
	inSystem   = "the system prompt"
	inTool     = "a tool's definition"
	inCall     = "a tool call"
	inResult   = "a tool result"
	inDocument = "a document"
	inOptions  = "the request's options"
)

var (
	partOfMember = map[string]string{
		"system": inSystem, "instructions": inSystem, "tools": inTool, "messages": "the text", "input": "the text",
		"prompt": "the text", "suffix": "the text", "query": "the text", "documents": inDocument,
	}
	// partOfBlock is by a message's role or a block's type.
	partOfBlock = map[string]string{
		"system": inSystem, "developer": inSystem, "user": "the user's text", "assistant": "the model's text",
		"tool": inResult, "tool_result": inResult, "function_call_output": inResult, "mcp_tool_result": inResult,
		"tool_use": inCall, "server_tool_use": inCall, "function": inCall, "function_call": inCall,
		"document": inDocument, "file": inDocument, "input_file": inDocument,
		"thinking": "the model's reasoning", "reasoning": "the model's reasoning",
	}

	// protocolFields hold the API's own words and ids, what the provider has sealed, and the token that it needs for an MCP server.
	protocolFields = []string{
		"type", "role", "model", "media_type", "id", "call_id", "tool_call_id", "tool_use_id",
		"signature", "thought_signature", "encrypted_content", "encrypted_index", "authorization_token",
	}
	// dataFields hold JSON of the client's own, in which any name or value can be a secret.
	dataFields = []string{"input", "arguments", "input_schema", "parameters", "schema", "input_examples"}
)

// describe names a place for people. It has none of the request's own words.
func (it *item) describe(part string) string {
	isMessage := it.number > 0 && (it.member == "messages" || it.member == "input")
	if isMessage && part != inSystem {
		return fmt.Sprintf("%s in message %d", part, it.number)
	}
	return part
}

// A field is one text of a request.
type field struct {
	text []byte
	part string
	// name is that of the member which has the text, within a tool's arguments.
	name []byte
}

// withName returns the text as it would stand in a file, since a password is known by its name. start is the text's offset.
func (f field) withName() (text []byte, start int) {
	const longestValue = 16 << 10
	if len(f.name) == 0 || len(f.text) > longestValue {
		return f.text, 0
	}
	const opening = `": "`
	return slices.Concat(f.name, []byte(opening), f.text, []byte(`"`)), len(f.name) + len(opening)
}

// A visitor returns the text that is to replace a field's, or nil.
type visitor func(field) ([]byte, error)

// edit visits the item's texts, and returns its JSON with their replacements, or nil if there are none.
func (it *item) edit(visit visitor) ([]byte, error) {
	at := position{name: it.member, part: cmp.Or(partOfMember[it.member], inOptions)}
	return editJSON(it.raw, at, visit)
}

// position is where a walk has got to.
type position struct {
	// name is that of the nearest member, and parent is the object that has it.
	name   string
	parent span.Value
	part   string
	// inData is true within one of the dataFields.
	inData bool
}

type walker struct {
	splicer
	visit visitor
	err   error
}

func editJSON(raw []byte, at position, visit visitor) ([]byte, error) {
	doc := span.Borrow()
	defer doc.Return()
	root, err := doc.Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("read the request to screen it: %w", err)
	}
	w := walker{splicer: splicer{source: raw}, visit: visit}
	w.walk(root, at)
	return w.result(), w.err
}

func (w *walker) walk(v span.Value, at position) {
	switch {
	case w.err != nil:
	case v.Kind() == span.Object:
		w.walkObject(v, at)
	case v.Kind() == span.Array:
		for element := range v.Items() {
			w.walk(element, at)
		}
	case v.Kind() == span.String:
		w.put(v, w.editString(v.Word(), at))
	case v.Kind() == span.Number && at.inData && at.part == inCall:
		w.put(v, w.editText(v.Raw(), at))
	}
}

func (w *walker) walkObject(object span.Value, at position) {
	if !at.inData && at.part != inTool && at.part != inOptions {
		kind := object.Get("role").Or(object.Get("type"))
		at.part = cmp.Or(partOfBlock[string(kind.Keyword())], at.part)
		if kind.Is("thinking") {
			w.editSignedThinking(object, at)
			return
		}
	}
	for name, value := range object.Members() {
		inner := position{name: string(name.Keyword()), parent: object, part: at.part, inData: at.inData}
		if at.inData {
			w.put(name, w.editText(name.Word(), position{part: at.part}))
		} else if value.Kind() != span.String {
			inner.inData = slices.Contains(dataFields, inner.name)
		}
		w.walk(value, inner)
	}
}

// editSignedThinking turns a block of thinking into text if it must change, since its signature would no longer fit.
func (w *walker) editSignedThinking(block span.Value, at position) {
	if edited := w.editText(block.Get("thinking").Word(), at); edited != nil {
		start, end := block.Range()
		w.replace(start, end, append(span.AppendText(nil, `{"type":"text","text":`, span.EscapeBytes(edited)), '}'))
	}
}

// put replaces a value by a string, unless text is nil.
func (w *walker) put(v span.Value, text []byte) {
	if text != nil {
		start, end := v.Range()
		w.replace(start, end, span.AppendText(nil, "", span.EscapeBytes(text)))
	}
}

// editString edits a string according to what it holds.
func (w *walker) editString(text []byte, at position) (edited []byte) {
	if at.inData {
		return w.editText(text, at)
	}
	holder := at.parent.Get("type")
	switch {
	case slices.Contains(protocolFields, at.name), at.name == "data" && holder.Is("redacted_thinking"):
		return nil
	case at.name == "arguments" && span.Outline(text, 0).Kind() == span.Object:
		edited, w.err = editJSON(text, position{part: at.part, inData: true}, w.visit)
		return edited
	case at.name == "data" && (holder.Is("base64") || at.parent.Get("format").Set()):
		return w.editFile(nil, text, at)
	case at.name == "file_data", at.name == "url", at.name == "image_url":
		const marker = ";base64,"
		if i := bytes.Index(text, []byte(marker)); i >= 0 && bytes.HasPrefix(text, []byte("data:")) {
			return w.editFile(text[:i+len(marker)], text[i+len(marker):], at)
		}
		if at.name == "file_data" {
			return w.editFile(nil, text, at)
		}
	}
	return w.editText(text, at)
}

// editFile edits a text file in base64, which follows prefix. Pictures, sound and PDFs are left as they are.
func (w *walker) editFile(prefix, encoded []byte, at position) []byte {
	const sniffed = 1024
	head, _ := base64.StdEncoding.AppendDecode(nil, encoded[:min(len(encoded), sniffed)]) // What comes before an error is enough.
	if bytes.IndexByte(head, 0) >= 0 || bytes.Contains(head, []byte("%PDF-")) {
		return nil
	}
	content, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded, "=\r\n"))
	if err != nil {
		return w.editText(slices.Concat(prefix, encoded), at)
	}
	at.part = inDocument
	edited := w.editText(content, at)
	if edited == nil {
		return nil
	}
	return base64.StdEncoding.AppendEncode(bytes.Clone(prefix), edited)
}

func (w *walker) editText(text []byte, at position) (edited []byte) {
	if w.err != nil {
		return nil
	}
	f := field{text: text, part: at.part}
	if at.inData {
		f.name = []byte(at.name)
	}
	edited, w.err = w.visit(f)
	return edited
}

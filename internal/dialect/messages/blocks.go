package messages

import (
	"bytes"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

var toolErrorNote = span.Text("[tool error]")

// turn reads a user's or an assistant's message. Its tool results go first.
func (r reading) turn(role dialect.Role, content span.Value) {
	r.BeginMessage(role)
	m := dialect.Message{Role: role}
	if content.Kind() != span.Array {
		m.Parts = r.appendContent(nil, content)
	}
	hasResults := false
	for block := range r.Items(content) {
		kind := block.Get("type")
		switch {
		case role == dialect.User && kind.Is("tool_result"):
			if len(m.Parts) > 0 {
				r.Repairs.Add(repair.PairedCalls)
			}
			r.result(block)
			hasResults = true
		case role == dialect.Assistant && kind.Is("tool_use"):
			m.Calls = append(m.Calls, dialect.Call{
				ID:    r.Need(block, "id", span.String).Text(),
				Name:  r.Need(block, "name", span.String).Text(),
				Input: r.Arguments(block.Get("input")),
			})
		case role == dialect.Assistant && kind.Is("thinking"):
			if text := r.Text(block, "thinking"); len(text) > 0 {
				m.Reasoning = append(m.Reasoning, text)
			}
			m.Unseal(block.Get("signature").Text())
		case role == dialect.Assistant && isOwnSearch(block):
			r.ownSearch(&m, block)
			hasResults = true
		default:
			m.Parts = r.appendBlock(m.Parts, block)
		}
	}
	if !hasResults || len(m.Parts)+len(m.Calls)+len(m.Reasoning) > 0 {
		r.Join(m)
	}
}

// result reads a tool's result, which is a message of its own within the user's.
func (r reading) result(block span.Value) {
	outer := r.Place
	r.BeginMessage(dialect.ToolResult)
	m := dialect.Message{CallID: r.Need(block, "tool_use_id", span.String).Text()}
	if block.Get("is_error").True() {
		m.Parts = []dialect.Part{{Text: toolErrorNote}}
	}
	m.Parts = r.appendContent(m.Parts, block.Get("content"))
	r.AddResult(m)
	r.Place = outer
}

// appendContent appends content that is a string or a list of blocks.
func (r reading) appendContent(parts []dialect.Part, content span.Value) []dialect.Part {
	if content.Kind() == span.String {
		return r.appendText(parts, content)
	}
	for block := range r.List(content) {
		parts = r.appendBlock(parts, block)
	}
	return parts
}

// appendText appends an optional string, unless it is empty.
func (r reading) appendText(parts []dialect.Part, v span.Value) []dialect.Part {
	part := r.TextPart(r.Want(v, span.String))
	if len(part.Text) == 0 {
		return parts
	}
	return append(parts, part)
}

func (r reading) appendBlock(parts []dialect.Part, block span.Value) []dialect.Part {
	kind := r.Need(block, "type", span.String)
	switch string(kind.Keyword()) {
	case "text":
		return r.appendText(parts, r.Need(block, "text", span.String))
	case "image":
		return r.appendImage(parts, block)
	case "document":
		return r.appendDocument(parts, block)
	case "search_result":
		return r.appendSearchResult(parts, block)
	case "tool_reference":
		return append(parts, r.loadTool(r.Need(block, "tool_name", span.String)))
	case "tool_addition":
		return append(parts, r.toolAddition(r.Need(block, "tool", span.Object)))
	case "tool_removal":
		name := r.Need(block, "tool", span.Object).Get("name")
		return append(parts, dialect.ToolNote(name.Text(), false))
	case "compaction":
		return r.appendText(parts, block.Get("content"))
	case "redacted_thinking", "fallback", "mcp_tool_listing":
		return parts
	case "server_tool_use", "mcp_tool_use", "browser_state":
		return append(parts, r.Record(block))
	case "container_upload":
		r.RefuseFetch(block)
	case "tool_use", "tool_result", "thinking":
		r.Fail(kind, "a %s block does not belong here", kind)
	default:
		if bytes.HasSuffix(kind.Keyword(), []byte("_tool_result")) {
			return append(parts, r.Record(block))
		}
		r.Untranslatable(kind, "the block type %q is not supported", kind)
	}
	return parts
}

func (r reading) appendImage(parts []dialect.Part, block span.Value) []dialect.Part {
	source := r.Need(block, "source", span.Object)
	url := source.Get("url")
	if source.Get("type").Is("url") && bytes.HasPrefix(url.Text(), []byte("http")) {
		return append(parts, r.MediaPart(block, r.ImageURL(url, span.Value{})))
	}
	mediaType, data, ok := r.base64Source(source)
	if !ok {
		return parts
	}
	return append(parts, r.MediaPart(block, r.Image(source, mediaType, data)))
}

// base64Source reads the source of an image or a document. ok is false if the data is elsewhere.
func (r reading) base64Source(source span.Value) (mediaType string, data span.Text, ok bool) {
	if !r.Need(source, "type", span.String).Is("base64") {
		r.RefuseFetch(source)
		return "", nil, false
	}
	mediaType = string(r.Need(source, "media_type", span.String).Keyword())
	return mediaType, r.Need(source, "data", span.String).Text(), true
}

func (r reading) appendSearchResult(parts []dialect.Part, block span.Value) []dialect.Part {
	return r.AppendDocument(parts, block, r.Text(block, "title"), func(parts []dialect.Part) []dialect.Part {
		parts = r.appendText(parts, block.Get("source"))
		return r.appendContent(parts, block.Get("content"))
	})
}

func (r reading) appendDocument(parts []dialect.Part, block span.Value) []dialect.Part {
	parts = r.AppendDocument(parts, block, r.Text(block, "title"), func(parts []dialect.Part) []dialect.Part {
		parts = r.appendText(parts, block.Get("context"))
		return r.appendSource(parts, block)
	})
	if block.Get("citations").Get("enabled").True() {
		r.Notice("citations dropped: the model cannot make them")
	}
	return parts
}

// appendSource appends what a document holds.
func (r reading) appendSource(parts []dialect.Part, document span.Value) []dialect.Part {
	source := r.Need(document, "source", span.Object)
	switch kind := source.Get("type"); {
	case kind.Is("text"):
		return r.appendText(parts, r.Need(source, "data", span.String))
	case kind.Is("content"):
		return r.appendContent(parts, source.Get("content"))
	}
	mediaType, data, ok := r.base64Source(source)
	if !ok {
		return parts
	}
	return append(parts, r.MediaPart(document, r.Attachment(source, mediaType, data)))
}

package messages

import (
	"bytes"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// turn reads a user's or an assistant's message. Its tool results go first.
func (r reading) turn(role dialect.Role, content span.Value) {
	m, results := dialect.Message{Role: role}, false
	if content.Kind() != span.Array {
		m.Parts = r.parts(nil, content)
	}
	for block := range content.Items() {
		switch kind := block.Get("type").Word(); {
		case role == dialect.User && string(kind) == "tool_result":
			r.result(block)
			results = true
		case role == dialect.Assistant && string(kind) == "tool_use":
			m.Calls = append(m.Calls, dialect.Call{
				ID:    r.Need(block, "id", span.String).Text(),
				Name:  r.Need(block, "name", span.String).Text(),
				Input: r.Arguments(block.Get("input")),
			})
		case role == dialect.Assistant && string(kind) == "thinking":
			if text := r.Text(block, "thinking"); len(text) > 0 {
				m.Reasoning = append(m.Reasoning, text)
			}
			m.Unseal(block.Get("signature").Text())
		default:
			m.Parts = r.block(m.Parts, block)
		}
	}
	if !results || len(m.Parts) > 0 {
		r.Join(m)
	}
}

func (r reading) result(block span.Value) {
	m := dialect.Message{CallID: r.Need(block, "tool_use_id", span.String).Text()}
	if block.Get("is_error").True() {
		m.Parts = []dialect.Part{{Text: span.Text("[tool error]")}}
	}
	m.Parts = r.parts(m.Parts, block.Get("content"))
	r.AddResult(m)
}

// parts appends content that is a string or a list of blocks.
func (r reading) parts(parts []dialect.Part, content span.Value) []dialect.Part {
	if content.Kind() == span.String {
		return appendText(parts, content.Text())
	}
	for block := range r.Want(content, span.Array).Items() {
		parts = r.block(parts, block)
	}
	return parts
}

func appendText(parts []dialect.Part, text span.Text) []dialect.Part {
	if len(text) == 0 {
		return parts
	}
	return append(parts, dialect.Part{Text: text})
}

func (r reading) block(parts []dialect.Part, block span.Value) []dialect.Part {
	kind := r.Need(block, "type", span.String)
	switch string(kind.Word()) {
	case "text":
		return appendText(parts, r.Need(block, "text", span.String).Text())
	case "image":
		source := r.Need(block, "source", span.Object)
		if url := source.Get("url"); source.Get("type").Is("url") && bytes.HasPrefix(url.Text(), []byte("http")) {
			return append(parts, r.ImageURL(url, span.Value{}))
		}
		return append(parts, r.media(source, r.Image)...)
	case "document":
		return append(parts, r.document(block)...)
	case "search_result":
		found := r.parts(appendText(nil, r.Text(block, "source")), block.Get("content"))
		return append(parts, dialect.Document(r.Text(block, "title"), found...)...)
	case "tool_reference":
		return append(parts, r.loaded(r.Need(block, "tool_name", span.String)))
	case "tool_addition":
		return append(parts, r.toolAddition(r.Need(block, "tool", span.Object)))
	case "tool_removal":
		return append(parts, toolNote(r.Need(block, "tool", span.Object).Get("name"), false))
	case "compaction":
		return appendText(parts, r.Text(block, "content"))
	case "redacted_thinking", "fallback", "mcp_tool_listing":
		return parts
	case "server_tool_use", "mcp_tool_use", "browser_state":
		return append(parts, dialect.Record(block))
	case "container_upload":
		r.RefuseFetch(block)
	case "tool_use", "tool_result", "thinking":
		r.Fail(kind, "a %s block does not belong here", kind)
	default:
		if bytes.HasSuffix(kind.Word(), []byte("_tool_result")) {
			return append(parts, dialect.Record(block))
		}
		r.Untranslatable(kind, "the block type %q is not supported", kind)
	}
	return parts
}

// media reads the source of an image or a document, which is nothing if it is elsewhere.
func (r reading) media(source span.Value, read func(span.Value, string, span.Text) dialect.Part) []dialect.Part {
	if !r.Need(source, "type", span.String).Is("base64") {
		r.RefuseFetch(source)
		return nil
	}
	return []dialect.Part{read(source, r.Need(source, "media_type", span.String).String(), r.Need(source, "data", span.String).Text())}
}

func (r reading) document(block span.Value) []dialect.Part {
	content := appendText(nil, r.Text(block, "context"))
	switch source := r.Need(block, "source", span.Object); source.Get("type").String() {
	case "text":
		content = appendText(content, r.Need(source, "data", span.String).Text())
	case "content":
		content = r.parts(content, source.Get("content"))
	default:
		content = append(content, r.media(source, r.Attachment)...)
	}
	if block.Get("citations").Get("enabled").True() {
		r.Notice("citations dropped: the model cannot make them")
	}
	return dialect.Document(r.Text(block, "title"), content...)
}

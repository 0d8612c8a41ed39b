package dialect

import (
	"bytes"
	"iter"
	"slices"

	"launchpad/internal/dialect/span"
)

// Add appends a message. It strips Claude Code's billing line, which differs
// between conversations and would spoil the prefix cache.
func (r *Reading) Add(m Message) {
	if m.Role == System {
		for i, p := range m.Parts {
			m.Parts[i].Text = withoutBilling(p.Text)
		}
		m.Parts = slices.DeleteFunc(m.Parts, func(p Part) bool { return p.Kind == TextPart && len(p.Text) == 0 })
		if len(m.Parts) == 0 {
			return
		}
	}
	r.Messages = append(r.Messages, m)
	if m.Role == Assistant {
		r.lastAnswer = len(r.Messages)
	}
}

// History makes room for a list of messages, and yields them.
func (r *Reading) History(list span.Value) iter.Seq[span.Value] {
	const most = 1 << 14 // a list of anything else must not reserve much
	count := 0
	for range list.Items() {
		count++
	}
	r.Messages = slices.Grow(r.Messages, min(count+count/8, most)) // a message can hold several results
	return list.Items()
}

// Join is Add for dialects in which neighbours of one role are one turn.
func (r *Reading) Join(m Message) {
	n := len(r.Messages)
	if n == 0 || r.Messages[n-1].Role != m.Role || m.Role == System {
		r.Add(m)
		return
	}
	last := &r.Messages[n-1]
	for _, s := range m.Sealed {
		s.Parts, s.Calls = s.Parts+len(last.Parts), s.Calls+len(last.Calls)
		last.Sealed = append(last.Sealed, s)
	}
	last.Parts = append(last.Parts, m.Parts...)
	last.Reasoning = append(last.Reasoning, m.Reasoning...)
	last.Calls = append(last.Calls, m.Calls...)
}

// AddResult adds a tool's result. Engines want it straight after its call, so
// it passes the few messages that may have come between.
func (r *Reading) AddResult(m Message) {
	const reach = 16
	m.Role = ToolResult
	if r.lastAnswer == 0 || len(r.Messages)-r.lastAnswer > reach {
		r.Add(m)
		return
	}
	r.Messages = slices.Insert(r.Messages, r.lastAnswer, m)
	r.lastAnswer++
}

func withoutBilling(t span.Text) span.Text {
	if !bytes.HasPrefix(t, []byte("x-anthropic-billing-header:")) {
		return t
	}
	_, rest, _ := bytes.Cut(t.Decoded(), []byte("\n"))
	return span.AppendEscaped(nil, bytes.TrimLeft(rest, "\r\n"))
}

// Arguments turns the arguments of a call in the history into an object, so
// that one broken call does not fail every later turn.
func (r *Reading) Arguments(v span.Value) []byte {
	text := v.Raw()
	switch {
	case v.Kind() == span.Object:
		return text
	case v.Kind() == span.String:
		text = v.Word()
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return []byte("{}")
	}
	if parsed, _ := r.scratch.Parse(text); parsed.Kind() == span.Object {
		return parsed.Raw()
	}
	return AppendMalformed(nil, text)
}

// AppendMalformed appends an object that shows broken arguments and sets none of them.
func AppendMalformed(dst, arguments []byte) []byte {
	return append(span.AppendEscaped(append(dst, `{"INVALID_JSON":"`...), arguments), `"}`...)
}

// Omit returns a visible stand-in for something that a chat engine cannot read.
func (r *Reading) Omit(what string) Part {
	r.Notice(OmitNotice, what)
	return StandIn(what)
}

// OmitNotice is the format of the notice that goes with a StandIn.
const OmitNotice = "%s left out: the model cannot read it"

// StandIn is the note that a model reads in place of something that it cannot.
func StandIn(what string) Part {
	return Part{Text: span.Escape("[" + printable(what) + " left out: this model cannot read it]")}
}

const noFetching = "content by URL or file id is not supported; send the data itself, in base64"

// RefuseFetch refuses content that an engine would have to fetch.
func (r *Reading) RefuseFetch(v span.Value) { r.Untranslatable(v, noFetching) }

// Image returns an image given as its media type and base64.
func (r *Reading) Image(v span.Value, mediaType string, data span.Text) Part {
	switch mediaType {
	case "image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp", "image/bmp":
	default:
		r.Fail(v, "the media type %q is not supported; send PNG, JPEG, GIF, WebP or BMP", mediaType)
	}
	return Part{Kind: ImagePart, Type: span.Text(mediaType), Text: data}
}

// ImageURL returns an image given as a data: URL, or as a link for a provider to fetch.
func (r *Reading) ImageURL(url, detail span.Value) Part {
	image := Part{Kind: LinkPart, Text: url.Text()}
	if bytes.HasPrefix(image.Text, []byte("http:")) || bytes.HasPrefix(image.Text, []byte("https:")) {
		refuse(&r.Linked, url, noFetching, nil)
	} else {
		mediaType, data := r.dataURL(url)
		image = r.Image(url, mediaType, data)
	}
	image.Detail = r.Want(detail, span.String).Text()
	return image
}

func (r *Reading) dataURL(url span.Value) (mediaType string, data span.Text) {
	head, data, _ := bytes.Cut(url.Text(), []byte(","))
	head, isData := bytes.CutPrefix(bytes.ToLower(span.Text(head).Decoded()), []byte("data:"))
	if !isData || !bytes.HasSuffix(head, []byte(";base64")) {
		r.RefuseFetch(url)
	}
	head, _, _ = bytes.Cut(head, []byte(";"))
	return string(head), data
}

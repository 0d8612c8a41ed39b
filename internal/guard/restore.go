package guard

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Restorer is a dialect.Writer that puts secrets back into an answer's text and calls.
// Reasoning keeps its placeholders, since a provider takes it back only as it was.
type Restorer struct {
	dialect.Writer
	screen *Screen
	// held has, for each choice, the last event with the end of its text, if that may be the start of a placeholder.
	held map[int]dialect.Event
	// native is the same for an answer in Anthropic's own events.
	native nativeDelta
}

// Restore returns a writer that gives the client an answer to the bodies that were masked.
func (s *Screen) Restore(client dialect.Writer) *Restorer {
	return &Restorer{Writer: client, screen: s, held: map[int]dialect.Event{}}
}

// The depths say how many times a text has been escaped for JSON.
const (
	inString = 1
	// inArguments is a string within JSON that is itself sent as a string.
	inArguments = 2
)

// Event implements dialect.Writer.
func (r *Restorer) Event(dst []byte, e *dialect.Event) []byte {
	switch {
	case len(r.screen.sent) == 0:
		return r.Writer.Event(dst, e)
	case e.Kind >= dialect.NativeStart:
		return r.nativeEvent(dst, e)
	case !e.IsContent() && e.Kind != dialect.Seal:
		return r.Writer.Event(dst, e)
	}
	if held, ok := r.held[e.Choice]; ok && held.Kind != e.Kind {
		dst = r.release(dst, e.Choice)
	}
	restored := *e
	switch e.Kind {
	case dialect.TextDelta, dialect.RefusalDelta:
		return r.delta(dst, restored, inString)
	case dialect.ArgumentsDelta:
		return r.delta(dst, restored, inArguments)
	case dialect.CallStart:
		restored.Name = r.screen.restore(e.Name, inString)
	case dialect.CallEnd:
		restored.Arguments = r.screen.restore(e.Arguments, inString)
	default:
	}
	return r.Writer.Event(dst, &restored)
}

func (r *Restorer) delta(dst []byte, e dialect.Event, depth int) []byte {
	ready, rest := splitUnfinished(slices.Concat(r.held[e.Choice].Text, e.Text))
	delete(r.held, e.Choice)
	if len(rest) > 0 {
		r.held[e.Choice] = dialect.Event{Kind: e.Kind, Choice: e.Choice, Text: rest}
	}
	if len(ready) == 0 {
		return dst
	}
	e.Text = r.screen.restore(ready, depth)
	return r.Writer.Event(dst, &e)
}

func (r *Restorer) release(dst []byte, choice int) []byte {
	held := r.held[choice]
	delete(r.held, choice)
	return r.Writer.Event(dst, &held)
}

// Flush renders what was held back. It must be called when the answer has ended. r may be nil.
func (r *Restorer) Flush(dst []byte) []byte {
	if r == nil {
		return dst
	}
	for _, choice := range slices.Sorted(maps.Keys(r.held)) {
		dst = r.release(dst, choice)
	}
	return r.releaseNative(dst)
}

// nativeDelta is a content_block_delta event, cut in three around the inside of its text.
type nativeDelta struct{ before, text, after []byte }

func (r *Restorer) nativeEvent(dst []byte, e *dialect.Event) []byte {
	delta := e.Value.Get("delta")
	text, depth := delta.Get("text"), inString
	if delta.Get("type").Is("input_json_delta") {
		text, depth = delta.Get("partial_json"), inArguments
	}
	if text.Kind() != span.String {
		if !delta.Get("type").Is("citations_delta") { // A citation can come in the middle of its text.
			dst = r.releaseNative(dst)
		}
		isThinking := e.Value.Get("content_block").Get("type").Is("thinking") || delta.Get("type").Is("thinking_delta")
		if e.Kind != dialect.NativeEvent || isThinking {
			return r.Writer.Event(dst, e)
		}
		return r.sendNative(dst, r.screen.restore(e.Value.Raw(), inString))
	}

	eventStart, _ := e.Value.Range()
	start, end := text.Range()
	raw := e.Value.Raw()
	before, after := raw[:start+1-eventStart], raw[end-1-eventStart:]
	ready, rest := splitUnfinished(slices.Concat(r.native.text, text.Text()))
	r.native = nativeDelta{}
	if len(rest) > 0 {
		r.native = nativeDelta{bytes.Clone(before), rest, bytes.Clone(after)}
	}
	return r.sendNative(dst, slices.Concat(before, r.screen.restore(ready, depth), after))
}

func (r *Restorer) releaseNative(dst []byte) []byte {
	held := r.native
	r.native = nativeDelta{}
	if len(held.text) == 0 {
		return dst
	}
	return r.sendNative(dst, slices.Concat(held.before, held.text, held.after))
}

func (r *Restorer) sendNative(dst, event []byte) []byte {
	const depth = 3 // A writer reads the members of an event's block.
	return r.Writer.Event(dst, &dialect.Event{Kind: dialect.NativeEvent, Value: span.Outline(event, depth)})
}

// restore returns a text with the secrets in place of their placeholders, escaped depth times.
func (s *Screen) restore(text []byte, depth int) []byte {
	restored := splicer{source: text}
	for start, placeholder := range placeholdersIn(text) {
		found, ok := s.sent[placeholder]
		if !ok {
			continue
		}
		s.client.restored.Add(found.value, found)
		value := []byte(found.value)
		for range depth {
			value = span.EscapeBytes(value)
		}
		restored.replace(start, start+placeholderLength, value)
	}
	if edited := restored.result(); edited != nil {
		return edited
	}
	return text
}

// placeholdersIn yields the offset and the text of all that has a placeholder's prefix and length.
func placeholdersIn(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; ; start++ {
			i := bytes.Index(text[start:], []byte(placeholderPrefix))
			start += i
			if i < 0 || start+placeholderLength > len(text) || !yield(start, string(text[start:start+placeholderLength])) {
				return
			}
		}
	}
}

// splitUnfinished cuts a text before the placeholder that it may end in the middle of.
func splitUnfinished(text []byte) (ready, rest []byte) {
	start := bytes.LastIndexByte(text, placeholderPrefix[0])
	if start < 0 || len(text)-start >= placeholderLength {
		return text, nil
	}
	known := min(len(text)-start, len(placeholderPrefix))
	if string(text[start:start+known]) != placeholderPrefix[:known] {
		return text, nil
	}
	return text[:start], text[start:]
}

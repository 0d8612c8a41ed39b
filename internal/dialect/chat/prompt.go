package chat

import (
	"bytes"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// paragraph is what joins two texts, as it is written within a JSON string.
const paragraph = `\n\n`

func (u upstream) appendMessages(dst []byte) []byte {
	var deferred map[string]bool
	if u.dispatch {
		deferred = map[string]bool{}
		for _, t := range u.Tools {
			if t.Deferred {
				deferred[string(t.Name)] = true
			}
		}
	}
	a := arrangers.Get().(*arranger)
	defer a.recycle()
	dst = append(dst, `,"messages":[`...)
	for _, m := range a.arrange(u) {
		dst = append(span.AppendComma(dst), `{"role":"`...)
		dst = append(dst, m.Role...)
		dst = append(dst, '"')
		if m.Role == dialect.ToolResult {
			dst = span.AppendText(dst, `,"tool_call_id":`, u.callID(m.CallID))
		}
		dst = u.appendReasoning(dst, m.Reasoning)
		dst = u.appendContent(append(dst, `,"content":`...), &m)
		dst = u.appendCalls(dst, m.Calls, deferred)
		dst = append(dst, m.ChatFields...)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func (u upstream) appendReasoning(dst []byte, pieces []span.Text) []byte {
	for _, field := range [...]string{"reasoning_content", "reasoning"} {
		if len(pieces) == 0 || u.s.ReasoningField != "" && u.s.ReasoningField != field {
			continue
		}
		dst = append(dst, `,"`+field+`":"`...)
		dst = append(dst, pieces[0]...)
		for _, piece := range pieces[1:] {
			dst = append(append(dst, paragraph...), piece...)
		}
		dst = append(dst, '"')
	}
	return dst
}

func (u upstream) appendContent(dst []byte, m *dialect.Message) []byte {
	if len(m.Parts) == 0 || !m.Listed && !slices.ContainsFunc(m.Parts, dialect.Part.IsMedia) {
		dst = append(dst, '"')
		for i := range m.Parts {
			if i > 0 {
				dst = append(dst, paragraph...)
			}
			dst = u.appendText(dst, &m.Parts[i])
		}
		return append(dst, '"')
	}
	dst = append(dst, '[')
	for i := range m.Parts {
		dst = u.appendPart(span.AppendComma(dst), &m.Parts[i])
		if marker := m.Parts[i].Marker; marker != nil && u.api != Engine {
			dst = append(marker.Append(dst[:len(dst)-1]), '}')
		}
	}
	return append(dst, ']')
}

func (u upstream) appendPart(dst []byte, p *dialect.Part) []byte {
	switch p.Kind {
	case dialect.ImagePart, dialect.LinkPart, dialect.PDFPart:
		if p.Kind == dialect.PDFPart && u.api != Gemini { // Gemini takes any file as an image
			return append(p.AppendURL(append(dst, `{"type":"file","file":{"filename":"document.pdf","file_data":`...)), "}}"...)
		}
		dst = p.AppendURL(append(dst, `{"type":"image_url","image_url":{"url":`...))
		if u.takesDetail(p.Detail) {
			dst = span.AppendText(dst, `,"detail":`, p.Detail)
		}
		return append(dst, "}}"...)
	case dialect.AudioPart:
		dst = span.AppendText(dst, `{"type":"input_audio","input_audio":{"data":`, p.Text)
		return append(span.AppendText(dst, `,"format":`, p.Type), "}}"...)
	default:
		return append(u.appendText(append(dst, `{"type":"text","text":"`...), p), `"}`...)
	}
}

// takesDetail reports whether the server is sent that level of an image's detail.
func (u upstream) takesDetail(detail span.Text) bool {
	switch string(detail) {
	case "":
		return false
	case "auto", "low", "high":
		return true
	case "original":
		return u.api == OpenAI
	}
	return u.api != Engine
}

func (u upstream) appendText(dst []byte, p *dialect.Part) []byte {
	switch {
	case p.Kind == dialect.ToolPart:
		dst = span.AppendEscaped(append(dst, "<loaded_tool>"...), appendFunction(nil, p.Tool, &dialect.SchemaWriter{Grammar: dialect.GrammarNone}))
		dst = append(dst, "</loaded_tool>"...)
		if u.dispatch {
			dst = append(dst, `\nCall it through `+dispatcher+"."...)
		}
		return dst
	case p.Kind == dialect.ReminderPart && !bytes.HasPrefix(p.Text, []byte("<system-reminder>")):
		return append(append(append(dst, `<system-reminder>\n`...), p.Text...), `\n</system-reminder>`...)
	default:
		return append(dst, p.Text...)
	}
}

// callID leaves alone the ids that Adapt has chosen.
func (u upstream) callID(id span.Text) span.Text {
	if u.api == OpenAI || u.api == Gemini {
		return id
	}
	return dialect.EngineID(id)
}

func (u upstream) appendCalls(dst []byte, calls []dialect.Call, deferred map[string]bool) []byte {
	if len(calls) == 0 {
		return dst
	}
	dst = append(dst, `,"tool_calls":[`...)
	for _, c := range calls {
		if deferred[string(c.Name)] {
			c.Input = dispatched(c.Name, c.Input)
			c.Name = span.Text(dispatcher)
		}
		dst = span.AppendText(span.AppendComma(dst), `{"id":`, u.callID(c.ID))
		dst = span.AppendText(dst, `,"type":"function","function":{"name":`, c.Name)
		dst = append(span.AppendEscaped(append(dst, `,"arguments":"`...), c.Input), `"}`...)
		dst = append(append(dst, c.ChatFields...), '}')
	}
	return append(dst, ']')
}

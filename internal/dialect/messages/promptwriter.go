package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// append appends the prompt as a request's system and messages members.
func (p prompt) append(dst []byte) []byte {
	var w promptWriter
	if len(p[0].pieces) > 0 {
		dst = append(dst, `,"system":`...)
		dst = w.appendBlocks(dst, p[0].pieces)
	}
	dst = append(dst, `,"messages":[`...)
	for _, t := range p[1:] {
		dst = span.AppendText(span.AppendComma(dst), `{"role":`, span.Text(t.role))
		dst = append(dst, `,"content":`...)
		dst = w.appendBlocks(dst, t.pieces)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

// promptWriter writes the blocks of one prompt, in order.
type promptWriter struct {
	// wroteShortMarker is true after a five-minute marker, which an hour's marker cannot follow.
	wroteShortMarker bool
}

func (w *promptWriter) appendBlocks(dst []byte, pieces []piece) []byte {
	dst = append(dst, '[')
	for i := range pieces {
		dst = openPiece(span.AppendComma(dst), &pieces[i])
		dst = w.appendMarker(dst, pieces[i].marker)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func (w *promptWriter) appendMarker(dst []byte, marker *dialect.Marker) []byte {
	switch {
	case marker == nil:
		return dst
	case marker.Long && !w.wroteShortMarker:
		return append(dst, `,"cache_control":{"type":"ephemeral","ttl":"1h"}`...)
	}
	w.wroteShortMarker = true
	return append(dst, `,"cache_control":{"type":"ephemeral"}`...)
}

// openPiece appends a block without its closing brace.
func openPiece(dst []byte, p *piece) []byte {
	switch {
	case p.part != nil:
		return openPart(dst, p.part, p.isReminder)
	case p.call != nil:
		dst = span.AppendText(dst, `{"type":"tool_use","id":`, p.call.ID)
		dst = span.AppendText(dst, `,"name":`, p.call.Name)
		return span.AppendRaw(dst, `,"input":`, p.call.Input)
	case p.result != nil:
		return openResult(dst, p.result)
	default:
		return append(dst, p.thought[:len(p.thought)-1]...)
	}
}

func openResult(dst []byte, m *dialect.Message) []byte {
	dst = span.AppendText(dst, `{"type":"tool_result","tool_use_id":`, m.CallID)
	dst = append(dst, `,"content":[`...)
	for i := range m.Parts {
		if part := &m.Parts[i]; isSent(part) {
			dst = openPart(span.AppendComma(dst), part, false)
			dst = append(dst, '}')
		}
	}
	return append(dst, ']')
}

func openPart(dst []byte, p *dialect.Part, isReminder bool) []byte {
	switch {
	case p.Kind == dialect.LinkPart:
		dst = span.AppendText(dst, `{"type":"image","source":{"type":"url","url":`, p.Text)
		return append(dst, '}')
	case p.Kind == dialect.PDFPart:
		dst = span.AppendText(dst, `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":`, p.Text)
		return append(dst, '}')
	case p.Kind == dialect.ImagePart:
		mediaType := p.Type
		if string(mediaType) == "image/jpg" {
			mediaType = span.Text("image/jpeg")
		}
		dst = span.AppendText(dst, `{"type":"image","source":{"type":"base64","media_type":`, mediaType)
		dst = span.AppendText(dst, `,"data":`, p.Text)
		return append(dst, '}')
	case isReminder:
		dst = append(dst, `{"type":"text","text":"<system-reminder>\n`...)
		dst = append(dst, p.Text...)
		return append(dst, `\n</system-reminder>"`...)
	default:
		return span.AppendText(dst, `{"type":"text","text":`, p.Text)
	}
}

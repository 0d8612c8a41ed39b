package messages

import (
	"bytes"
	"encoding/base64"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

const maxMarkers = 4

// piece is a block that is being written.
type piece struct {
	open    []byte // without its closing brace
	marker  *dialect.Marker
	thought bool // it cannot take a marker
}

type turn struct {
	role   dialect.Role
	pieces []piece
}

// prompt is a translated conversation. Its first turn is the system's, and may be empty.
type prompt []turn

func arrange(req *dialect.Request, issuer string) prompt {
	p := prompt{{role: dialect.System}}
	if req.Format.JSON && req.Format.Schema.Raw == nil { // Anthropic constrains an answer only by a schema
		p.add(dialect.System, textPiece(span.Text("Answer with one JSON object and nothing else.")))
	}
	for i := range req.Messages {
		m := &req.Messages[i]
		role := m.Role
		if role == dialect.ToolResult || role == dialect.System && len(p) > 1 {
			role = dialect.User
		}
		p.add(role, piecesOf(m, issuer, role != m.Role)...)
		if m.Marker != nil {
			p[len(p)-1].mark(m.Marker)
		}
	}
	if len(p) == 1 || p[len(p)-1].role == dialect.Assistant && !req.Prefill { // which would be taken as one
		p.add(dialect.User, textPiece(span.Text("Continue.")))
	}
	p.placeMarkers(len(req.Tools) > 0)
	return p
}

func (p *prompt) add(role dialect.Role, pieces ...piece) {
	if last := &(*p)[len(*p)-1]; last.role == role {
		last.pieces = append(last.pieces, pieces...)
	} else if len(pieces) > 0 {
		*p = append(*p, turn{role, pieces})
	}
}

// piecesOf returns a message's blocks. moved says that they go in a turn of another role.
func piecesOf(m *dialect.Message, issuer string, moved bool) (pieces []piece) {
	m.Replay(issuer, func(data span.Text) {
		raw, _ := base64.RawURLEncoding.AppendDecode(nil, data) // what is damaged is not a block
		if v := parse(raw); v.Get("type").Is("thinking") || v.Get("type").Is("redacted_thinking") {
			pieces = append(pieces, piece{open: v.Raw()[:len(v.Raw())-1], thought: true})
		}
	}, func(part *dialect.Part) {
		if part.Kind >= dialect.ImagePart || !blank(part.Text) {
			pieces = append(pieces, piece{open: openPart(part, moved && m.Role == dialect.System), marker: part.Marker})
		}
	}, func(call *dialect.Call) {
		open := span.AppendText(span.AppendText(nil, `{"type":"tool_use","id":`, call.ID), `,"name":`, call.Name)
		pieces = append(pieces, piece{open: span.AppendRaw(open, `,"input":`, call.Input)})
	})
	if m.Role != dialect.ToolResult {
		return pieces
	}
	result := piece{open: append(span.AppendText(nil, `{"type":"tool_result","tool_use_id":`, m.CallID), `,"content":[`...)}
	for _, inner := range pieces {
		if result.open = append(append(span.AppendComma(result.open), inner.open...), '}'); inner.marker != nil {
			result.marker = inner.marker
		}
	}
	result.open = append(result.open, ']')
	return []piece{result}
}

func textPiece(text span.Text) piece {
	return piece{open: span.AppendText(nil, `{"type":"text","text":`, text)}
}

func openPart(p *dialect.Part, reminds bool) []byte {
	var open []byte
	switch {
	case p.Kind == dialect.LinkPart:
		open = []byte(`{"type":"image","source":{"type":"url","url":`)
	case p.Kind == dialect.PDFPart:
		open = []byte(`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":`)
	case p.Kind == dialect.ImagePart:
		mediaType := bytes.Replace(p.Type, []byte("jpg"), []byte("jpeg"), 1)
		open = append(span.AppendText(nil, `{"type":"image","source":{"type":"base64","media_type":`, mediaType), `,"data":`...)
	case reminds:
		return textPiece(slices.Concat([]byte(`<system-reminder>\n`), p.Text, []byte(`\n</system-reminder>`))).open
	default:
		return textPiece(p.Text).open
	}
	return append(span.AppendText(open, "", p.Text), '}')
}

func (t *turn) mark(marker *dialect.Marker) {
	if n := len(t.pieces); n > 0 && !t.pieces[n-1].thought {
		t.pieces[n-1].marker = marker
	}
}

// placeMarkers keeps the last few of the client's markers, and if there are none
// places some. A write costs more than plain input, so a lone question gets none.
func (p prompt) placeMarkers(hasTools bool) {
	var marked []*piece
	for _, t := range p {
		for i := range t.pieces {
			if t.pieces[i].marker != nil {
				marked = append(marked, &t.pieces[i])
			}
		}
	}
	if marked != nil {
		for _, early := range marked[:max(0, len(marked)-maxMarkers)] {
			early.marker = nil
		}
		return
	}
	p[0].mark(&dialect.Marker{})
	// The previous request ended two turns back, which may be further than Anthropic looks for a hit.
	for _, i := range [...]int{len(p) - 1, len(p) - 3} {
		if i > 0 && (hasTools || len(p) > 2) {
			p[i].mark(&dialect.Marker{})
		}
	}
}

func (p prompt) append(dst []byte) []byte {
	long := true // an hour's marker cannot follow a shorter one
	blocks := func(t turn) {
		dst = append(dst, '[')
		for _, b := range t.pieces {
			if dst = append(span.AppendComma(dst), b.open...); b.marker != nil {
				dst = append(dst, `,"cache_control":{"type":"ephemeral"`...)
				if long = long && b.marker.Long; long {
					dst = append(dst, `,"ttl":"1h"`...)
				}
				dst = append(dst, '}')
			}
			dst = append(dst, '}')
		}
		dst = append(dst, ']')
	}
	if len(p[0].pieces) > 0 {
		dst = append(dst, `,"system":`...)
		blocks(p[0])
	}
	dst = append(dst, `,"messages":[`...)
	for _, t := range p[1:] {
		dst = append(span.AppendText(span.AppendComma(dst), `{"role":`, span.Text(t.role)), `,"content":`...)
		blocks(t)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

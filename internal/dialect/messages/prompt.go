package messages

import (
	"encoding/base64"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// maxMarkers is the most cache markers that Anthropic takes in a request.
const maxMarkers = 4

// A piece is one block of a translated prompt. It points into the request, and
// exactly one of part, call, result and thought is set.
type piece struct {
	part   *dialect.Part
	call   *dialect.Call
	result *dialect.Message
	// thought is a thinking block as Anthropic wrote it. It cannot take a marker.
	thought []byte

	// isReminder is true for a part of a system message that goes in a user's turn.
	isReminder bool
	marker     *dialect.Marker
}

type turn struct {
	role   dialect.Role
	pieces []piece
}

// prompt is a translated conversation. Its first turn is the system's, and may be empty.
type prompt []turn

// arrange puts a conversation in the turns that Anthropic takes. issuer names
// the provider, which gets its own thinking back. An instruction, if any, opens the system prompt.
func arrange(req *dialect.Request, issuer string, instruction span.Text) prompt {
	p := make(prompt, 1, len(req.Messages)+2)
	p[0].role = dialect.System
	if instruction != nil {
		p.add(dialect.System, textPiece(string(instruction)))
	}
	for i := range req.Messages {
		m := &req.Messages[i]
		p.addMessage(m, issuer)
		if m.Marker != nil {
			p[len(p)-1].mark(m.Marker)
		}
	}
	// Anthropic takes a last turn of the assistant's as a prefill.
	if len(p) == 1 || p[len(p)-1].role == dialect.Assistant && !req.Prefill {
		p.add(dialect.User, textPiece("Continue."))
	}
	p.placeMarkers(len(req.Tools) > 0)
	return p
}

func textPiece(text string) piece { return piece{part: &dialect.Part{Text: span.Text(text)}} }

// add puts a piece in the last turn, or in a new one if that is another role's.
func (p *prompt) add(role dialect.Role, next piece) {
	if (*p)[len(*p)-1].role != role {
		*p = append(*p, turn{role: role})
	}
	last := &(*p)[len(*p)-1]
	last.pieces = append(last.pieces, next)
}

func (p *prompt) addMessage(m *dialect.Message, issuer string) {
	if m.Role == dialect.ToolResult {
		p.add(dialect.User, resultPiece(m))
		return
	}
	role := m.Role
	isReminder := role == dialect.System && len(*p) > 1
	if isReminder {
		role = dialect.User
	}
	thought := func(data span.Text) {
		if block := unsealThought(data); block != nil {
			p.add(role, piece{thought: block})
		}
	}
	part := func(part *dialect.Part) {
		if isSent(part) {
			p.add(role, piece{part: part, isReminder: isReminder, marker: part.Marker})
		}
	}
	call := func(call *dialect.Call) { p.add(role, piece{call: call}) }
	m.Replay(issuer, thought, part, call)
}

// resultPiece gives a tool's result the last marker of its parts.
func resultPiece(m *dialect.Message) piece {
	result := piece{result: m}
	for i := range m.Parts {
		if part := &m.Parts[i]; part.Marker != nil && isSent(part) {
			result.marker = part.Marker
		}
	}
	return result
}

// isSent is false for blank text, which Anthropic refuses.
func isSent(p *dialect.Part) bool { return p.IsMedia() || !p.Text.Blank() }

// unsealThought returns the thinking block that a seal holds, or nil if it is damaged.
func unsealThought(data span.Text) []byte {
	raw, _ := base64.RawURLEncoding.AppendDecode(nil, data) // What is cut short does not parse.
	doc := span.Borrow()
	defer doc.Return()
	block, _ := doc.ParseOutline(raw, 1)
	if _, isThinking := signatureOf(block); !isThinking {
		return nil
	}
	return block.Raw()
}

// mark puts a marker on the turn's last block, if that can take one.
func (t *turn) mark(marker *dialect.Marker) {
	if n := len(t.pieces); n > 0 && t.pieces[n-1].thought == nil {
		t.pieces[n-1].marker = marker
	}
}

// placeMarkers keeps the last few of the client's markers, and if there are none
// places some. A write costs more than plain input, so a lone question gets none.
func (p prompt) placeMarkers(hasTools bool) {
	markers := 0
	for _, t := range slices.Backward(p) {
		for i := len(t.pieces) - 1; i >= 0; i-- {
			if t.pieces[i].marker == nil {
				continue
			}
			markers++
			if markers > maxMarkers {
				t.pieces[i].marker = nil
			}
		}
	}
	if markers > 0 {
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

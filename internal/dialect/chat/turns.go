package chat

import (
	"slices"
	"sync"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// arranger puts messages in a form that strict chat templates take. It only
// ever changes the last turn, so a longer conversation extends a shorter one.
type arranger struct {
	turns []dialect.Message
	// media came from turns that cannot hold it, and waits until the last tool result has been placed.
	media []dialect.Part
	// opened is true if the last turn is a user turn that the arranger added.
	opened bool
}

// arrangers saves making a list as long as the conversation for every turn.
var arrangers = sync.Pool{New: func() any { return new(arranger) }}

// recycle forgets the request, and keeps the room for its turns.
func (a *arranger) recycle() {
	clear(a.turns)
	*a = arranger{turns: a.turns[:0]}
	arrangers.Put(a)
}

// arrange returns the messages as the server is sent them. They last until the arranger is recycled.
func (a *arranger) arrange(u upstream) []dialect.Message {
	a.turns = slices.Grow(a.turns, len(u.Messages)+1)
	if u.s.Salt != "" && !u.s.Salts {
		a.push(dialect.Message{Role: dialect.System, Parts: []dialect.Part{{Text: span.Escape(u.s.CacheMarker())}}})
	}
	inlineSystem := u.s.InlineSystem && !u.s.Template.Alternates
	for _, m := range u.Messages {
		if m.Role != dialect.ToolResult {
			a.placeMedia()
		}
		if slices.ContainsFunc(m.Parts, dialect.Part.IsMedia) {
			m.Parts = a.sortMedia(m, u.s.Vision, u.api.readsFiles())
		}
		switch last := a.lastRole(); {
		case m.Role == dialect.System && last == dialect.System && len(a.turns) == 1,
			m.Role == dialect.User && a.opened:
			a.extend(m.Parts)
		case m.Role == dialect.System && last != "" && !inlineSystem:
			a.remind(m.Parts)
		default:
			a.push(m)
		}
	}
	a.placeMedia()
	turns, _ := u.s.Template.Fit(a.turns)
	return turns
}

func (a *arranger) lastRole() dialect.Role {
	if len(a.turns) == 0 {
		return ""
	}
	return a.turns[len(a.turns)-1].Role
}

func (a *arranger) push(m dialect.Message) {
	m.Parts = slices.Clip(m.Parts) // so that extend leaves the request alone
	a.turns = append(a.turns, m)
	a.opened = false
}

func (a *arranger) extend(parts []dialect.Part) {
	last := &a.turns[len(a.turns)-1]
	last.Parts = append(last.Parts, parts...)
}

func (a *arranger) openUserTurn() {
	a.push(dialect.Message{Role: dialect.User})
	a.opened = true
}

// remind adds a system message to the turn before it. After a tool's result it
// joins that result: a new user turn makes many templates drop earlier reasoning.
func (a *arranger) remind(parts []dialect.Part) {
	if a.lastRole() == dialect.Assistant {
		a.openUserTurn()
	}
	for _, p := range parts {
		if p.Kind == dialect.TextPart {
			p.Kind = dialect.ReminderPart
		}
		a.extend([]dialect.Part{p})
	}
	a.opened = a.lastRole() == dialect.User
}

// sortMedia returns m's parts with a note in place of the media that cannot stay.
func (a *arranger) sortMedia(m dialect.Message, vision, files bool) []dialect.Part {
	parts := slices.Clone(m.Parts)
	for i, p := range parts {
		switch {
		case p.Kind == dialect.PDFPart && !files:
			parts[i] = dialect.StandIn(pdfDocument)
		case p.Kind == dialect.ImagePart && !vision, p.Kind == dialect.LinkPart && !files:
			parts[i] = dialect.Part{Text: span.Text("[image left out: this model cannot see images]")}
		case p.IsMedia() && m.Role != dialect.User:
			parts[i] = dialect.Part{Text: span.Text("[attached to the next user message]")}
			a.media = append(a.media, p)
		}
	}
	return parts
}

func (a *arranger) placeMedia() {
	if len(a.media) > 0 {
		a.openUserTurn()
		a.extend(a.media)
		a.media = nil
	}
}

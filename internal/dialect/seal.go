package dialect

import (
	"bytes"
	"slices"

	"launchpad/internal/dialect/span"
)

// Minted opens each thinking signature and encrypted reasoning that we make, which no provider would take back.
const Minted = "bGF1bmNocGFk"

// Sealed is the data of a Seal event, as a client sent it back.
type Sealed struct {
	Issuer       string
	Data         span.Text
	Parts, Calls int // how many of each came before it in its message
}

// Sealing is what follows Minted in the signature that carries a Seal event.
func (e *Event) Sealing() span.Text { return slices.Concat([]byte(":"), e.Name, []byte(":"), e.Text) }

// Unseal adds what a signature carries, if anything, at the message's end.
func (m *Message) Unseal(signature span.Text) {
	if rest, ok := bytes.CutPrefix(signature, []byte(Minted+":")); ok {
		issuer, data, _ := bytes.Cut(rest, []byte(":"))
		m.Sealed = append(m.Sealed, Sealed{string(issuer), data, len(m.Parts), len(m.Calls)})
	}
}

// Replay goes through a message's parts, its calls, and the data that issuer sealed, in the order in which they came.
func (m *Message) Replay(issuer string, sealed func(span.Text), part func(*Part), call func(*Call)) {
	parts, calls := 0, 0
	upTo := func(p, c int) {
		for ; parts < min(p, len(m.Parts)); parts++ {
			part(&m.Parts[parts])
		}
		for ; calls < min(c, len(m.Calls)); calls++ {
			call(&m.Calls[calls])
		}
	}
	for _, s := range m.Sealed {
		if s.Issuer == issuer {
			upTo(s.Parts, s.Calls)
			sealed(s.Data)
		}
	}
	upTo(len(m.Parts), len(m.Calls))
}

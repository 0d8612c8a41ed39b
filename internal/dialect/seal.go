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
	Issuer string
	Data   span.Text
	// Parts and Calls say how many of each came before it in its message.
	Parts, Calls int
}

// Sealing is what follows Minted in the signature that carries a Seal event.
func (e *Event) Sealing() span.Text { return slices.Concat([]byte(":"), e.Name, []byte(":"), e.Text) }

// Unseal adds what a signature carries, if anything, at the message's end.
func (m *Message) Unseal(signature span.Text) {
	sealing, isOurs := bytes.CutPrefix(signature, []byte(Minted+":"))
	if !isOurs {
		return
	}
	issuer, data, _ := bytes.Cut(sealing, []byte(":"))
	m.Sealed = append(m.Sealed, Sealed{Issuer: string(issuer), Data: data, Parts: len(m.Parts), Calls: len(m.Calls)})
}

// Replay goes through a message's parts, its calls, and the data that issuer sealed, in the order in which they came.
func (m *Message) Replay(issuer string, onSealed func(span.Text), onPart func(*Part), onCall func(*Call)) {
	var nextPart, nextCall int
	replayUpTo := func(parts, calls int) {
		for ; nextPart < min(parts, len(m.Parts)); nextPart++ {
			onPart(&m.Parts[nextPart])
		}
		for ; nextCall < min(calls, len(m.Calls)); nextCall++ {
			onCall(&m.Calls[nextCall])
		}
	}
	for _, s := range m.Sealed {
		if s.Issuer == issuer {
			replayUpTo(s.Parts, s.Calls)
			onSealed(s.Data)
		}
	}
	replayUpTo(len(m.Parts), len(m.Calls))
}

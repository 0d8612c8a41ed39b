package dialect

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"launchpad/internal/dialect/span"
)

// rename gives each call, and its result, an id of this form.
func (form CallIDForm) rename(turns []Message) ([]Message, bool) {
	var distinct HistoryIDs
	renamed := map[string]span.Text{}
	return editEach(turns, func(m *Message) (changed bool) {
		if m.Role == ToolResult {
			id := renamed[string(distinct.Result(EngineID(m.CallID)))]
			if id != nil {
				m.CallID = id
			}
			return false // It changes only if its call does.
		}
		m.Calls = slices.Clone(m.Calls)
		for i := range m.Calls {
			call := &m.Calls[i]
			own := EngineID(call.ID)
			key := distinct.Call(own)
			if form == NumberedIDs {
				call.ID = fmt.Appendf(nil, "functions.%s:%d", []byte(call.Name), len(renamed))
			} else {
				call.ID = nineCharacterID(key)
			}
			renamed[string(key)] = call.ID
			changed = changed || !bytes.Equal(call.ID, own)
		}
		return changed
	})
}

var nineCharacters = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

// nineCharacterID keeps an id that the model itself could have written, which the engine then finds in its cache.
func nineCharacterID(id span.Text) span.Text {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if nineCharacters.Match(id) {
		return id
	}
	hash := sha256.Sum256(id)
	short := make(span.Text, 9)
	for i := range short {
		short[i] = alphabet[int(hash[i])%len(alphabet)]
	}
	return short
}

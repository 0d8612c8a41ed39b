package dialect

import (
	"bytes"
	"slices"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

var (
	missingResult = []Part{{Text: span.Text("[no result was recorded for this call]")}}
	strayResult   = Part{Text: span.Text("[the result of an earlier tool call]")}
)

// mendHistory returns a history in the form that every server takes. Neighbours of
// one role are one turn, and each call is followed at once by its one result. Clients
// break these rules when they trim a history, or when a user interrupts a call.
//
// It never changes messages, and returns them as they are if they are in that form.
func mendHistory(messages []Message) turnList {
	if isSound(messages) {
		return turnList{turns: messages}
	}
	room := len(messages)
	for i := range messages {
		room += len(messages[i].Calls)
	}
	h := turnList{turns: make([]Message, 0, room)}
	for len(messages) > 0 {
		if messages[0].Role == Assistant {
			h.add(messages[0])
			messages = messages[1:]
			continue
		}
		end := slices.IndexFunc(messages, func(m Message) bool { return m.Role == Assistant })
		if end < 0 {
			end = len(messages)
		}
		h.addReplies(messages[:end])
		messages = messages[end:]
	}
	h.addReplies(nil)
	return h
}

// isSound is the quick check that an agent's usual history passes.
func isSound(messages []Message) bool {
	var open []Call
	for i := range messages {
		m := &messages[i]
		switch {
		case m.Role == ToolResult:
			if len(open) == 0 || !bytes.Equal(open[0].ID, m.CallID) {
				return false
			}
			open = open[1:]
		case len(open) > 0, i > 0 && areOneTurn(&messages[i-1], m):
			return false
		default:
			open = m.Calls
		}
	}
	return len(open) == 0
}

// areOneTurn is false for two speakers of one role whom a chat client has named apart.
func areOneTurn(first, next *Message) bool {
	if first.Role != next.Role || next.Role == System || next.Role == ToolResult {
		return false
	}
	return len(first.Calls) > 0 || bytes.Equal(first.ChatFields, next.ChatFields)
}

// turnList builds a history from another's messages, which it leaves as they are.
type turnList struct {
	turns   []Message
	repairs repair.List
	// notes counts the notes that were added for a missing or a stray result.
	notes int
}

// last returns the last turn, or an empty message if there is none.
func (h *turnList) last() *Message {
	if len(h.turns) == 0 {
		return &Message{}
	}
	return &h.turns[len(h.turns)-1]
}

// push adds a turn whose lists are copied when something is appended to them.
func (h *turnList) push(m Message) {
	m.Parts = slices.Clip(m.Parts)
	m.Reasoning = slices.Clip(m.Reasoning)
	m.Sealed = slices.Clip(m.Sealed)
	m.Calls = slices.Clip(m.Calls)
	h.turns = append(h.turns, m)
}

// add is push, unless the message continues the last turn.
func (h *turnList) add(m Message) {
	if !areOneTurn(h.last(), &m) {
		h.push(m)
		return
	}
	h.last().absorb(m)
	h.repairs.Add(repair.JoinedTurns)
}

// addReplies adds what came between the assistant's last turn and its next, with the results first.
func (h *turnList) addReplies(replies []Message) {
	placed := h.addResults(h.last().Calls, replies)
	for i, m := range replies {
		switch {
		case placed[i]:
		case m.Role == ToolResult:
			h.add(Message{Role: User, Parts: slices.Concat([]Part{strayResult}, m.Parts), Marker: m.Marker})
			h.notes++
			h.repairs.Add(repair.PairedCalls)
		default:
			h.add(m)
		}
	}
}

// addResults adds one result for each call, and says which of the replies it has placed.
func (h *turnList) addResults(calls []Call, replies []Message) (placed []bool) {
	placed = make([]bool, len(replies))
	waiting := map[uint64]int{}
	for _, c := range calls {
		waiting[pairingKey(c.ID)]++
	}
	matched := 0
	for i, m := range replies {
		id := pairingKey(m.CallID)
		if m.Role != ToolResult || waiting[id] == 0 {
			continue
		}
		if i > matched {
			h.repairs.Add(repair.PairedCalls)
		}
		waiting[id]--
		matched++
		placed[i] = true
		h.push(m)
	}
	if matched == len(calls) {
		return placed
	}
	h.repairs.Add(repair.PairedCalls)
	// A client that makes up ids of its own still sends a result for each call, in order.
	byPosition := matched == 0 && leadingResults(replies) == len(calls)
	for i, c := range calls {
		id := pairingKey(c.ID)
		if waiting[id] == 0 {
			continue
		}
		waiting[id]--
		result := Message{Role: ToolResult, Parts: missingResult}
		if byPosition {
			result = replies[i]
			placed[i] = true
		}
		result.CallID = c.ID
		h.notes++
		h.push(result)
	}
	return placed
}

// leadingResults counts the results with which a list of messages opens.
func leadingResults(messages []Message) int {
	count := 0
	for count < len(messages) && messages[count].Role == ToolResult {
		count++
	}
	return count
}

// pairingKey is the same for a call's id and its result's. It does not copy an id that is too long to be a real one.
func pairingKey(id span.Text) uint64 {
	if len(id) > maxName {
		return hashID(id)
	}
	return hashID(id.Decoded())
}

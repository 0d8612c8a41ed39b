package prompt

import "launchpad/internal/dialect"

// Part is a part of a prompt.
type Part int

// These are the parts, in the order in which a model reads them.
const (
	Tools Part = iota + 1
	System
	Messages
)

// Change is where a prompt first differs from an earlier one. It is zero if the prompt only extends that.
type Change struct {
	Part Part
	// A change in the Messages lies within these. They count from 1 after the system text.
	FirstMessage, LastMessage int
	// Compacted says that the messages were replaced from their start by under half as much.
	Compacted bool
}

// findChange compares a request's prompt with an earlier one, with which it shares so many marks.
func findChange(req *dialect.Request, current, earlier Prefix, shared int64) Change {
	switch {
	case shared == marks || earlier.length == 0:
		return Change{}
	case current.tools != earlier.tools:
		return Change{Part: Tools}
	case current.system != earlier.system:
		return Change{Part: System}
	}
	same, differs := earlier.markOffset(int(shared)), earlier.markOffset(int(shared)+1)
	history, earlierHistory := current.length-current.system.end, earlier.length-earlier.system.end
	// A compaction keeps little of the history, but may keep the user's first words. A rewind keeps all that is left.
	kept := max(same-current.system.end, 0)
	return Change{
		Part: Messages, FirstMessage: messageAt(req, current, same), LastMessage: messageAt(req, current, differs-1),
		Compacted: 2*history < earlierHistory && 2*kept < history,
	}
}

// messageAt returns the number of the message that holds an offset of the prompt, or of the nearest.
func messageAt(req *dialect.Request, prefix Prefix, offset int) int {
	history := req.Messages[systemMessages(req):]
	end := prefix.system.end
	for i := range history {
		eachMessageText(history[i:i+1], func(text []byte) { end += len(text) })
		if end > offset {
			return i + 1
		}
	}
	return len(history)
}

// systemMessages counts those with which a request begins.
func systemMessages(req *dialect.Request) (count int) {
	for count < len(req.Messages) && req.Messages[count].Role == dialect.System {
		count++
	}
	return count
}

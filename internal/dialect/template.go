package dialect

// Template holds the rules that a model's chat template sets for a history.
// The zero Template takes a history in its usual form.
type Template struct {
	// Alternates says that the user and the assistant must take turns, so that
	// the user cannot speak straight after a tool's result.
	Alternates bool
	// CallIDs is the form that the id of a call must have.
	CallIDs CallIDForm
	// SingleCall says that a message may hold only one call.
	SingleCall bool
	// NoTextBesideReasoning says that a message with calls may have text or reasoning, but not both.
	NoTextBesideReasoning bool
	// NoToolRole says that the template cannot show calls or their results.
	NoToolRole bool
	// NoSystemRole says that the template refuses a system message.
	NoSystemRole bool
}

// CallIDForm is the form in which a template needs the ids of calls.
type CallIDForm string

// These are the forms. The empty one allows any id.
const (
	// NineCharacterIDs are Mistral's: nine letters and digits.
	NineCharacterIDs CallIDForm = "nine characters"
	// NumberedIDs are Kimi's: functions.NAME:N, where N counts the conversation's calls from 0.
	NumberedIDs CallIDForm = "numbered"
)

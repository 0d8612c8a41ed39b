package dialect

import "launchpad/internal/dialect/span"

// EventKind says what an Event holds.
type EventKind uint8

// The kinds of event. Within a choice, nothing but a call's ArgumentsDelta
// comes between its CallStart and its CallEnd. No delta is empty.
const (
	TextDelta      EventKind = iota // Text
	RefusalDelta                    // Text
	ReasoningDelta                  // Text, and Name for the field that it came in
	CallStart                       // ID and Name
	ArgumentsDelta                  // Text
	CallEnd                         // Arguments and State

	// The rest are chat fields that we do not know, as Name and Value. They are
	// not content, and a writer appends nothing for them.

	AnswerField
	ChoiceField
	MessageField
	CallField // of the call that is open
)

// CallState says whether a call can be run.
type CallState uint8

// The states.
const (
	CallComplete  CallState = iota // its arguments are a JSON object
	CallMalformed                  // they are something else
	CallCut                        // they stop short
)

// Event is one piece of an answer's content. Its spans are valid only during
// the call that it is passed to.
type Event struct {
	Kind      EventKind
	Choice    int
	Text      span.Text
	ID, Name  span.Text
	Arguments []byte // all of the call's, decoded
	State     CallState
	Value     span.Value
}

// IsContent reports whether e is more than an unknown field.
func (e *Event) IsContent() bool { return e.Kind < AnswerField }

// Reason is why a choice ended.
type Reason uint8

// The reasons.
const (
	Finished    Reason = iota // the model ended its turn
	CalledTools               // it waits for its calls' results
	HitCap                    // the output cap or the window cut it short
	Filtered                  // a content filter stopped it
)

// Stop is how one choice ended.
type Stop struct {
	Reason   Reason
	Sequence span.Text // the stop sequence that ended it, when the engine says
}

// End is how an answer finished.
type End struct {
	Stop          // of the first choice
	Others []Stop // of the rest, in order
	Usage  Usage  // what the ledger holds, which the caller sets before Close
}

// Usage is an answer's token counts.
type Usage struct {
	Prompt    int64 // the whole prompt, cached or not
	Cached    int64 // the part of Prompt that was read from a cache
	Written   int64 // the part of Prompt that was written to a provider's cache
	Written1h int64 // the part of Written that is kept for an hour
	Output    int64
	Reasoning int64 // the part of Output that was reasoning
	// Class is the service class that a provider says it served, such as "priority"; "" for the standard one.
	Class string

	// A count that was not reported is unknown, not 0.
	HasPrompt, HasCached, HasOutput bool
}

// Fresh is the part of the prompt that no cache was read or written for.
func (u Usage) Fresh() int64 { return max(0, u.Prompt-u.Cached-u.Written) }

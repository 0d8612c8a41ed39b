package dialect

import (
	"fmt"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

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

	// The next four are chat fields that we do not know, as Name and Value. They are
	// not content, and a writer appends nothing for them.

	AnswerField
	ChoiceField
	MessageField
	CallField // of the call that is open

	// Seal ends a piece of reasoning, which may have had no text, with what its
	// issuer needs back in the next turn: Name is the issuer and Text its data.
	Seal

	// An answer in Messages also comes as it was written, in Value. A Messages
	// writer renders these in place of all the other kinds; the rest ignore them.

	NativeStart // the message, before any block
	NativeEvent // an event of the stream
	NativeEnd   // the message_delta event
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

// IsContent reports whether e is text or a call, which every writer renders.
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
	// Empty is true if the model ended its turn with no text and no call. Only package mend sets it.
	Empty bool
	// Repairs is what was mended in the answer.
	Repairs repair.List
}

// Stops lists how each choice ended.
func (e End) Stops() []Stop { return append([]Stop{e.Stop}, e.Others...) }

// MaxBlocks is the most calls, blocks or items that are read of one answer.
// Each takes memory however short it is, and no model writes as many.
const MaxBlocks = 4096

// ErrTooManyBlocks is the cause of the error for an answer past MaxBlocks.
var ErrTooManyBlocks = fmt.Errorf("more than %d calls and blocks", MaxBlocks)

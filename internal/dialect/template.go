package dialect

import "cmp"

// Template holds the rules that a model's chat template, or a provider's API, sets
// for a request. The zero Template takes a request in its usual form.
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

	// The rest apply only to providers.

	// NeedsReasoning says that each of the assistant's messages must have reasoning_content.
	NeedsReasoning bool
	// NoReasoning says that no message may have it.
	NoReasoning bool
	// CompilesSchemas says that the provider runs an engine, which fails on the keywords that ours do.
	CompilesSchemas bool
	// NoForcedCalls says that tool_choice cannot demand a call.
	NoForcedCalls bool
	// Translated says that a Messages request is translated for Anthropic as any
	// other is, which leaves out the options that this model does not take.
	Translated bool
}

// With returns the rules of both t and more.
func (t Template) With(more Template) Template {
	return Template{
		Alternates:            t.Alternates || more.Alternates,
		CallIDs:               cmp.Or(t.CallIDs, more.CallIDs),
		SingleCall:            t.SingleCall || more.SingleCall,
		NoTextBesideReasoning: t.NoTextBesideReasoning || more.NoTextBesideReasoning,
		NoToolRole:            t.NoToolRole || more.NoToolRole,
		NoSystemRole:          t.NoSystemRole || more.NoSystemRole,
		NeedsReasoning:        (t.NeedsReasoning || more.NeedsReasoning) && !more.NoReasoning,
		NoReasoning:           (t.NoReasoning || more.NoReasoning) && !more.NeedsReasoning,
		CompilesSchemas:       t.CompilesSchemas || more.CompilesSchemas,
		NoForcedCalls:         t.NoForcedCalls || more.NoForcedCalls,
		Translated:            t.Translated || more.Translated,
	}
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

package ui

import (
	"context"
	"fmt"
	"hash/fnv"
	"net/url"
	"slices"
	"strings"
)

// These are the hidden fields with which a form says what it does, and to which row.
const (
	ActionField  = "do"
	SubjectField = "subject"
)

// HeldPrefix comes before a password field's name in the field that holds the ticket for what was typed in it before a refusal.
const HeldPrefix = "held."

// Refusal is a submitted form and the reason why it was refused. With no
// Message, it only brings the form back as it was typed.
type Refusal struct {
	Values url.Values
	// Field is "" for a refusal of the form as a whole.
	Field   string
	Message string

	// shown lets the field, the form and the page each show the message only
	// if nothing closer to the cause has.
	shown bool
}

// take returns the message, the first time only.
func (r *Refusal) take() string {
	if r == nil || r.shown {
		return ""
	}
	r.shown = true
	return r.Message
}

// Form is one form of a page. It posts to the page's own address, and comes
// back with what was typed if it is refused.
type Form struct {
	Action string
	// Subject is the row that the form acts on, if the page has one such form for each row.
	Subject string
	// Upload is true if the form has a file field.
	Upload bool
}

// id names one of the form's elements. The subject is users' text, so it is hashed.
func (f Form) id(part string) string {
	if f.Subject == "" {
		return f.Action + "-" + part
	}
	sum := fnv.New64a()
	sum.Write([]byte(f.Subject))
	return fmt.Sprintf("%s-%x-%s", f.Action, sum.Sum64(), part)
}

func (f Form) refusal(ctx context.Context) *Refusal {
	r := PageOf(ctx).Refused
	if r == nil || r.Values.Get(ActionField) != f.Action || r.Values.Get(SubjectField) != f.Subject {
		return nil
	}
	return r
}

// Field describes one control of a form.
type Field struct {
	Name, Label string
	Value       string
	Help        string
	Placeholder string
	// Type is an input type, or "" for text.
	Type string
	// Mode is an inputmode.
	Mode string
	// Autocomplete is off if it is "".
	Autocomplete string
	Focus        bool
	// Suggestions are offered as the field is typed in.
	Suggestions []string
}

// Option is one choice of a field.
type Option struct{ Value, Label string }

// Options makes choices that are their own labels.
func Options(values ...string) []Option {
	options := make([]Option, len(values))
	for i, value := range values {
		options[i] = Option{value, value}
	}
	return options
}

// Typed reports whether the form came back with something in one of the named fields.
func (f Form) Typed(ctx context.Context, names ...string) bool {
	r := f.refusal(ctx)
	return r != nil && slices.ContainsFunc(names, func(name string) bool { return r.Values.Get(name) != "" })
}

// heldTicket returns the ticket for the secret that was typed in a field before the form was refused, or "".
func (f Form) heldTicket(ctx context.Context, field Field) string {
	if r := f.refusal(ctx); r != nil {
		return r.Values.Get(HeldPrefix + field.Name)
	}
	return ""
}

// fault returns what is wrong with a field, if anything.
func (f Form) fault(ctx context.Context, field Field) string {
	r := f.refusal(ctx)
	if r == nil || r.Field != field.Name {
		return ""
	}
	message := r.take()
	// Many messages continue from the field's name: "is required".
	if verb, _, _ := strings.Cut(message, " "); slices.Contains([]string{"is", "must", "cannot", "contains"}, verb) {
		message = field.Label + " " + message
	}
	return Sentence(message)
}

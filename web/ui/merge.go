package ui

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

// SeenField is the hidden field that holds the revision from which a form was filled in.
//
// Such a form may come back after someone else has changed what it edits. It then has their
// revision, so it must have their values too, or saving it again would undo their change.
// For that, each control also posts the value that it started with.
const SeenField = "seen"

// startedPrefix comes before a field's name in the hidden field that holds its starting value.
const startedPrefix = "was."

// A controlState is what a control shows.
type controlState struct {
	// values has one item for a text or a choice, and the ticked ones for boxes. A blank control has none.
	values []string
	// stored is what the control would show in a form that was not refused.
	stored []string
	// conflict says what someone else did to the field while the form was open, if anything.
	conflict string
}

// text is the value of a control that has only one.
func (s controlState) text() string { return strings.Join(s.values, "") }

// state merges what was typed in a control with what is stored now. What the
// user left alone follows the store, and what they changed stays as they typed it.
func (f Form) state(ctx context.Context, name string, stored []string, options []Option) controlState {
	stored = comparableValues(stored)
	r := f.refusal(ctx)
	if r == nil {
		return controlState{values: stored, stored: stored}
	}
	typed := comparableValues(r.Values[name])
	started := comparableValues(r.Values[startedPrefix+name])
	state := controlState{values: typed, stored: stored}
	switch {
	case r.Values.Get(SeenField) == "", slices.Equal(started, stored), slices.Equal(typed, stored):
	case slices.Equal(typed, started):
		state.values = stored
		state.conflict = "Someone else changed this from " + describeValues(started, options) + ". Their value is shown, and saving keeps it."
	default:
		state.conflict = "Someone else changed this to " + describeValues(stored, options) + ". Your value is shown, and saving replaces theirs."
	}
	return state
}

// Untouched reports whether a form was posted with the value that a control started from.
func Untouched(posted url.Values, name string) bool {
	return posted.Has(startedPrefix+name) && slices.Equal(comparableValues(posted[name]), comparableValues(posted[startedPrefix+name]))
}

// textState is the state of a control that is typed in.
func (f Form) textState(ctx context.Context, field Field) controlState {
	return f.state(ctx, field.Name, []string{field.Value}, nil)
}

// choiceState is the state of a list. A browser shows the first option of one that lacks its value.
func (f Form) choiceState(ctx context.Context, field Field, options []Option) controlState {
	stored := field.Value
	if len(options) > 0 && !hasOption(options, stored) {
		stored = options[0].Value
	}
	return f.state(ctx, field.Name, []string{stored}, options)
}

// boxesState is the state of a group of boxes. The group is merged as a whole,
// since a mix of two people's ticks could mean what neither of them chose.
func (f Form) boxesState(ctx context.Context, name string, options []Option, checked []string) controlState {
	offered := slices.DeleteFunc(slices.Clone(checked), func(value string) bool { return !hasOption(options, value) })
	return f.state(ctx, name, offered, options)
}

func hasOption(options []Option, value string) bool {
	return slices.ContainsFunc(options, func(option Option) bool { return option.Value == value })
}

// comparableValues drops what a browser may change in a control's values: blanks, their order and their line ends.
func comparableValues(values []string) []string {
	var kept []string
	for _, value := range values {
		if value != "" {
			kept = append(kept, strings.ReplaceAll(value, "\r\n", "\n"))
		}
	}
	slices.Sort(kept)
	return kept
}

// describeValues quotes a control's values as its user sees them.
func describeValues(values []string, options []Option) string {
	if len(values) == 0 && !hasOption(options, "") {
		return "nothing"
	}
	if len(values) == 0 {
		values = []string{""}
	}
	labels := slices.Clone(values)
	for _, option := range options {
		if i := slices.Index(values, option.Value); i >= 0 {
			labels[i] = option.Label
		}
	}
	return "“" + strings.Join(labels, "”, “") + "”"
}

// Package problem describes what is wrong with an administrator's input, so
// that the console, the admin API and the config loader can each show it in
// their own way.
package problem

import (
	"errors"
	"fmt"
)

// Kind says why input was refused.
type Kind int

// The kinds of problem.
const (
	KindInvalid Kind = iota
	KindNotFound
	KindConflict
	KindForbidden
	KindStale
)

// Error is a refusal whose text is safe to show to the person who caused it.
type Error struct {
	Kind Kind
	// Field is the input's name in JSON and in forms, or "" for the input as a whole.
	Field   string
	Message string
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Invalid reports a field whose value cannot be used.
func Invalid(field, format string, args ...any) error {
	return &Error{KindInvalid, field, fmt.Sprintf(format, args...)}
}

// NotFound reports a name that refers to nothing.
func NotFound(format string, args ...any) error {
	return &Error{KindNotFound, "", fmt.Sprintf(format, args...)}
}

// Conflict reports input that clashes with what is already stored.
func Conflict(field, format string, args ...any) error {
	return &Error{KindConflict, field, fmt.Sprintf(format, args...)}
}

// Forbidden reports an operation that the person who asked has no right to.
func Forbidden(format string, args ...any) error {
	return &Error{KindForbidden, "", fmt.Sprintf(format, args...)}
}

// Stale reports an edit that was made from a copy which has changed since.
func Stale(format string, args ...any) error {
	return &Error{KindStale, "", fmt.Sprintf(format, args...)}
}

// Is reports whether err is a problem of a kind.
func Is(err error, kind Kind) bool {
	p, ok := errors.AsType[*Error](err)
	return ok && p.Kind == kind
}

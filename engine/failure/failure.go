// Package failure names the ways in which an engine can fail to start or to
// serve. Code decides by a failure's Kind, and never by its message.
package failure

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
)

// Kind is a class of failure. Its values appear in the admin API.
type Kind string

// The kinds.
const (
	// Unknown is any failure that has no other kind.
	Unknown Kind = ""
	// Shortage says that the daemon itself lacked descriptors, memory or ports.
	Shortage Kind = "shortage"

	// These prevent a start.
	MissingProgram Kind = "missing_program"
	MissingWeights Kind = "missing_weights"
	FetchFailed    Kind = "fetch_failed"
	DoesNotFit     Kind = "does_not_fit"

	// These explain why an engine's process ended.
	BadFlag          Kind = "bad_flag"
	OutOfMemory      Kind = "out_of_memory"
	AddressInUse     Kind = "address_in_use"
	GatedModel       Kind = "gated_model"
	NoGPU            Kind = "no_gpu"
	BrokenInstall    Kind = "broken_install"
	UnsupportedModel Kind = "unsupported_model"
	DamagedWeights   Kind = "damaged_weights"
	Killed           Kind = "killed"
	Exited           Kind = "exited"

	// These describe an engine that may still be running.
	LoadTimeout Kind = "load_timeout"
	Unhealthy   Kind = "unhealthy"
	Hung        Kind = "hung"
)

// Error is an error with a Kind.
type Error struct {
	Kind Kind
	// Path is the file that the failure is about, if one is known.
	Path string
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Errorf is fmt.Errorf for an error of the given kind.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// Wrap gives err a kind, unless it is nil or has one already.
func Wrap(kind Kind, err error) error {
	if err == nil || KindOf(err) != Unknown {
		return err
	}
	return &Error{Kind: kind, Err: err}
}

// KindOf returns the kind of err. A shortage outranks whatever it led to.
func KindOf(err error) Kind {
	if IsShortage(err) {
		return Shortage
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Unknown
}

// PathOf returns the file that err is about, or "".
func PathOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok && e.Path != "" {
		return e.Path
	}
	if e, ok := errors.AsType[*exec.Error](err); ok {
		return e.Name
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Path
	}
	return ""
}

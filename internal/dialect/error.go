package dialect

import "time"

// Code is the kind of an Error, for dialects that have a word for it.
type Code string

// The codes. An Error without one is described by its status alone.
const (
	CodeContextLength Code = "context_length_exceeded"
	CodeModelNotFound Code = "model_not_found"
	CodeInvalidKey    Code = "invalid_api_key"
	CodeQuotaSpent    Code = "insufficient_quota" // final until ResetsAt
	CodeRateLimited   Code = "rate_limit_exceeded"
)

// Error is a failed request. It keeps what the client is told apart from what is logged.
type Error struct {
	Status  int
	Code    Code
	Message string
	// RetryAfter is how long to wait before trying again. It is 0 when trying
	// again at once cannot help.
	RetryAfter time.Duration
	ResetsAt   time.Time // with CodeQuotaSpent; zero when the request can never fit
	Cause      error
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Message
	}
	return e.Message + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// Refusal is an Error in a dialect's own form.
type Refusal struct {
	Status int
	Header map[string]string // what makes this dialect's clients retry, or stop
	Body   []byte
}

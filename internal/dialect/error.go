package dialect

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Code is the kind of an Error, for dialects that have a word for it.
type Code string

// The codes. An Error without one is described by its status alone.
const (
	CodeContextLength    Code = "context_length_exceeded"
	CodeModelNotFound    Code = "model_not_found"
	CodeHoldsSecret      Code = "holds_secret"
	CodeInvalidKey       Code = "invalid_api_key"
	CodeQuotaSpent       Code = "insufficient_quota" // final until ResetsAt
	CodeResponseNotFound Code = "previous_response_not_found"
	CodeNoThreads        Code = "thread_unsupported_request" // on which Anthropic's SDKs go on without their thread
	CodeRateLimited      Code = "rate_limit_exceeded"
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
	// Prompt and Window are the tokens of a CodeContextLength, or 0 where they are not known.
	Prompt, Window int64
	Cause          error
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Message
	}
	return e.Message + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// Reported is the Cause of an Error that a server sent. Its words may quote the
// prompt or a key, and so are no part of its text.
type Reported struct {
	Status      int    // 200 if it came within an answer and named no other
	Kind, Words string // its type and code, and its message
	// OwnWords is Words without what that quotes. Only these may decide anything.
	OwnWords string
	// BadOutput is true if the server could not parse what its model wrote, which another try may mend.
	BadOutput bool
}

func (r *Reported) Error() string { return "upstream status " + strconv.Itoa(r.Status) }

// Refusal is an Error in a dialect's own form.
type Refusal struct {
	Status int
	Header map[string]string // what makes this dialect's clients retry, or stop
	Body   []byte
}

// TooLong is the error that makes an agent compact its conversation. A count of 0 is not known.
func TooLong(prompt, window int64) *Error {
	message := "prompt is too long"
	switch {
	case window <= 0:
	case prompt > window:
		message += fmt.Sprintf(": %d tokens > %d maximum", prompt, window)
	case prompt > 0:
		message += fmt.Sprintf(": %d tokens leave no room for the answer in a window of %d", prompt, window)
	default:
		message += fmt.Sprintf(" for the model's window of %d tokens", window)
	}
	return &Error{Status: http.StatusBadRequest, Code: CodeContextLength, Message: message, Prompt: prompt, Window: window}
}

// longestWait is the longest Retry-After that Claude Code and the SDKs wait out.
const longestWait = time.Minute

// Retryable reports whether the client should try again by itself.
func (e *Error) Retryable() bool { return e.RetryAfter > 0 && e.Code != CodeQuotaSpent }

// Refusal pairs body with e's status and the headers that ask for a retry or forbid one.
func (e *Error) Refusal(body []byte) Refusal {
	header := map[string]string{"Content-Type": "application/json", "X-Should-Retry": strconv.FormatBool(e.Retryable())}
	if e.Retryable() {
		header["Retry-After"] = Seconds(min(e.RetryAfter, longestWait))
	}
	return Refusal{Status: e.Status, Header: header, Body: body}
}

// Seconds renders a wait for Retry-After: rounded up, and at least 1.
func Seconds(wait time.Duration) string {
	seconds := (max(wait, 1)-1)/time.Second + 1
	return strconv.FormatInt(int64(seconds), 10)
}

// EngineFailure returns the error for an attempt that may succeed if it is made again.
func EngineFailure(status int, message string, cause error) *Error {
	return &Error{Status: status, Message: message, RetryAfter: 2 * time.Second, Cause: cause}
}

// CutShort returns the error for an answer that stopped before its end.
func CutShort() *Error {
	return EngineFailure(http.StatusBadGateway, "the engine's answer was cut short", nil)
}

// Unreadable returns err if it is nil or an *Error, and otherwise an *Error which says that it spoilt an answer.
func Unreadable(err error) error {
	if _, ok := errors.AsType[*Error](err); ok || err == nil {
		return err
	}
	return EngineFailure(http.StatusBadGateway, "the engine's answer could not be read", err)
}

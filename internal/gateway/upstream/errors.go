package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"launchpad/engine"
	"launchpad/internal/dialect"
)

// ErrNotCounted says that a prompt's tokens cannot be counted, which is no fault.
var ErrNotCounted = errors.New("no tokenizer counts this prompt")

// ErrCut is what a Sink returns when it has ended an answer itself. The model is stopped, and the try has succeeded.
var ErrCut = errors.New("the answer was cut at its cap")

// retrySoon is the wait that we ask for when we cannot know a better one.
const retrySoon = 5 * time.Second

// Unavailable is a 503 that asks the client to try again.
func Unavailable(cause error, format string, args ...any) *dialect.Error {
	return &dialect.Error{Status: http.StatusServiceUnavailable, Message: fmt.Sprintf(format, args...), RetryAfter: retrySoon, Cause: cause}
}

// NotServing is the error for a hosted model that is loading or down.
func NotServing(model string, cause error) *dialect.Error {
	if errors.Is(cause, context.DeadlineExceeded) {
		return Unavailable(cause, "model %q is not ready yet", model)
	}
	return Unavailable(cause, "model %q is not running; an administrator can see why in the console", model)
}

// Explain keeps what a server said, and keeps the details of a broken connection from the client. It returns nil for nil.
func Explain(model string, cause error) *dialect.Error {
	if cause == nil {
		return nil
	}
	if said, ok := errors.AsType[*dialect.Error](cause); ok {
		return said
	}
	message := fmt.Sprintf("the connection to model %q failed before its answer was complete", model)
	if errors.Is(cause, engine.ErrStalled) {
		message = fmt.Sprintf("model %q stopped answering this request", model)
	}
	return &dialect.Error{Status: http.StatusBadGateway, Message: message, RetryAfter: time.Second, Cause: cause}
}

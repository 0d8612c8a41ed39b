package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"launchpad/internal/dialect"
	"launchpad/quota"
)

// retrySoon is the wait that we ask for when we cannot know a better one.
const retrySoon = 5 * time.Second

var (
	errInternal = &dialect.Error{Status: http.StatusInternalServerError, Message: "Launchpad had an internal error"}
	errHungUp   = &dialect.Error{Status: 499, Message: "the client hung up"}
)

// ErrShutdown is the cause with which to cancel the requests that outlast a drain.
var ErrShutdown = unavailable(nil, "Launchpad is shutting down")

// interruption says why a request's context ended.
func interruption(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), ErrShutdown) {
		return ErrShutdown
	}
	return errHungUp
}

func unavailable(cause error, format string, args ...any) error {
	return &dialect.Error{Status: http.StatusServiceUnavailable, Message: fmt.Sprintf(format, args...), RetryAfter: retrySoon, Cause: cause}
}

func ledgerError(cause error) error {
	return unavailable(cause, "Launchpad cannot write its ledger, and serves nothing that it cannot record; an administrator should check its disk")
}

func notServing(model string, cause error) error {
	if errors.Is(cause, context.DeadlineExceeded) {
		return unavailable(cause, "model %q is not ready yet", model)
	}
	return unavailable(cause, "model %q is not running; an administrator can see why in the console", model)
}

// upstreamError keeps what a server said, and keeps the details of a broken connection from the client.
func upstreamError(model string, cause error) *dialect.Error {
	if said, ok := errors.AsType[*dialect.Error](cause); ok {
		return said
	}
	return &dialect.Error{Status: http.StatusBadGateway, RetryAfter: time.Second, Cause: cause,
		Message: fmt.Sprintf("the connection to model %q failed before its answer was complete", model)}
}

// explain turns any error into what the client is told.
func explain(err error) *dialect.Error {
	if e, ok := errors.AsType[*dialect.Error](err); ok {
		return e
	}
	if r, ok := errors.AsType[*quota.Refusal](err); ok {
		e := &dialect.Error{Status: http.StatusTooManyRequests, Code: dialect.CodeRateLimited, Message: r.Error(), RetryAfter: r.RetryAfter}
		if r.RetryAfter == 0 {
			e.Code, e.ResetsAt = dialect.CodeQuotaSpent, r.ResetsAt
		}
		return e
	}
	return &dialect.Error{Status: errInternal.Status, Message: errInternal.Message, Cause: err}
}

func refuse(w http.ResponseWriter, codec dialect.Codec, err error) {
	refusal := codec.Refuse(explain(err))
	for name, value := range refusal.Header {
		w.Header().Set(name, value)
	}
	writeJSON(w, refusal.Status, refusal.Body)
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only when the client has left
}

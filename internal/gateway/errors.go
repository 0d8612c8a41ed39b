package gateway

import (
	"context"
	"errors"
	"net/http"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/gateway/upstream"
	"launchpad/quota"
)

var (
	errInternal = &dialect.Error{Status: http.StatusInternalServerError, Message: "Launchpad had an internal error"}
	errHungUp   = &dialect.Error{Status: 499, Message: "the client hung up"}
)

// ErrShutdown is the cause with which to cancel the requests that outlast a drain.
var ErrShutdown = upstream.Unavailable(nil, "Launchpad is shutting down")

// interruption says why a request's context ended.
func interruption(ctx context.Context) *dialect.Error {
	if errors.Is(context.Cause(ctx), ErrShutdown) {
		return ErrShutdown
	}
	return errHungUp
}

func ledgerError(cause error) error {
	return upstream.Unavailable(cause, "Launchpad cannot write its ledger, and serves nothing that it cannot record; an administrator should check its disk")
}

func isLimitRefusal(err error) bool {
	_, ok := errors.AsType[*quota.Refusal](err)
	return ok
}

// blameThread turns a limit's refusal of a thread, whose cost has no bound, into the error on which the client goes on without one.
func blameThread(r *request, err error) error {
	if isLimitRefusal(err) && r.current != nil && r.current.quote.fit.Unbounded == messages.ThreadField {
		return messages.NoThreads("its cost has no upper bound, and a limit applies")
	}
	return err
}

// Explain turns any error into what the client is told.
func Explain(err error) *dialect.Error {
	if failure, ok := errors.AsType[*dialect.Error](err); ok {
		return failure
	}
	refusal, ok := errors.AsType[*quota.Refusal](err)
	switch {
	case !ok:
		return &dialect.Error{Status: errInternal.Status, Message: errInternal.Message, Cause: err}
	case refusal.RetryAfter > 0:
		return &dialect.Error{Status: http.StatusTooManyRequests, Code: dialect.CodeRateLimited, Message: refusal.Error(), RetryAfter: refusal.RetryAfter}
	}
	return &dialect.Error{Status: http.StatusTooManyRequests, Code: dialect.CodeQuotaSpent, Message: refusal.Error(), ResetsAt: refusal.ResetsAt}
}

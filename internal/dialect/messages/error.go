package messages

import (
	"net/http"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// ThreadField asks Anthropic to keep the conversation. Its SDKs' tool runner sends it by default.
const ThreadField = "thread"

// NoThreads refuses a request's thread, in the way that makes the SDK send it again without one.
func NoThreads(why string) *dialect.Error {
	return &dialect.Error{Status: http.StatusBadRequest, Code: dialect.CodeNoThreads, Message: ThreadField + ": is not supported: " + why}
}

// Refuse implements dialect.Codec.
func (Codec) Refuse(e *dialect.Error) dialect.Refusal {
	refusal := e.Refusal(errorBody(nil, e))
	if e.Code == dialect.CodeQuotaSpent && !e.ResetsAt.IsZero() {
		refusal.Header["Retry-After"] = dialect.Seconds(time.Until(e.ResetsAt))
	}
	return refusal
}

func errorBody(dst []byte, e *dialect.Error) []byte {
	dst = append(dst, `{"type":"error"`...)
	dst = appendError(dst, e)
	return append(dst, '}')
}

func appendError(dst []byte, e *dialect.Error) []byte {
	dst = span.AppendText(dst, `,"error":{"type":`, span.Text(errorType(e.Status)))
	dst = span.AppendText(dst, `,"message":`, span.Escape(e.Message))
	if e.Code == dialect.CodeNoThreads {
		dst = append(span.AppendText(dst, `,"details":{"error_code":`, span.Text(e.Code)), '}')
	}
	return append(dst, '}')
}

func errorType(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusPaymentRequired:
		return "billing_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case http.StatusServiceUnavailable:
		return "overloaded_error"
	case http.StatusGatewayTimeout:
		return "timeout_error"
	}
	if status >= http.StatusInternalServerError {
		return "api_error"
	}
	return "invalid_request_error"
}

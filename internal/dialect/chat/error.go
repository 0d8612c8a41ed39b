package chat

import (
	"net/http"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Refuse implements dialect.Codec. OpenCode tries any 429 five more times. For a
// spent quota it is told not to wait between tries, so that it shows the message at once.
func (Codec) Refuse(e *dialect.Error) dialect.Refusal {
	refusal := e.Refusal(appendError(nil, e))
	if e.Code == dialect.CodeQuotaSpent {
		refusal.Header["Retry-After-Ms"] = "0"
	}
	return refusal
}

func appendError(dst []byte, e *dialect.Error) []byte {
	dst = span.AppendText(dst, `{"error":{"message":`, span.Escape(e.Message))
	dst = span.AppendText(dst, `,"type":`, span.Text(errorType(e)))
	if e.Code == "" {
		return append(dst, `,"param":null,"code":null}}`...)
	}
	dst = span.AppendText(dst, `,"param":null,"code":`, span.Text(e.Code))
	return append(dst, "}}"...)
}

func errorType(e *dialect.Error) string {
	switch {
	case e.Code == dialect.CodeQuotaSpent:
		return "insufficient_quota"
	case e.Status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case e.Status >= http.StatusInternalServerError:
		return "server_error"
	}
	return "invalid_request_error"
}

package responses

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// Refuse implements dialect.Codec. A spent quota has no Retry-After, which
// Codex would wait out however long it is.
func (Codec) Refuse(e *dialect.Error) dialect.Refusal {
	if e.Code != dialect.CodeQuotaSpent || e.ResetsAt.IsZero() {
		return chat.Codec{}.Refuse(e)
	}
	body := span.AppendText(nil, `{"error":{"message":`, span.Escape(e.Message))
	body = span.AppendInt(body, `,"type":"usage_limit_reached","param":null,"code":"usage_limit_reached","resets_at":`, e.ResetsAt.Unix())
	return e.Refusal(append(body, "}}"...))
}

// failureCode is what Codex goes by: it retries all but a few codes.
func failureCode(e *dialect.Error) span.Text {
	switch {
	case e.Code != "":
		return span.Text(e.Code)
	case e.Status < 500 && !e.Retryable():
		return span.Text("invalid_prompt")
	}
	return span.Text("server_error")
}

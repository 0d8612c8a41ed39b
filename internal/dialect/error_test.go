package dialect_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
)

func TestEveryOverflowGetsTheWordingThatCompacts(t *testing.T) {
	const known, unknown = "prompt is too long: 5019 tokens > 4096 maximum", "prompt is too long for the model's window of 4096 tokens"
	for wording, want := range map[string]string{
		"request (5019 tokens) exceeds the available context size (4096 tokens), try increasing it":                                       known,
		"The input (5019 tokens) is longer than the model's context length (4096 tokens).":                                                known,
		"This model's maximum context length is 4096 tokens. However, your request has 5019 input tokens.":                                known,
		"This model's maximum context length is 4096 tokens. However, you requested 5119 tokens (5019 in the messages, 100 in the rest).": known,
		"The decoder prompt (length 5019) is longer than the maximum model length of 4096.":                                               known,
		"Requested token count exceeds the model's maximum context length of 4096 tokens.":                                                unknown,
		"This model's maximum context length is 4096 tokens. However, your prompt contains at least 4097 input tokens":                    unknown,
		known: known,
	} {
		for _, body := range []string{`{"error":{"message":` + quote(wording) + `}}`, `{"object":"error","message":` + quote(wording) + `}`, wording} {
			if e := chat.ReadError(500, []byte(body)); e.Status != 400 || e.Code != dialect.CodeContextLength || e.Message != want || e.Retryable() {
				t.Errorf("%s: got %+v", body, *e)
			}
		}
	}
	inStream := events(`{"error":{"type":"exceed_context_size_error","n_prompt_tokens":5019,"n_ctx":4096,"message":"no"}}`)
	if _, _, err := relay(asChat, read(t, asChat, ""), inStream, 9); err == nil || !strings.HasPrefix(err.Error(), known) {
		t.Errorf("in a stream: got %v", err)
	}
}

func TestOnlyTheEnginesOwnFailuresAreRetried(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   int
	}{
		{500, `{"error":{"message":"Jinja Exception: Unexpected reasoning effort"}}`, 400},
		{500, `{"error":{"message":"Conversation roles must alternate"}}`, 400},
		{500, `{"error":{"message":"Unexpected reasoning effort high. Supported types are low and medium."}}`, 400},
		{422, `{"detail":[{"msg":"field required"}]}`, 400},
		{200, `{"error":{"message":"bad value","code":400}}`, 400},
		{500, `{"error":{"message":"CUDA out of memory near private words"}}`, 502},
		{500, `{"error":{"message":"Context size has been exceeded."}}`, 502},
		{401, `{"error":{"type":"invalid_request_error","message":"bad key"}}`, 502},
		{503, `<html>`, 503}, {429, ``, 503},
	} {
		if e := chat.ReadError(c.status, []byte(c.body)); e.Status != c.want || e.Retryable() != (c.want != 400) || strings.Contains(e.Error(), "private") {
			t.Errorf("%d %s: got %+v", c.status, c.body, *e)
		}
	}
}

func TestRefusalsStopOrAskForRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spent := &dialect.Error{Status: 429, Code: dialect.CodeQuotaSpent, Message: "spent", ResetsAt: time.Now().Add(2 * time.Hour)}
		never := &dialect.Error{Status: 429, Code: dialect.CodeQuotaSpent, Message: "never"}
		busy := &dialect.Error{Status: 503, Message: "busy", RetryAfter: time.Hour}
		paced := &dialect.Error{Status: 429, Code: dialect.CodeRateLimited, Message: "paced", RetryAfter: 1200 * time.Millisecond}
		for _, c := range []struct {
			codec              dialect.Codec
			e                  *dialect.Error
			retry, after, kind string
		}{
			{asMessages, spent, "false", "7200", "rate_limit_error"}, {asChat, spent, "false", "", "insufficient_quota"},
			{asResponses, spent, "false", "", "usage_limit_reached"}, {asResponses, never, "false", "", "insufficient_quota"},
			{asMessages, never, "false", "", "rate_limit_error"}, {asMessages, busy, "true", "60", "overloaded_error"},
			{asResponses, paced, "true", "2", "rate_limit_error"}, {asChat, busy, "true", "60", "server_error"},
			{asMessages, &dialect.Error{Status: 401, Message: `"key"`}, "false", "", "authentication_error"},
		} {
			got := c.codec.Refuse(c.e)
			if got.Status != c.e.Status || got.Header["X-Should-Retry"] != c.retry || got.Header["Retry-After"] != c.after {
				t.Errorf("%s, %s: got %d %v", c.codec.Name(), c.e, got.Status, got.Header)
			}
			expect(t, string(got.Body), "error.type", quote(c.kind), "error.message", quote(c.e.Message))
		}
		expect(t, string(asResponses.Refuse(spent).Body), "error.resets_at", "946692000")
		expect(t, string(asChat.Refuse(dialect.TooLong(2, 1)).Body), "error.code", `"context_length_exceeded"`)
	})
}

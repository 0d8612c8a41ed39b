package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
)

// server wraps a dialect's Server, and rewords its errors to name the provider.
type server struct {
	dialect.Server
	model *Model
}

func (s server) ReadError(status int, body []byte) *dialect.Error {
	return s.model.explain(chat.ReadError(status, body))
}

func (s server) NewReader(w dialect.Writer, sending dialect.Sending) dialect.Reader {
	return reader{s.Server.NewReader(w, sending), s.model}
}

type reader struct {
	dialect.Reader
	model *Model
}

func (r reader) Feed(dst, data []byte) ([]byte, error) { return r.explain(r.Reader.Feed(dst, data)) }

func (r reader) Whole(dst, body []byte) ([]byte, error) { return r.explain(r.Reader.Whole(dst, body)) }

func (r reader) Finish(dst []byte) ([]byte, dialect.End, error) {
	dst, end, err := r.Reader.Finish(dst)
	dst, err = r.explain(dst, err)
	return dst, end, err
}

func (r reader) explain(dst []byte, err error) ([]byte, error) {
	if e, ok := errors.AsType[*dialect.Error](err); ok {
		return dst, r.model.explain(e)
	}
	return dst, err
}

// statusOverloaded is Anthropic's own status.
const statusOverloaded = 529

// statusByWords gives the status that a provider's own words stand for, where it sends them under another status or within a stream.
var statusByWords = []struct {
	words  *regexp.Regexp
	status int
}{
	{regexp.MustCompile(`(?i)API key (not valid|expired)|pass a valid API key|authentication_error|invalid_api_key`), http.StatusUnauthorized},
	{regexp.MustCompile(`(?i)credit balance is too low|specified (workspace )?API usage limits|billing_error`), http.StatusPaymentRequired},
	{regexp.MustCompile(`^(rate_limit|insufficient_quota| rate_limit)`), http.StatusTooManyRequests},
	{regexp.MustCompile(`^overloaded`), http.StatusServiceUnavailable},
	{regexp.MustCompile(`^(invalid_request| invalid_prompt| context_length)`), http.StatusBadRequest},
}

func statusOf(reported *dialect.Reported) int {
	if reported.Status == http.StatusOK || reported.Status == http.StatusBadRequest {
		for _, m := range statusByWords {
			if m.words.MatchString(reported.Kind + " " + reported.OwnWords) {
				return m.status
			}
		}
	}
	return reported.Status
}

// explain words an error for our client. It keeps the provider's 401, 402, 403
// and 404 from it, since it would take those to be about its own key and route.
func (m *Model) explain(e *dialect.Error) *dialect.Error {
	const outOfCredit = " says that Launchpad's account with it is out of credit; tell an administrator"
	who := "the provider " + m.at.Name
	reported, ok := errors.AsType[*dialect.Reported](e)
	if !ok {
		explained := *e
		explained.Message = strings.Replace(e.Message, "the engine", who, 1)
		return &explained
	}
	status := statusOf(reported)
	explained := &dialect.Error{Status: http.StatusBadGateway, Cause: fmt.Errorf("provider status %d", reported.Status)}
	switch {
	case status == http.StatusUnauthorized:
		explained.Message = who + " refused Launchpad's key for it; your own key is fine, and an administrator must replace that one"
	case status == http.StatusPaymentRequired:
		explained.Message = who + outOfCredit
	case status == http.StatusForbidden:
		explained.Message = who + " does not let Launchpad's account use " + m.id + " from here; your own key is fine, so tell an administrator"
	case status == http.StatusNotFound:
		explained.Status = http.StatusBadRequest
		explained.Code = dialect.CodeModelNotFound
		explained.Message = who + " has no model " + m.id + " for this kind of request, or its base URL is wrong"
	case status == http.StatusTooManyRequests:
		explained.Status = status
		explained.Code = dialect.CodeRateLimited
		explained.RetryAfter = 5 * time.Second
		explained.Message = who + " is limiting the rate of requests"
		if strings.Contains(reported.Kind, "insufficient_quota") {
			explained.Message = who + outOfCredit
		}
	case status == http.StatusServiceUnavailable || status == statusOverloaded:
		explained.Status = http.StatusServiceUnavailable
		explained.RetryAfter = 2 * time.Second
		explained.Message = who + " is overloaded"
	case reported.BadOutput:
		explained.RetryAfter = 2 * time.Second
		explained.Message = who + " could not parse its model's answer"
	case e.Code == dialect.CodeContextLength && !strings.Contains(reported.OwnWords, "exceed context limit"):
		// Anthropic's "exceed context limit" is passed on as it is, below, because those words make Claude Code lower its cap.
		explained.Status = e.Status
		explained.Code = e.Code
		explained.Message = e.Message
		explained.Prompt, explained.Window = e.Prompt, e.Window
	case status >= http.StatusInternalServerError || status == http.StatusOK || status == http.StatusRequestTimeout || status == http.StatusConflict:
		explained.RetryAfter = 2 * time.Second
		explained.Message = who + " failed to answer"
	case status < http.StatusBadRequest:
		explained.Message = fmt.Sprintf("%s answered with status %d, and no redirect is followed; an administrator must correct its base URL", who, status)
	default:
		explained.Status = http.StatusBadRequest
		if status == http.StatusRequestEntityTooLarge {
			explained.Status = status
		}
		explained.Message = who + " refused the request: " + cmp.Or(m.at.withoutKey(reported.Words), http.StatusText(status))
	}
	return explained
}

// withoutKey hides the key in a provider's words, and any long run of it, since they may be cut or masked.
func (e *endpoint) withoutKey(words string) string {
	run := min(len(e.key), 12)
	hidden := []byte(words)
	for i := 0; run > 0 && i+run <= len(words); i++ {
		if strings.Contains(e.key, words[i:i+run]) {
			copy(hidden[i:], strings.Repeat("*", run))
		}
	}
	return string(hidden)
}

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

// server is a dialect's Server whose errors are told as a provider's.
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

func (r reader) Feed(dst, data []byte) ([]byte, error) { return r.told(r.Reader.Feed(dst, data)) }

func (r reader) Whole(dst, body []byte) ([]byte, error) { return r.told(r.Reader.Whole(dst, body)) }

func (r reader) Finish(dst []byte) ([]byte, dialect.End, error) {
	dst, end, err := r.Reader.Finish(dst)
	dst, err = r.told(dst, err)
	return dst, end, err
}

func (r reader) told(dst []byte, err error) ([]byte, error) {
	if e, ok := errors.AsType[*dialect.Error](err); ok {
		return dst, r.model.explain(e)
	}
	return dst, err
}

// meanings gives the status that an error stands for, where providers send it under another or within a stream.
var meanings = []struct {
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
		for _, m := range meanings {
			if m.words.MatchString(reported.Kind + " " + reported.Words) {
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
		told := *e
		told.Message = strings.Replace(e.Message, "the engine", who, 1)
		return &told
	}
	status, told := statusOf(reported), &dialect.Error{Status: http.StatusBadGateway}
	told.Cause = fmt.Errorf("provider status %d", reported.Status)
	switch {
	case status == http.StatusUnauthorized:
		told.Message = who + " refused Launchpad's key for it; your own key is fine, and an administrator must replace that one"
	case status == http.StatusPaymentRequired:
		told.Message = who + outOfCredit
	case status == http.StatusForbidden:
		told.Message = who + " does not let Launchpad's account use " + m.id + " from here; your own key is fine, so tell an administrator"
	case status == http.StatusNotFound:
		told.Status, told.Code = http.StatusBadRequest, dialect.CodeModelNotFound
		told.Message = who + " has no model " + m.id + " for this kind of request, or its base URL is wrong"
	case status == http.StatusTooManyRequests:
		told.Status, told.Code, told.RetryAfter = status, dialect.CodeRateLimited, 5*time.Second
		if told.Message = who + " is limiting the rate of requests"; strings.Contains(reported.Kind, "insufficient_quota") {
			told.Message = who + outOfCredit
		}
	case status == http.StatusServiceUnavailable || status == 529:
		told.Status, told.RetryAfter, told.Message = http.StatusServiceUnavailable, 2*time.Second, who+" is overloaded"
	case status >= http.StatusInternalServerError || status == http.StatusOK || status == http.StatusRequestTimeout || status == http.StatusConflict:
		told.RetryAfter, told.Message = 2*time.Second, who+" failed to answer"
	case status < http.StatusBadRequest:
		told.Message = fmt.Sprintf("%s answered with status %d, and no redirect is followed; an administrator must correct its base URL", who, status)
	case e.Code == dialect.CodeContextLength && !strings.Contains(reported.Words, "exceed context limit"): // at which Claude Code lowers its cap
		told.Status, told.Code, told.Message = e.Status, e.Code, e.Message
	default:
		if told.Status = http.StatusBadRequest; status == http.StatusRequestEntityTooLarge {
			told.Status = status
		}
		told.Message = who + " refused the request: " + cmp.Or(m.at.withoutKey(reported.Words), http.StatusText(status))
	}
	return told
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

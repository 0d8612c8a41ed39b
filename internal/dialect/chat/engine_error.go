package chat

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

var (
	overflow = regexp.MustCompile(`(?i)exceed_context_size|context_length_exceeded|maximum context length|(prompt|input) is too long|` +
		`(exceeds?|longer than|larger than) (the )?(model's )?(available |maximum |max )*(context|model length|allowed length|number of tokens)`)
	// The wordings that give the prompt's true length. vLLM's "at least K" does not.
	promptLength = regexp.MustCompile(`(?i)(?:request|input|prompt) \((?:length )?(\d+)|(\d+) in the messages|(\d+) tokens from the input|` +
		`(?:has|contains) (\d+) input tokens|resulted in (\d+) tokens|too long: (\d+) tokens|token count \((\d+)\)`)
	windowLength = regexp.MustCompile(`(?i)(?:context (?:length|size|window)|model length|allowed length)(?: is only| is| of)? \(?(\d+)|> (\d+) maximum|tokens allowed \((\d+)\)`)
	// Failures that the request caused, whatever status the engine gave them.
	requestFault = regexp.MustCompile(`(?i)template|jinja|reasoning.effort|raise_exception|roles must alternate|system message must|validation ?error|` +
		`grammar|schema|badrequest|invalid_request|json\.exception|failed to parse (?:tool call arguments|messages|tools)|` +
		`(?:input|content) is not supported|failed to load image`)
)

// ReadError reads an engine's error. One that came within an answer has the status 200.
// The engine's words may quote the prompt, so only a 400's Message carries them.
func ReadError(status int, body []byte) *dialect.Error {
	const longest = 2000
	root, err := new(span.Doc).Parse(body)
	for first := range root.Items() { // Gemini sends a list of one
		root = first
	}
	detail := root.Get("error").Or(root)
	text := detail.Get("message").Or(root.Get("detail")).Or(detail)
	message := text.String()
	if err != nil || text.Kind() != span.String {
		message = string(body)
	}
	message = strings.ToValidUTF8(strings.TrimSpace(message[:min(len(message), longest)]), "")
	if code, ok := detail.Get("code").Count(); ok && status == http.StatusOK {
		status = int(code)
	}
	cause := &dialect.Reported{Status: status, Kind: detail.Get("type").String() + " " + detail.Get("code").String(), Words: message}
	described := cause.Kind + " " + message

	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return failed(http.StatusServiceUnavailable, "the engine is busy or still loading", cause)
	case overflow.MatchString(described):
		prompt, window := firstNumber(promptLength, message), firstNumber(windowLength, message)
		dialect.Overwrite(&prompt, detail.Get("n_prompt_tokens"))
		dialect.Overwrite(&window, detail.Get("n_ctx"))
		tooLong := dialect.TooLong(prompt, window)
		tooLong.Cause = cause
		return tooLong
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || status == http.StatusRequestEntityTooLarge,
		(status == http.StatusOK || status >= http.StatusInternalServerError) && requestFault.MatchString(described):
		return &dialect.Error{Status: http.StatusBadRequest, Message: "the engine refused the request: " + message, Cause: cause}
	}
	return failed(http.StatusBadGateway, "the engine failed to answer", cause)
}

func firstNumber(pattern *regexp.Regexp, message string) int64 {
	groups := pattern.FindStringSubmatch(message)
	if groups == nil {
		return 0
	}
	n, _ := strconv.ParseInt(strings.Join(groups[1:], ""), 10, 64) // only one group matches
	return n
}

func failed(status int, message string, cause error) *dialect.Error {
	return &dialect.Error{Status: status, Message: message, RetryAfter: 2 * time.Second, Cause: cause}
}

package chat

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

var (
	overflow = regexp.MustCompile(`(?i)exceed_context_size|context_length_exceeded|maximum context length|(prompt|input) is too long|` +
		`(exceeds?|longer than|larger than) (the )?(model's )?(available |maximum |max )*(context|model length|allowed length|number of tokens)`)
	// promptLength matches the wordings that give the prompt's true length. vLLM's "at least K" does not.
	promptLength = regexp.MustCompile(`(?i)(?:request|input|prompt) \((?:length )?(\d+)|(\d+) in the messages|(\d+) tokens from the input|` +
		`(?:has|contains) (\d+) input tokens|resulted in (\d+) tokens|too long: (\d+) tokens|token count \((\d+)\)`)
	windowLength = regexp.MustCompile(`(?i)(?:context (?:length|size|window)|model length|allowed length)(?: is only| is| of)? \(?(\d+)|> (\d+) maximum|tokens allowed \((\d+)\)`)
	// requestFault matches the failures that the request caused, whatever status the engine gave them.
	requestFault = regexp.MustCompile(`(?i)template|jinja|reasoning.effort|raise_exception|roles must alternate|system message must|validation ?error|` +
		`grammar|schema|badrequest|invalid_request|json\.exception|failed to parse (?:tool call arguments|messages|tools)|` +
		`(?:input|content) is not supported|failed to load image`)
)

// unparsedOutput opens an error of llama.cpp's that goes on to quote the answer, whose words must decide nothing.
const unparsedOutput = "Failed to parse input at pos"

// ReadError reads an engine's error. One that came within an answer has the status 200.
// The engine's words may quote the prompt, so only a 400's Message carries them.
func ReadError(status int, body []byte) *dialect.Error {
	detail, message := errorDetail(body)
	if code, ok := detail.Get("code").Count(); ok && status == http.StatusOK {
		status = int(code)
	}
	kind := string(detail.Get("type").Keyword()) + " " + string(detail.Get("code").Keyword())
	cause := &dialect.Reported{Status: status, Kind: kind, Words: message}
	described := kind + " " + message

	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return dialect.EngineFailure(http.StatusServiceUnavailable, "the engine is busy or still loading", cause)
	case strings.HasPrefix(message, unparsedOutput):
		return dialect.EngineFailure(http.StatusBadGateway, "the engine could not parse its model's answer", cause)
	case overflow.MatchString(described):
		prompt := firstNumber(promptLength, message)
		window := firstNumber(windowLength, message)
		dialect.Overwrite(&prompt, detail.Get("n_prompt_tokens"))
		dialect.Overwrite(&window, detail.Get("n_ctx"))
		tooLong := dialect.TooLong(prompt, window)
		tooLong.Cause = cause
		return tooLong
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || status == http.StatusRequestEntityTooLarge,
		(status == http.StatusOK || status >= http.StatusInternalServerError) && requestFault.MatchString(described):
		return &dialect.Error{Status: http.StatusBadRequest, Message: "the engine refused the request: " + message, Cause: cause}
	}
	return dialect.EngineFailure(http.StatusBadGateway, "the engine failed to answer", cause)
}

func firstNumber(pattern *regexp.Regexp, message string) int64 {
	groups := pattern.FindStringSubmatch(message)
	if groups == nil {
		return 0
	}
	n, _ := strconv.ParseInt(strings.Join(groups[1:], ""), 10, 64) // Only one group matches.
	return n
}

// errorDetail returns the object that describes an error, and the start of its message.
func errorDetail(body []byte) (detail span.Value, message string) {
	const (
		longestMessage = 2000
		deepestMember  = 3 // The message may be in an object in an object in a list.
	)
	root := span.Outline(body, deepestMember)
	for item := range root.Items() { // Gemini sends a list of one.
		root = item
	}
	detail = root.Get("error").Or(root)
	words := body
	if text := detail.Get("message").Or(root.Get("detail")).Or(detail); text.Kind() == span.String {
		words = text.Word()
	}
	message = string(words[:min(len(words), longestMessage)])
	return detail, strings.ToValidUTF8(strings.TrimSpace(message), "")
}

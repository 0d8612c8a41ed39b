package chat

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// ReadError reads an engine's error. One that came within an answer has the status 200.
// The engine's words may quote the prompt, so only a 400's Message carries them.
func ReadError(status int, body []byte) *dialect.Error {
	detail, message := errorDetail(body)
	if code, ok := detail.Get("code").Count(); ok && status == http.StatusOK {
		status = int(code)
	}
	kind := string(detail.Get("type").Keyword()) + " " + string(detail.Get("code").Keyword())
	blamesRequest := status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || status == http.StatusRequestEntityTooLarge
	blamesServer := status == http.StatusOK || status >= http.StatusInternalServerError

	// A server says what went wrong before it shows anything, so the words after it has blamed the output do not count.
	words, blamesOutput := before(badOutput, ownWords(message))
	if !blamesOutput && blamesServer {
		words, blamesOutput = before(likelyBadOutput, words)
	}
	if relayed := detail.Get("metadata").Get("raw"); relayed.Kind() == span.String && !blamesOutput { // This is OpenRouter's.
		_, theirs := errorDetail(relayed.Word())
		words, blamesOutput = before(badOutput, ownWords(theirs))
	}
	cause := &dialect.Reported{Status: status, Kind: kind, Words: message, OwnWords: words}

	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return dialect.EngineFailure(http.StatusServiceUnavailable, "the engine is busy or still loading", cause)
	case badOutput.MatchString(kind), blamesOutput && !templateFault.MatchString(words):
		cause.BadOutput = true
		return dialect.EngineFailure(http.StatusBadGateway, "the engine could not parse its model's answer", cause)
	case overflow.MatchString(kind) || isOverflow(words):
		prompt := firstNumber(promptLength, words)
		window := firstNumber(windowLength, words)
		dialect.Overwrite(&prompt, detail.Get("n_prompt_tokens"))
		dialect.Overwrite(&window, detail.Get("n_ctx"))
		tooLong := dialect.TooLong(prompt, window)
		tooLong.Cause = cause
		return tooLong
	case blamesRequest, blamesServer && (requestFault.MatchString(kind) || requestFault.MatchString(words) || templateFault.MatchString(words)):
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

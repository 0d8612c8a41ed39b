package chat

import "launchpad/internal/dialect"

// This file has what the Completions dialect shares with this one.

// NewTextReader reads an answer of the Completions API, whose choices hold a text in place of a message.
func NewTextReader(api API, w dialect.Writer, maxTokens int64) *Reader {
	return &Reader{w: w, server: Server{API: api}, maxTokens: maxTokens, readsText: true}
}

// FinishReason is how a choice ended, as a JSON string.
func FinishReason(stop dialect.Stop) string { return finishReasons[stop.Reason] }

// AppendUsage appends an answer's usage member, after a comma.
func AppendUsage(dst []byte, u dialect.Usage) []byte { return appendUsage(dst, u) }

// SafeSampling returns a request with only the sampling fields and stop sequences that an engine takes safely.
// The request is safe even when there is an error.
func SafeSampling(req *dialect.Request) (*dialect.Request, dialect.Fit, error) {
	sent, fit, err := forEngine(req)
	if err == nil {
		err = checkStops(sent)
	}
	return sent, fit, err
}

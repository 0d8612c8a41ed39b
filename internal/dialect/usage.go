package dialect

import (
	"strings"

	"launchpad/internal/dialect/span"
)

// Usage is an answer's token counts.
type Usage struct {
	Prompt    int64 // the whole prompt, cached or not
	Cached    int64 // the part of Prompt that was read from a cache
	Written   int64 // the part of Prompt that was written to a provider's cache
	Written1h int64 // the part of Written that is kept for an hour
	Output    int64
	Reasoning int64 // the part of Output that was reasoning
	Searches  int64 // the web searches that are billed
	// Class is the service class that a provider says it served, such as "priority"; "" for the standard one.
	Class string

	// A count that was not reported is unknown, not 0.
	HasPrompt, HasCached, HasOutput bool
}

// Fresh is the part of the prompt that no cache was read or written for.
func (u Usage) Fresh() int64 { return max(0, u.Prompt-u.Cached-u.Written) }

// Sound returns u with no part larger than its whole.
func (u Usage) Sound() Usage {
	u.Cached = min(u.Cached, u.Prompt)
	u.Written = min(u.Written, u.Prompt-u.Cached)
	u.Written1h = min(u.Written1h, u.Written)
	u.Reasoning = min(u.Reasoning, u.Output)
	return u
}

// Overwrite sets a count that was reported, and says whether it was. It ignores
// one that no model could have reached, so that sums cannot overflow.
func Overwrite(count *int64, v span.Value) bool {
	n, ok := v.Count()
	if !ok || n >= 1<<40 {
		return false
	}
	*count = n
	return true
}

// ClassOf reads a service class, which is "" for every name of the standard one, and for what is no name.
func ClassOf(v span.Value) string {
	const longest = 32
	class := string(v.Keyword())
	switch class {
	case "auto", "default", "standard", "on_demand":
		return ""
	}
	if len(class) > longest || strings.ContainsFunc(class, IllegalInName) {
		return ""
	}
	return class
}

// LeastTokens is a lower bound on the tokens of content that has size bytes and
// came in so many chunks, each of which held at least one token.
func LeastTokens(chunks, size int64) int64 {
	// The longest tokens of common vocabularies are runs of 128 spaces or dashes.
	const longestToken = 256
	return max(chunks, size/longestToken)
}

// LikelyTokens estimates the tokens of content that has size bytes.
func LikelyTokens(size int64) int64 {
	const bytesPerToken = 4
	return (size + bytesPerToken - 1) / bytesPerToken
}

package dialect

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"launchpad/internal/dialect/span"
)

// Profile is what one model on one engine can take.
type Profile struct {
	Model  string // the name the engine knows it by
	Vision bool
	Task   Task
	// ReasoningField is the message field that carries earlier reasoning:
	// "reasoning" or "reasoning_content". When it is not known, both are written.
	ReasoningField string
	// InlineSystem says that the chat template takes system messages in
	// mid-conversation. Otherwise they become tagged text in the adjacent turn.
	InlineSystem bool
	// Template holds the other rules that the chat template sets for a history.
	Template Template
	// Efforts maps a client's effort level to the template's. Unmapped levels are left out.
	Efforts map[string]string
	// EffortOnly says that the engine refuses or ignores chat_template_kwargs, so that
	// thinking is switched by reasoning_effort alone.
	EffortOnly bool
	// BudgetField is the request field that caps reasoning tokens, such as
	// "thinking_budget_tokens". Without one, a client's budget is left out.
	BudgetField string
	// Grammar names the engine's schema compiler, "llamacpp" or "xgrammar", and
	// so which keywords are relaxed. "" relaxes what either would choke on, and
	// "none" is for an upstream that takes any schema.
	Grammar string
	// Salts says that the engine keeps prefix caches apart by cache_salt.
	Salts bool
	// TrustsTokenIDs says that the engine looks up an embeddings request's token
	// ids without checking them, so that one outside its vocabulary stops it.
	TrustsTokenIDs bool
	// Infill names the form in which the model fills in the middle of a text, or is "" if none is known.
	Infill string
	// IgnoresSuffix says that the engine answers a completion as if it had no suffix.
	IgnoresSuffix bool
	// MaxStops is the most stop sequences that the engine takes, or 0 for any number.
	MaxStops int
	// Fields are JSON members added to every request.
	Fields string
	// StreamFields are JSON members added to a streamed request, and
	// StreamOptions are added to its stream_options, such as `"timings_per_token":true`.
	StreamFields, StreamOptions string
}

// Task is what a model does in place of writing text. It is "" for one that writes, and where that is not known.
type Task string

// The tasks.
const (
	Embedding Task = "embedding"
	Reranking Task = "rerank"
)

// RefuseReranker is for any request but one to rerank. llama.cpp would answer it, with nonsense.
func (p Profile) RefuseReranker() error {
	if p.Task == Reranking {
		return BadRequest("this model only reranks; call it at /v1/rerank")
	}
	return nil
}

// Sending is what the gateway decided about one attempt.
type Sending struct {
	Profile
	Stream    bool
	MaxTokens int64 // replaces the client's cap and bounds any thinking budget; 0 sends no cap
	// Salt is the secret that keeps this caller's prefix cache apart from others'.
	// It is never sent: an engine gets CacheSalt where that works, and otherwise CacheMarker.
	Salt string
	// Thinking is "on" or "off" to overrule the client, or "".
	Thinking string
}

// AppendStreaming ends an OpenAI request with the members that say whether and how it is streamed.
func (s *Sending) AppendStreaming(dst []byte) []byte {
	if !s.Stream {
		return append(dst, `,"stream":false}`...)
	}
	dst = append(dst, `,"stream":true,"stream_options":{"include_usage":true`...)
	dst = append(span.AppendRaw(dst, ",", []byte(s.StreamOptions)), '}')
	return append(span.AppendRaw(dst, ",", []byte(s.StreamFields)), '}')
}

// CacheSalt is the value of cache_salt for this caller.
func (s *Sending) CacheSalt() string { return hex.EncodeToString(s.derive("cache_salt")[:16]) }

// CacheMarker is the text that opens this caller's prompts where the engine has
// no cache_salt. Another caller cannot forge it, since its own marker comes first.
//
// The marker is 64 bits, written as spaces and tabs. Models repeat a marker of
// letters or digits in their answers, and this one gives them nothing to quote.
// It stands between zero-width spaces, because chat templates trim the others.
func (s *Sending) CacheMarker() string {
	const zeroWidthSpace = "\u200b"
	bits := fmt.Sprintf("%064b", binary.BigEndian.Uint64(s.derive("prompt marker")))
	return zeroWidthSpace + bitsToBlanks.Replace(bits) + zeroWidthSpace
}

var bitsToBlanks = strings.NewReplacer("0", " ", "1", "\t")

// derive makes a value for one purpose, which tells nothing of Salt or of the values for other purposes.
func (s *Sending) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(s.Salt))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Streams decides Sending.Stream. It is what the gateway prefers, unless the
// engine would get req wrong that way.
func (p Profile) Streams(req *Request, preferred bool) bool {
	switch {
	case p.Grammar == GrammarLlamaCpp && req.Logprobs && len(req.Tools) > 0:
		return false // llama.cpp refuses to stream these together
	case req.Dialect == Completions:
		return true // editors cancel most of them, and llama.cpp notices that at once only in a stream
	case req.Prefill || req.Choices > 1:
		return true // in a whole answer it repeats the prefill, and counts only one choice
	}
	return preferred
}

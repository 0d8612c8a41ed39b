package dialect

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
)

// Profile is what one model on one engine can take.
type Profile struct {
	Model  string // the name the engine knows it by
	Vision bool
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
	// StreamFields are JSON members added to a streamed request, and
	// StreamOptions are added to its stream_options, such as `"timings_per_token":true`.
	StreamFields, StreamOptions string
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
	case req.Prefill || req.Choices > 1:
		return true // in a whole answer it repeats the prefill, and counts only one choice
	}
	return preferred
}

// Package bench measures how many developers a hosted model carries. It replays generated
// conversations against the real engine, in rounds with more or fewer developers, and finds
// the most for whom nine turns in ten start on time. It stops whenever a real client sends a request.
package bench

import (
	"context"
	"errors"
	"time"
)

// Engine is the model under test.
type Engine interface {
	// Load waits until the model serves, and describes it.
	Load(ctx context.Context) (Subject, error)
	// Send has the model answer a turn. It may call started, from any goroutine, at the first token.
	Send(ctx context.Context, turn Request, started func()) (Usage, error)
	// InUse reports whether a real client has a request that the benchmark would slow.
	InUse() bool
}

// ErrBusy is the error of a turn that was not sent, because it waited for too long.
var ErrBusy = errors.New("the model is busy")

// Subject is the model as it was set up when it was measured.
type Subject struct {
	Engine        string   `json:"engine"`
	Source        string   `json:"source,omitempty"`
	Args          []string `json:"args,omitempty" doc:"The model's engine flags."`
	ContextTokens int64    `json:"context_tokens"`
	Replicas      int      `json:"replicas"`
	HasHostCache  bool     `json:"has_host_cache"`
	CacheTokens   int64    `json:"cache_tokens,omitempty" doc:"The size of the engines' KV caches, if they tell it."`
}

// Request is one turn of a conversation.
type Request struct {
	Session  string
	Messages []Message
	// Output is the length of the answer in tokens.
	Output int
}

// Message is a chat message.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Usage is what the engine counted of a turn, and how long it took.
type Usage struct {
	Prompt, Output int64
	// Cached is how much of the prompt was read from a cache, or nil if the engine does not say.
	Cached *int64
	// Answering is the time from the first token to the last.
	Answering time.Duration
}

package scheduler

import "time"

// Request is what the scheduler is told of a turn. Sizes are in tokens, and are estimates.
type Request struct {
	Client string
	Weight int
	// ID identifies the prompt. It is the same when the client sends the request again.
	ID uint64
	// Parent is the ID of the earlier turn whose prompt this one begins with, and Shared is the length of what they share.
	Parent uint64
	Shared int64
	// Replica is the engine that served Parent.
	Replica string
	Prompt  int64
	Output  int64
	// MayContinue says that the request looks like a turn of a conversation, so that its context is worth keeping.
	MayContinue bool
	// Brief says that the request is short and that someone waits for it as they type, so that it may use the express lane.
	Brief bool
}

// Usage is what an engine did for a turn. It is zero if the turn was never sent.
type Usage struct {
	// Replica is the engine that had the turn last. After a failure it may not be the one that was picked.
	Replica                string
	Prompt, Cached, Output int64
	// HasCached says that the engine reported Cached.
	HasCached bool
	// Answered says that the turn took one try and that its counts are the engine's own, so that it can be learned from.
	Answered bool
	// FailedWork is the engine time, in seconds, of earlier tries that failed.
	FailedWork float64
}

// Turn is a request from the time that it starts to wait until it has finished.
type Turn struct {
	Request
	// Arrived is when the request was first made, which for a retry is before it was added.
	Arrived time.Time
	share   *share
	// oneOfManyRetries says that it came back to its place while its client had very many.
	oneOfManyRetries bool

	// home is the replica on which the turn is warm, or nil. Each survey sets it anew.
	home *replica
	// found is what home has of its prompt. Once the turn has started, it is what its replica had.
	found lookup
	// urgent says that the turn must start now, whatever it evicts.
	urgent bool
	// rotated says that the turn gave up its context's place in the cache, and waits as a cold one does.
	rotated bool

	// These are set when it starts.
	number   int64 // number counts the starts up to its own.
	replica  *replica
	express  bool // express says that it went by the express lane.
	started  time.Time
	charged  float64 // charged is the work that its client was charged in advance.
	tenure   float64 // tenure is the work done for its conversation since that was last cold.
	progress progress
}

// Picked is the name of the replica that a started turn is to go to.
func (t *Turn) Picked() string { return t.replica.Name }

// contextTokens is the length that the turn's context is expected to reach.
func (t *Turn) contextTokens() int64 { return t.Prompt + t.Output }

// waited is in seconds.
func (t *Turn) waited(now time.Time) float64 { return now.Sub(t.Arrived).Seconds() }

package engine

import (
	"errors"
	"time"

	"launchpad/internal/dialect"
)

// State is where an engine is in its life.
type State string

// The states. Requests wait in all but Ready, Failed and Stopped.
const (
	StateWaiting    State = "waiting" // for engines that drain, or for its turn on a GPU
	StatePulling    State = "pulling" // fetching or converting weights
	StateLoading    State = "loading"
	StateReady      State = "ready"
	StateUnloaded   State = "unloaded" // idle; the next request loads it
	StateRestarting State = "restarting"
	StateFailed     State = "failed"
	StateStopped    State = "stopped"
)

var (
	// ErrFailed is wrapped, with the cause, by what a failed model answers.
	ErrFailed = errors.New("engine failed")
	// ErrStopped is what a model answers once it is removed or its fleet closed.
	ErrStopped = errors.New("engine stopped")
	// ErrNoTokenizer says that the engine cannot count tokens, or is not loaded.
	ErrNoTokenizer = errors.New("no tokenizer is available")
)

// Info is what the gateway needs to know of a loaded model.
type Info struct {
	ContextTokens int64 // 0 when unknown
	Concurrency   int   // requests to send at once; at least 1
	Truncates     bool  // the engine cuts long prompts silently
	Profile       dialect.Profile
}

// Status is a model's condition at one moment. It holds no secrets. State,
// Since, Cause and Pull are those of its healthiest replica.
type Status struct {
	Name   string    `json:"name"`
	Engine string    `json:"engine"`
	Source string    `json:"source,omitempty"`
	State  State     `json:"state"`
	Since  time.Time `json:"since"`
	// Cause explains the last failure in plain words. It stays after recovery.
	Cause    string    `json:"cause,omitempty"`
	Restarts int       `json:"restarts"`
	NextTry  time.Time `json:"next_try,omitzero" doc:"When an engine that is down is next started. A time in the past means that this start is under way."`
	// ContextTokens is 0 until an engine has loaded once, and Concurrency while none serves.
	ContextTokens int64           `json:"context_tokens"`
	Concurrency   int             `json:"concurrency"`
	InFlight      int             `json:"in_flight"`
	Pull          *Pull           `json:"pull,omitempty"`
	Replicas      []ReplicaStatus `json:"replicas"`
	// Deployment is the latest deployment or replacement since the daemon started.
	Deployment *Deployment `json:"deployment,omitempty"`
}

// ReplicaStatus is the condition of one of a model's engines.
type ReplicaStatus struct {
	Name      string     `json:"name"`
	State     State      `json:"state"`
	Since     time.Time  `json:"since"`
	Cause     string     `json:"cause,omitempty"`
	Restarts  int        `json:"restarts"`
	NextTry   time.Time  `json:"next_try,omitzero"`
	InFlight  int        `json:"in_flight"`
	PID       int        `json:"pid,omitempty"`  // leads the engine's process group
	GPUs      []string   `json:"gpus,omitempty"` // UUIDs of the cards or MIG slices that it was placed on
	Slots     int        `json:"slots"`
	URL       string     `json:"url,omitempty"` // of an attached engine
	Occupancy *Occupancy `json:"occupancy,omitempty"`
	// Server is what the engine turned out to be: vllm, sglang, llamacpp, ollama or unknown.
	Server string `json:"server,omitempty"`
	Pull   *Pull  `json:"pull,omitempty"`
}

// Pull is the progress of a download.
type Pull struct {
	DoneBytes  int64 `json:"done_bytes"`
	TotalBytes int64 `json:"total_bytes"`
}

package engine

import (
	"errors"
	"slices"
	"time"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
	"launchpad/internal/dialect"
)

// State is where an engine is in its life.
type State string

// These are the states. Requests wait in all but ready, failed and stopped.
const (
	// StateWaiting is the wait for engines that drain, for a GPU's start lock, or for a shortage of ours to pass.
	StateWaiting State = "waiting"
	// StatePulling is the fetching or converting of weights.
	StatePulling State = "pulling"
	StateLoading State = "loading"
	StateReady   State = "ready"
	// StateUnloaded follows idleness. The next request loads the engine.
	StateUnloaded   State = "unloaded"
	StateRestarting State = "restarting"
	// StateFailed lasts, through any number of new tries, until one of them is ready.
	StateFailed  State = "failed"
	StateStopped State = "stopped"
)

var (
	// ErrFailed is wrapped, with the cause, by what a failed model answers.
	ErrFailed = errors.New("engine failed")
	// ErrStopped is what a model answers once it is removed or its fleet closed.
	ErrStopped = errors.New("engine stopped")
	// ErrNoTokenizer says that the engine cannot count tokens, or is not loaded.
	ErrNoTokenizer = driver.ErrNoTokenizer
)

// Status is a model's condition at one moment. It holds no secrets. Its state,
// cause, next try and pull are those of its healthiest replica.
type Status struct {
	Name   string    `json:"name"`
	Engine string    `json:"engine"`
	Source string    `json:"source,omitempty"`
	State  State     `json:"state"`
	Since  time.Time `json:"since"`
	// Cause explains the last failure in plain words. It stays after recovery.
	Cause     string       `json:"cause,omitempty"`
	CauseKind failure.Kind `json:"cause_kind,omitempty" doc:"The class of the cause, such as missing_weights or out_of_memory."`
	CausePath string       `json:"cause_path,omitempty" doc:"The file that the cause is about."`
	NextTry   time.Time    `json:"next_try,omitzero" doc:"When an engine that is down is next started. A time in the past means that this start is under way."`
	Restarts  int          `json:"restarts"`
	// ContextTokens is 0 until an engine has loaded once.
	ContextTokens int64 `json:"context_tokens"`
	// Concurrency is 0 while no engine serves.
	Concurrency int             `json:"concurrency"`
	InFlight    int             `json:"in_flight"`
	Pull        *Pull           `json:"pull,omitempty"`
	Replicas    []ReplicaStatus `json:"replicas"`
	Adapters    []string        `json:"adapters,omitempty" doc:"Its LoRA adapters, each of which clients can ask for by name."`
	Task        dialect.Task    `json:"task,omitempty" doc:"embedding or rerank, for a model that is known to write no text."`
	Infill      string          `json:"fill_in_middle,omitempty" doc:"The form in which it fills in the middle of a text, if it has one."`
	// Deployment is the latest deployment or replacement since the daemon started.
	Deployment *Deployment `json:"deployment,omitempty"`
	// Draining are engines that have left the model, and have not stopped yet.
	Draining []ReplicaStatus `json:"draining,omitempty"`
}

// Engines lists every engine of the model that may hold a GPU: its replicas, a deployment's candidates, and those that drain.
func (s Status) Engines() []ReplicaStatus {
	if s.Deployment == nil {
		return slices.Concat(s.Replicas, s.Draining)
	}
	return slices.Concat(s.Replicas, s.Deployment.Candidates, s.Draining)
}

// ReplicaStatus is the condition of one of a model's engines.
type ReplicaStatus struct {
	Name      string       `json:"name"`
	State     State        `json:"state"`
	Since     time.Time    `json:"since"`
	Cause     string       `json:"cause,omitempty"`
	CauseKind failure.Kind `json:"cause_kind,omitempty"`
	CausePath string       `json:"cause_path,omitempty"`
	NextTry   time.Time    `json:"next_try,omitzero"`
	Restarts  int          `json:"restarts"`
	InFlight  int          `json:"in_flight"`
	// PID leads the engine's process group.
	PID int `json:"pid,omitempty"`
	// GPUs are the UUIDs of the cards or MIG slices that it was placed on.
	GPUs  []string `json:"gpus,omitempty"`
	Slots int      `json:"slots"`
	// URL is set for an attached engine.
	URL       string     `json:"url,omitempty"`
	Occupancy *Occupancy `json:"occupancy,omitempty"`
	// HostCacheBytes is the machine's own memory that it has as a second KV cache, if Launchpad knows.
	HostCacheBytes uint64   `json:"host_cache_bytes,omitempty"`
	Notices        []Notice `json:"notices,omitempty"`
	// Server is what the engine turned out to be: the Name of a driver.Server.
	Server string `json:"server,omitempty"`
	Pull   *Pull  `json:"pull,omitempty"`
}

// Occupancy is what an engine's own metrics say of its load.
type Occupancy struct {
	Running int `json:"running"`
	Waiting int `json:"waiting" doc:"Requests queued inside the engine."`
	// KVUse is the share of the KV cache that requests hold, from 0 to 1. Not every engine gives it.
	KVUse *float64 `json:"kv_use,omitempty"`
}

// Pull is the progress of a download.
type Pull struct {
	DoneBytes  int64 `json:"done_bytes"`
	TotalBytes int64 `json:"total_bytes"`
}

func (s *Status) addReplica(r ReplicaStatus) {
	s.Replicas = append(s.Replicas, r)
	s.Restarts += r.Restarts
	s.Concurrency += r.Slots
	isHealthiest := s.State == StateStopped || s.State == StateFailed || r.State == StateReady
	if !isHealthiest {
		return
	}
	s.State = r.State
	s.Since = r.Since
	s.Cause = r.Cause
	s.CauseKind = r.CauseKind
	s.CausePath = r.CausePath
	s.NextTry = r.NextTry
	s.Pull = r.Pull
}

// addDeployment also gives a model that has no replicas the state of its deployment.
func (s *Status) addDeployment(d Deployment) {
	s.Deployment = &d
	if len(s.Replicas) > 0 {
		return
	}
	s.Since = d.Began
	s.Cause = d.Cause
	s.CauseKind = d.CauseKind
	s.CausePath = d.CausePath
	s.Pull = d.Pull
	switch d.Stage {
	case StagePulling:
		s.State = StatePulling
	case StageDraining:
		s.State = StateWaiting
	case StageFailed:
		s.State = StateFailed
	default:
		s.State = StateLoading
	}
}

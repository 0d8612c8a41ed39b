package engine

import (
	"time"

	"launchpad/engine/failure"
)

// Stage is how far a deployment has come.
type Stage string

// These are the stages. The last three are ends.
const (
	StagePulling Stage = "pulling"
	// StageDraining is the wait for engines that are in the way.
	StageDraining Stage = "draining"
	StageStarting Stage = "starting"
	StageTesting  Stage = "testing"
	StageDone     Stage = "done"
	// StageFailed leaves whatever served before still serving.
	StageFailed Stage = "failed"
	// StageRolledBack is a failed swap, after which the earlier engines are started again.
	StageRolledBack Stage = "rolled_back"
)

// Ended reports whether nothing more will happen.
func (s Stage) Ended() bool { return s == StageDone || s == StageFailed || s == StageRolledBack }

// Failed reports whether the deployment has ended without its settings coming into force.
func (s Stage) Failed() bool { return s == StageFailed || s == StageRolledBack }

// Deployment is a model's latest deployment or replacement.
type Deployment struct {
	Stage     Stage        `json:"stage" enum:"pulling,draining,starting,testing,done,failed,rolled_back"`
	Strategy  Strategy     `json:"strategy,omitempty"`
	Began     time.Time    `json:"began"`
	Cause     string       `json:"cause,omitempty"`
	CauseKind failure.Kind `json:"cause_kind,omitempty"`
	CausePath string       `json:"cause_path,omitempty"`
	Pull      *Pull        `json:"pull,omitempty"`
	Smoke     []SmokeCheck `json:"smoke_test,omitempty"`
	// Candidates are the new engines, until they take traffic.
	Candidates []ReplicaStatus `json:"candidates,omitempty"`
}

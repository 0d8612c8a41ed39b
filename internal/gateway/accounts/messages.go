package accounts

// This is what the two daemons say to each other. An older one may be speaking,
// so an operation or a field keeps its name and its meaning.

import (
	"time"

	"launchpad/meter"
	"launchpad/quota"
)

// State is what a draining daemon has in flight.
type State struct {
	// Holds are by the numbers that the daemon's calls name them by.
	Holds map[uint64]quota.HoldState
	// InFlight lists the calls that may have an in_flight row.
	InFlight []meter.ID
}

// Each operation is the method of the same name, of the ledger or the enforcer.
const (
	opBegin              = "begin"
	opCheckpoint         = "checkpoint"
	opAbandon            = "abandon"
	opCommit             = "commit"
	opHold               = "hold"
	opExtend             = "extend"
	opTrim               = "trim"
	opReleaseConcurrency = "release_concurrency"
	opSettle             = "settle"
	opRelease            = "release"
)

// argument has what any of the operations needs.
type argument struct {
	Hold  uint64          `json:",omitzero"`
	Row   meter.PackedRow `json:",omitzero"`
	Claim *quota.Claim    `json:",omitzero"`
	// WaitUntil, if set, is how long a claim waits for the holds in its way.
	WaitUntil time.Time `json:",omitzero"`
}

// result is how an operation ended.
type result struct {
	// Hold is the hold as it now is. It is nil if none was given, or if it could not be extended.
	Hold *quota.HoldState `json:",omitzero"`
	// These say why a claim was not held.
	CountPrompt bool     `json:",omitzero"`
	Contended   bool     `json:",omitzero"`
	Refusal     *refusal `json:",omitzero"`
}

type refusal struct {
	Message    string
	RetryAfter time.Duration
	ResetsAt   time.Time
}

// Package handover is how a daemon starts the binary that takes its place, and how the two agree.
//
// The new process inherits the listening sockets, so the port is never closed. The two then say, in turn:
//
//	Offer     old: this is where I listen and keep my state.
//	Hello     new: I have started, and can use the config.
//	Rehearse  old: only if the store must be migrated; try that on this copy.
//	Release   old: I have paused, and let go of the store and the engines.
//	Ready     new: I have opened them, and changed nothing that you would mind.
//	Commit    old: you serve from now on.
//
// Until Commit, a failure of the new process leaves the old one serving, and the
// death of the old one ends the new. Each message is a line of JSON. The two may be
// of different versions, so a field keeps its name and its meaning.
package handover

import (
	"encoding/json"

	"launchpad/engine"
)

// variable is set in the environment of a process that is to take over.
const variable = "LAUNCHPAD_HANDOVER"

// The new process gets its end of the conversation as this descriptor, and the listeners as the next ones.
const firstDescriptor = 3

// Offer is the old daemon's first message.
type Offer struct {
	StateDir, Listen string
	// Listeners names the sockets that were inherited, in order.
	Listeners []string
}

// Hello says that the new process has started.
type Hello struct {
	Version string
	// Format is that of the stores it writes.
	Format int
}

// Release gives the new process the store and the engines, for now.
type Release struct {
	// BackedUp is true if the store needs no other backup before a migration.
	BackedUp bool
	// Models are the settings that the engines run with.
	Models []engine.Spec
	// Gateway is a gateway.Memory.
	Gateway json.RawMessage
}

// A message has one of its fields set. With none, it says that all is well so far: it is then Ready, or Commit.
type message struct {
	Offer *Offer `json:",omitzero"`
	Hello *Hello `json:",omitzero"`
	// Rehearse is a folder with a copy of the store.
	Rehearse string   `json:",omitzero"`
	Release  *Release `json:",omitzero"`
	// Failure is why the new process gives up.
	Failure string `json:",omitzero"`
}

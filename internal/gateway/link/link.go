// Package link connects a daemon that has handed over, and still finishes its
// requests, to whichever daemon now owns the store.
//
// The draining daemon listens on a socket in the state directory. An owner connects
// to every such socket before it admits a request, and is first sent the draining
// daemon's state. From then on the draining daemon calls, and the owner answers.
// If the owner goes, by a second handover or a crash, the next one connects in the
// same way, and the calls that had no answer are made again. A call must therefore be safe to repeat.
//
// The two daemons may be of different versions. Each message is a line of JSON.
package link

import (
	"encoding/json"
	"path/filepath"
)

// A call is what the draining daemon sends, after its state.
type call struct {
	Number    uint64
	Operation string
	Argument  json.RawMessage
}

// A reply is what the owner sends.
type reply struct {
	Number uint64
	Result json.RawMessage `json:",omitempty"`
	Error  string          `json:",omitempty"`
	// Stop answers no call. It asks the draining daemon to end its requests now.
	Stop bool `json:",omitempty"`
}

func socketDir(stateDir string) string { return filepath.Join(stateDir, "draining") }

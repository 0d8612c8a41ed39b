package app

import (
	"io"
	"time"

	"launchpad/engine"
	"launchpad/engine/process"
)

// KeeperCommand is the subcommand of our own binary that must call Keep.
const KeeperCommand = "engine-keeper"

// orphanGrace is how long engines, and the requests of a draining daemon, wait for a daemon to return after a crash.
const orphanGrace = time.Minute

// Keep waits for the end of daemon, and kills the state directory's engines unless another daemon comes for them.
func Keep(stateDir string, daemon io.Reader) error {
	return process.Keep(engine.RunDir(stateDir), daemon, orphanGrace)
}

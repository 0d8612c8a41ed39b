package app

import (
	"os"
	"runtime"
	"runtime/debug"
)

// maxCores is ample for a GPU box's traffic. An engine sends all its streams' tokens
// in one burst, for which Go would wake a thread on every idle core of the box.
const maxCores = 4

func limitCores() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) > maxCores {
		runtime.GOMAXPROCS(maxCores)
	}
}

// paceCollector has garbage collected once it comes to 40 MiB plus a fifth of the
// live heap. Go's own pace would collect after every few requests when idle, and
// double the memory of a thousand streams. The ballast is never touched, so it takes
// none. It is in pieces because Go clears all of one that overlaps a page used before.
func paceCollector() (ballast [200][]byte) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return ballast
	}
	debug.SetGCPercent(-1)
	for i := range ballast {
		ballast[i] = make([]byte, 1<<20)
	}
	debug.SetGCPercent(20)
	return ballast
}

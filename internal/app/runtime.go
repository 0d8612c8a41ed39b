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

// paceCollector has garbage collected once it comes to 24 MiB plus a third of the
// live heap. Go's own pace would collect after every few requests when idle, and
// double the memory of a thousand streams. The ballast is never touched, so it takes none.
func paceCollector() (ballast []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(33)
	return make([]byte, 72<<20)
}

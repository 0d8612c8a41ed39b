package engine

import (
	"slices"

	"launchpad/engine/driver"
)

// keptErrors is the number of errors that a log keeps from before its last lines.
const keptErrors = 8

// keepIfErrorLocked looks at a line that is about to be dropped. When one of
// several workers fails, the tracebacks of the others push its own out of the log.
func (t *logTail) keepIfErrorLocked(line string) {
	if len(t.firstErrors) < keptErrors && driver.MayExplainExit(line) {
		t.firstErrors = append(t.firstErrors, line)
	}
}

// exitOutput returns the lines that may explain why the engine exited. The early errors of one that went on to load do not.
func (in *instance) exitOutput() []string {
	lines := in.output.snapshot()
	if in.hasLoaded() {
		return lines
	}
	in.output.book.mu.Lock()
	defer in.output.book.mu.Unlock()
	return slices.Concat(in.output.firstErrors, lines)
}

package health

import (
	"fmt"
	"regexp"

	"launchpad/engine/driver"
	"launchpad/engine/failure"
)

const readTheLog = "read the model's log in the console, and correct its settings"

// hiddenPath matches the folders that the systemd unit hides from the daemon.
var hiddenPath = regexp.MustCompile(`^(/home|/root|/tmp)/`)

// engineFix says what to do about an engine that does not start. path is the file that the failure is about, or "".
func engineFix(engineName string, kind failure.Kind, path string) string {
	d := driver.Named(engineName)
	switch {
	case kind == failure.Shortage:
		return "raise LimitNOFILE in the unit, or free some memory; the model then starts by itself"
	case d.External:
		return "start that server, or correct the model's url and api_key"
	case hiddenPath.MatchString(path):
		return "correct that path; under systemd, /home, /root and /tmp are hidden, so move the files or add BindReadOnlyPaths to the unit"
	case kind == failure.MissingWeights:
		return "correct the model's source"
	case d.Package == nil:
		return "correct the model's command; the console shows its log"
	case kind == failure.MissingProgram:
		return fmt.Sprintf(`run "launchpad engine install %s", or correct the model's binary`, engineName)
	}
	return readTheLog
}

package health

import (
	"fmt"
	"regexp"
	"strings"

	"launchpad/engine"
)

const readTheLog = "read the model's log in the console, and correct its settings"

var hiddenPath = regexp.MustCompile(`[\s"](/home|/root|/tmp)/`)

// engineFix says what to do about an engine that does not start.
func engineFix(kind, cause string) string {
	switch {
	case kind == engine.Attached:
		return "start that server, or correct the model's url and api_key"
	case hiddenPath.MatchString(cause):
		return "correct that path; under systemd, /home, /root and /tmp are hidden, so move the files or add BindReadOnlyPaths to the unit"
	case strings.Contains(cause, "missing weights"):
		return "correct the model's source"
	case kind == engine.Command:
		return "correct the model's command; the console shows its log"
	case strings.Contains(cause, "not found"), strings.HasPrefix(cause, "exec: "):
		return fmt.Sprintf(`run "launchpad engine install %s", or correct the model's binary`, kind)
	}
	return readTheLog
}

package health

import (
	"fmt"
	"os"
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
	case hiddenPath.MatchString(path) && !exists(path):
		return "correct that path; under systemd, /home, /root and /tmp are hidden, so move the files or add BindReadOnlyPaths to the unit"
	case kind == failure.MissingWeights:
		return "correct the model's source"
	case fixesByKind[kind] != "":
		return fixesByKind[kind]
	case d.Package == nil:
		return "correct the model's command; the console shows its log"
	case kind == failure.MissingProgram:
		return fmt.Sprintf(`run "launchpad engine install %s", or correct the model's binary`, engineName)
	case kind == failure.BrokenInstall:
		return fmt.Sprintf(`install what that names, or run "launchpad engine install %s" again`, engineName)
	}
	return readTheLog
}

// fixesByKind holds the advice that suits any engine.
var fixesByKind = map[failure.Kind]string{
	failure.DamagedWeights:   "the engine is sound: delete the weights and download or copy them again, or correct the model's source",
	failure.BadFlag:          "correct that flag in the model's args",
	failure.OutOfMemory:      "lower the model's context_tokens or max_concurrency, give it more GPUs, or use a smaller model",
	failure.GatedModel:       "accept the model's licence on the hub, and set HF_TOKEN",
	failure.NoGPU:            "install or upgrade the NVIDIA driver",
	failure.UnsupportedModel: "use another model, or a newer version of the engine",
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

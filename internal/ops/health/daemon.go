package health

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"launchpad/internal/app/config"
)

// checkConfig reads the file again, since it may have changed after the daemon read it.
func checkConfig(_ context.Context, box Box) []result {
	path := box.Config.Path
	if path == "" {
		return passed("The config", "has no file, so the defaults and LAUNCHPAD_* apply")
	}
	current, err := config.Load(path)
	if err != nil {
		return unusableConfig(err)
	}
	if keys := box.Config.NeedsRestart(current); len(keys) > 0 {
		return []result{{
			grade: Warn, severity: Warning,
			subject: path, text: fmt.Sprintf("has changed %s since the daemon started", strings.Join(keys, ", ")),
			fix: `"launchpad upgrade" applies that with no interruption; only state_dir needs a restart`,
		}}
	}
	return passed(path, "is valid")
}

// unusableConfig is not critical, because a running daemon keeps its old settings.
func unusableConfig(err error) []result {
	fix := `correct it until "launchpad config check FILE" passes; the daemon cannot start or reload before that`
	switch {
	case errors.Is(err, fs.ErrPermission):
		fix = "run this with sudo; the service's user must be able to read the file too (chgrp launchpad, chmod 640)"
	case errors.Is(err, fs.ErrNotExist):
		fix = `name the right file with --config, or write one with "launchpad config init FILE"`
	}
	return []result{{grade: Fail, severity: Warning, subject: "The config", text: "cannot be used: " + err.Error(), fix: fix}}
}

func checkDaemon(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return []result{{
			grade:   Warn,
			subject: "The daemon", text: "is not running on " + box.Config.StateDir,
			fix: `start it with "systemctl start launchpad" or "launchpad serve"; "journalctl -u launchpad" says why it stopped`,
		}}
	}
	if programWasReplaced() {
		return []result{{
			grade: Warn, severity: Warning,
			subject: "The daemon's program", text: "was replaced after it started",
			fix: `"launchpad upgrade" hands over to the new one, with no interruption`,
		}}
	}
	return passed("The daemon", "is running on "+box.Config.StateDir)
}

// programWasReplaced relies on the mark that Linux adds to the link of a program whose file is gone.
func programWasReplaced() bool {
	program, err := os.Readlink("/proc/self/exe")
	return err == nil && strings.HasSuffix(program, " (deleted)")
}

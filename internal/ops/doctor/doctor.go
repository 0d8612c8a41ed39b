// Package doctor checks a box for what keeps Launchpad from serving, and says
// how to fix each fault. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/app/config"
	"launchpad/internal/store/backup"
	"launchpad/meter"
)

// Grade is the result of one check.
type Grade string

// The grades. Only Fail makes a report unhealthy.
const (
	OK   Grade = "ok"
	Skip Grade = "skip"
	Warn Grade = "warn"
	Fail Grade = "fail"
)

// Finding is one line of a report.
type Finding struct {
	Check  string `json:"check" enum:"config,daemon,port,tls,driver,engine,cache,disk,store,backups,clock"`
	Grade  Grade  `json:"grade" enum:"ok,skip,warn,fail"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty" doc:"Every warning and failure has one."`
}

// Report is all the findings.
type Report struct {
	Healthy  bool      `json:"healthy" doc:"No check failed."`
	Findings []Finding `json:"findings"`
}

// Box is what is examined.
type Box struct {
	Config *config.Config
	GPUs   gpu.Snapshot
	Now    time.Time
	Daemon *Daemon // nil while it is stopped
}

// Daemon is what only the running daemon knows. It examines the box itself, from inside its sandbox.
type Daemon struct {
	Address string
	Models  []engine.Status
	Faults  []energy.XidTally
	Ledger  *meter.Ledger
	Backups *backup.Manager
}

// Examine runs every check.
func Examine(ctx context.Context, box Box) Report {
	e := &exam{Box: box}
	e.config()
	e.daemon()
	e.port()
	e.certificate()
	e.driver()
	e.engines(ctx)
	e.cacheReporting()
	e.disk()
	e.store()
	e.backups()
	e.clock()
	return e.report()
}

// BadConfig is the report when the config cannot be read, which every other check needs.
func BadConfig(err error) Report {
	e := &exam{}
	e.badConfig(err)
	return e.report()
}

type exam struct {
	Box
	findings []Finding
}

func (e *exam) report() Report {
	return Report{!slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Grade == Fail }), e.findings}
}

func (e *exam) ok(check, format string, args ...any) { e.note(check, OK, "", format, args...) }

func (e *exam) note(check string, grade Grade, fix, format string, args ...any) {
	e.findings = append(e.findings, Finding{check, grade, fmt.Sprintf(format, args...), fix})
}

func (e *exam) config() {
	if e.Config.Path == "" {
		e.ok("config", "there is no file, so the defaults and LAUNCHPAD_* apply")
	} else if now, err := config.Load(e.Config.Path); err != nil { // it may have changed since the daemon read it
		e.badConfig(err)
	} else if keys := e.Config.NeedsRestart(now); len(keys) > 0 {
		e.note("config", Warn, `"systemctl restart launchpad" applies that, and loads every model again`, "%s has changed %s since the daemon started", e.Config.Path, strings.Join(keys, ", "))
	} else {
		e.ok("config", "%s is valid", e.Config.Path)
	}
}

func (e *exam) badConfig(err error) {
	fix := `correct it until "launchpad config check FILE" passes; the daemon cannot start or reload before that`
	if errors.Is(err, fs.ErrPermission) {
		fix = "run this with sudo; the service's user must be able to read the file too (chgrp launchpad, chmod 640)"
	} else if errors.Is(err, fs.ErrNotExist) {
		fix = `name the right file with --config, or write one with "launchpad config init FILE"`
	}
	e.note("config", Fail, fix, "%v", err)
}

func (e *exam) daemon() {
	program, _ := os.Readlink("/proc/self/exe")
	switch {
	case e.Daemon == nil:
		e.note("daemon", Warn, `start it with "systemctl start launchpad" or "launchpad serve"; "journalctl -u launchpad" says why it stopped`, "it is not running on %s", e.Config.StateDir)
	case strings.HasSuffix(program, " (deleted)"):
		e.note("daemon", Warn, `"systemctl restart launchpad" runs the new one, and loads every model again`, "its program was replaced after it started")
	default:
		e.ok("daemon", "it is running on %s", e.Config.StateDir)
	}
}

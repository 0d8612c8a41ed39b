package harness

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Install puts a program at the daemon's path, as a package would. With "" it puts launchpad there. The first call comes before Launch.
func (d *Daemon) Install(program string) {
	d.t.Helper()
	if program == "" {
		program = binary(d.t, raceEnabled && !d.NoRaceDetector)
	}
	d.installed = filepath.Join(filepath.Dir(d.ConfigFile), "launchpad")
	_ = os.Remove(d.installed)
	if err := os.Symlink(program, d.installed); err != nil {
		d.t.Fatal(err)
	}
}

// Upgrade asks for a handover, which must succeed. PID and Signal then mean the new process.
func (d *Daemon) Upgrade() {
	d.t.Helper()
	d.Follow(int(d.Admin(http.MethodPost, "/upgrade", nil).Get("pid").Int()))
}

// Follow has PID and Signal mean the process that the daemon has handed over to.
func (d *Daemon) Follow(pid int) {
	d.serving, _ = os.FindProcess(pid) // On Unix it always succeeds.
}

// Kill ends the process that serves as a crash would, and waits until it has gone.
func (d *Daemon) Kill() {
	d.t.Helper()
	d.Signal(syscall.SIGKILL)
	Eventually(d.t, "the daemon has gone", func() bool { return !Runs(d.PID()) })
}

// Runs reports whether a process has yet to end.
func Runs(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	isZombie := strings.Contains(string(status), "State:\tZ") && strings.Contains(string(status), "Threads:\t1\n")
	return err == nil && !isZombie
}

package harness

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// PeakMiB is the most memory that the daemon has had resident. It fails the test
// if the daemon has the race detector, which multiplies that figure.
func (d *Daemon) PeakMiB() int {
	d.t.Helper()
	if raceEnabled && !d.NoRaceDetector {
		d.t.Fatal("a test of memory needs a daemon with NoRaceDetector")
	}
	return PeakMiB(d.t, d.PID())
}

// PeakMiB is the most memory that a running process has had resident.
func PeakMiB(t testing.TB, pid int) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Fatalf("the process is gone: %v", err)
	}
	_, value, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(value, &kib); err != nil {
		t.Fatalf("read the process's peak memory: %v", err)
	}
	return kib >> 10
}

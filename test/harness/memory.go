package harness

import (
	"fmt"
	"os"
	"strings"
)

// PeakMiB is the most memory that the daemon has had resident. It fails the test
// if the daemon has the race detector, which multiplies that figure.
func (d *Daemon) PeakMiB() int {
	d.t.Helper()
	if raceEnabled && !d.NoRaceDetector {
		d.t.Fatal("a test of memory needs a daemon with NoRaceDetector")
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.PID()))
	if err != nil {
		d.t.Fatalf("the daemon is gone: %v", err)
	}
	_, value, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(value, &kib); err != nil {
		d.t.Fatalf("read the daemon's peak memory: %v", err)
	}
	return kib >> 10
}

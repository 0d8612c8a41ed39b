// Package harness runs the real launchpad binary for tests, and calls it as its users do.
package harness

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// AdminToken is every test daemon's LAUNCHPAD_ADMIN_TOKEN.
const AdminToken = "admin-token-for-tests"

// Root is the repository's top directory.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	tick := time.Tick(5 * time.Millisecond)
	deadline := time.After(90 * time.Second)
	for !holds() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Daemon is one launchpad serve, with a state directory and a port of its own.
type Daemon struct {
	URL        string
	StateDir   string
	ConfigFile string
	// Env is the daemon's environment. A test may add to it before Launch.
	Env  []string
	HTTP *http.Client
	// NoRaceDetector, if set before Launch, runs the binary as it ships even when the test has the race detector.
	NoRaceDetector bool

	t testing.TB
	// installed is the path that the daemon is started by, after Install.
	installed string
	cmd       *exec.Cmd
	// serving is cmd's process, or the one that it has handed over to.
	serving *os.Process
	exited  chan struct{}
	mu      sync.Mutex
	output  bytes.Buffer
}

// Attached is a config with one model, "coder", served by the engine at url.
func Attached(url string) string {
	return fmt.Sprintf("models:\n  - name: coder\n    engine: attached\n    url: %s\n", url)
}

// Start launches a daemon and waits until its default model serves.
func Start(t testing.TB, config string) *Daemon {
	t.Helper()
	d := New(t, config)
	d.Launch()
	d.AwaitReady()
	return d
}

// StartWithoutRaceDetector is Start for a test that measures or caps the daemon's memory.
func StartWithoutRaceDetector(t testing.TB, config string) *Daemon {
	t.Helper()
	d := New(t, config)
	d.NoRaceDetector = true
	d.Launch()
	d.AwaitReady()
	return d
}

// raceReport opens each report of the race detector.
const raceReport = "WARNING: DATA RACE"

// New prepares a daemon. The config needs no listen and no state_dir.
func New(t testing.TB, config string) *Daemon {
	dir := t.TempDir()
	d := &Daemon{t: t, StateDir: filepath.Join(dir, "state"), ConfigFile: filepath.Join(dir, "launchpad.yaml"), HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}}
	d.Env = append(os.Environ(), "LAUNCHPAD_ADMIN_TOKEN="+AdminToken, "LAUNCHPAD_LISTEN=127.0.0.1:0", "LAUNCHPAD_STATE_DIR="+d.StateDir)
	// By default, a program with the race detector sleeps for a second before it exits.
	d.Env = append(d.Env, "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	d.Configure(config)
	t.Cleanup(func() {
		if d.cmd != nil {
			d.Signal(syscall.SIGTERM)
			d.stopNow()
		}
		if strings.Contains(d.Output(), raceReport) {
			t.Error("the daemon has a data race")
		}
		if t.Failed() {
			t.Logf("the daemon's output:\n%s", d.Output())
		}
	})
	return d
}

// stopNow repeats the signal, which cuts a drain short, until the daemon is gone.
func (d *Daemon) stopNow() {
	Eventually(d.t, "the daemon has stopped", func() bool {
		d.Signal(syscall.SIGINT)
		return d.Exited()
	})
}

// Configure rewrites the config file.
func (d *Daemon) Configure(config string) {
	if err := os.WriteFile(d.ConfigFile, []byte(config), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

// Command is the binary with this daemon's environment.
func (d *Daemon) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary(d.t, raceEnabled && !d.NoRaceDetector), args...)
	cmd.Env = d.Env
	return cmd
}

// Run runs a command, which must succeed, and returns its standard output.
func (d *Daemon) Run(args ...string) string {
	d.t.Helper()
	var stderr bytes.Buffer
	cmd := d.Command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("launchpad %q: %v: %s%s", args, err, out, &stderr)
	}
	return string(out)
}

var consoleLine = regexp.MustCompile(`Console: (\S+)\n`)

// Launch starts the process, again if it has exited, and waits until it listens.
func (d *Daemon) Launch() {
	d.t.Helper()
	earlier := len(d.Output())
	cmd := d.Command("serve", "--config", d.ConfigFile)
	if d.installed != "" {
		cmd.Path, cmd.Args[0] = d.installed, d.installed
	}
	exited := make(chan struct{})
	cmd.Stdout, cmd.Stderr = d, d
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	d.cmd = cmd
	d.serving = cmd.Process
	d.exited = exited
	go func() {
		_ = cmd.Wait() // Daemon.Wait reports the exit status.
		close(exited)
	}()
	Eventually(d.t, "the daemon listens", func() bool {
		if d.Exited() {
			d.t.Fatal("the daemon exited")
		}
		match := consoleLine.FindStringSubmatch(d.Output()[earlier:])
		if match != nil && d.URL != match[1] { // Clients may be reading an address that stays the same.
			d.URL = match[1]
		}
		return match != nil
	})
}

// AwaitReady waits until the default model serves.
func (d *Daemon) AwaitReady() {
	d.t.Helper()
	Eventually(d.t, "the daemon is ready", func() bool { return d.Do(http.MethodGet, "/readyz", "", nil).Status == http.StatusOK })
}

var setupLine = regexp.MustCompile(`works once\): (\S+)\n`)

// SetupLink is the link that sets the admin password.
func (d *Daemon) SetupLink() string {
	d.t.Helper()
	Eventually(d.t, "the password link is printed", func() bool { return setupLine.MatchString(d.Output()) })
	links := setupLine.FindAllStringSubmatch(d.Output(), -1)
	return links[len(links)-1][1]
}

// PID is the daemon's process id.
func (d *Daemon) PID() int { return d.serving.Pid }

// Signal sends the daemon a signal, if it still runs.
func (d *Daemon) Signal(s os.Signal) { _ = d.serving.Signal(s) }

// Exited reports whether the process has ended, with any that it handed over to.
func (d *Daemon) Exited() bool {
	select {
	case <-d.exited:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and returns its exit status.
func (d *Daemon) Wait() int {
	d.t.Helper()
	Eventually(d.t, "the daemon exits", d.Exited)
	return d.cmd.ProcessState.ExitCode()
}

// Write collects the daemon's output.
func (d *Daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.Write(p)
}

// Output is all that the daemon has printed and logged.
func (d *Daemon) Output() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.String()
}

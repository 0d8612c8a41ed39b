package process

import (
	"log/slog"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func openDir(t *testing.T, path string) *Dir {
	t.Helper()
	d, err := OpenDir(path, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

// leaveBehind writes a record as a daemon that is then killed would, and starts the next daemon.
func leaveBehind(t *testing.T, edit func(*record)) {
	t.Helper()
	path := t.TempDir()
	d := openDir(t, path)
	r := d.NewRun()
	edit(&r.record)
	if err := r.save(); err != nil {
		t.Fatal(err)
	}
	d.Close()
	runs, err := openDir(t, path).Leftovers()
	if err != nil || len(runs) != 1 || runs[0].Note() != nil {
		t.Fatalf("want one run that cannot be adopted, got %d: %v", len(runs), err)
	}
	runs[0].Clean()
}

func TestAStrangerWithARecordedPidIsSpared(t *testing.T) {
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stranger.Wait() })
	leaveBehind(t, func(r *record) {
		r.Leader, _ = readStat(stranger.Process.Pid)
		r.Leader.Started--
		r.Note = []byte("{}")
	})
	if p, err := readStat(stranger.Process.Pid); err != nil || p.ended {
		t.Error("it was killed")
	}
}

func TestTheStopCommandOfAKilledDaemonIsRunByTheNext(t *testing.T) {
	stops := t.TempDir() + "/stops"
	leaveBehind(t, func(r *record) { r.Stop = []string{"sh", "-c", `echo left-behind >>"$0"`, stops} })
	if text, err := os.ReadFile(stops); string(text) != "left-behind\n" {
		t.Errorf("stopped %q: %v", text, err)
	}
}

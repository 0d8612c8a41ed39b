package install

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"launchpad/internal/base/childenv"
)

// longestSilence is the time after which a tool that prints nothing is said to be at work.
const longestSilence = 15 * time.Second

// A job is one attempt to install a program into a folder.
type job struct {
	dir, program string
	// notes gets the progress.
	notes io.Writer
}

// run runs a slow tool, and shows its output as it comes.
func (j job) run(ctx context.Context, program string, args ...string) error {
	// The wheels take gigabytes while they are unpacked, and /tmp is often small.
	temp, err := os.MkdirTemp(filepath.Dir(j.dir), ".temp-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	env := []string{"TMPDIR=" + temp, "PYTHONUNBUFFERED=1", "UV_PYTHON_INSTALL_DIR=" + filepath.Join(filepath.Dir(j.dir), "python")}
	shown := newProgress(j.notes)
	defer shown.stop()
	_, err = runWith(ctx, shown, env, program, args...)
	return err
}

// run runs a tool without showing its output.
func run(ctx context.Context, program string, args ...string) error {
	_, err := runWith(ctx, io.Discard, nil, program, args...)
	return err
}

// runWith runs a tool that dies with ctx and with us, so that it never writes into a folder
// that the next attempt owns. It returns the tool's output, whose end its error quotes.
func runWith(ctx context.Context, shown io.Writer, env []string, program string, args ...string) (string, error) {
	runtime.LockOSThread() // Pdeathsig fires when the thread that forked ends.
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(childenv.Inherited(), env...)
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var kept bytes.Buffer
	cmd.Stdout = io.MultiWriter(&kept, shown)
	cmd.Stderr = cmd.Stdout
	err := cmd.Run()
	output := strings.TrimSpace(kept.String())
	if err == nil {
		return output, nil
	}
	lines := strings.Split(output, "\n")
	return output, fmt.Errorf("%s: %w\n%.600s", filepath.Base(program), err, strings.Join(lines[max(0, len(lines)-3):], "\n"))
}

// progress passes a tool's output on, and breaks a long silence with a line of its own.
type progress struct {
	mu      sync.Mutex
	notes   io.Writer
	silence *time.Timer
}

func newProgress(notes io.Writer) *progress {
	began := time.Now()
	p := &progress{notes: notes}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silence = time.AfterFunc(longestSilence, func() {
		fmt.Fprintf(p, "Still working, after %s\n", time.Since(began).Round(time.Second))
	})
	return p
}

// Write never fails, since an installation should not end for want of someone to tell.
func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.notes != nil {
		_, _ = p.notes.Write(text)
		p.silence.Reset(longestSilence)
	}
	return len(text), nil
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notes = nil
	p.silence.Stop()
}

//go:build agents

package services

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"launchpad/test/harness"
)

// laptop is a developer's machine, with an empty home and the managed settings that the daemon hands out.
type laptop struct {
	t *testing.T
	// etc is laid over /etc, for Claude Code alone.
	home, project, etc string
	env                []string
}

func newLaptop(t *testing.T, c *company) *laptop {
	// Whatever a program sends to anywhere but loopback ends here.
	outside := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(outside.Close)
	l := &laptop{t: t, home: t.TempDir(), project: t.TempDir(), etc: t.TempDir()}
	l.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + l.home, "TERM=xterm-256color", "BROWSER=true",
		"HTTPS_PROXY=" + outside.URL, "HTTP_PROXY=" + outside.URL, "NO_PROXY=127.0.0.1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
	policy := c.Admin(http.MethodGet, "/sso/managed-settings", nil).Get(`files.#(system=="Linux")`)
	underEtc := func(field string) string {
		return filepath.Join(l.etc, strings.TrimPrefix(policy.Get(field).String(), "/etc"))
	}
	err := errors.Join(
		os.MkdirAll(filepath.Dir(underEtc("path")), 0o755),
		os.WriteFile(underEtc("path"), []byte(policy.Get("content").String()), 0o644),
		os.WriteFile(underEtc("ca_path"), readFile(t, c.caFile()), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *laptop) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(l.t.Context(), 3*time.Minute)
	l.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = l.project
	cmd.Env = l.env
	cmd.WaitDelay = time.Second
	return cmd
}

// claude runs the real Claude Code in a mount namespace of its own, since it reads managed settings only from /etc.
func (l *laptop) claude(args ...string) *exec.Cmd {
	programs, _ := filepath.Glob(filepath.Join(harness.Root(), "test", "agents", "node_modules", "@anthropic-ai/claude-code-*/claude"))
	if len(programs) == 0 {
		l.t.Fatal("Claude Code is not installed; run make e2e")
	}
	const script = `mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"`
	return l.command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script, l.etc, programs[0]}, args...)...)
}

func (l *laptop) startClaude() *program {
	return startProgram(l.t, l.claude(), &pty.Winsize{Rows: 50, Cols: 160})
}

func (l *laptop) ask() (string, error) {
	out, err := l.claude("-p", "Say hello").CombinedOutput()
	return string(out), err
}

func (l *laptop) wantAnswer(answer string) {
	l.t.Helper()
	if out, err := l.ask(); err != nil || !strings.Contains(out, answer) {
		l.t.Fatalf("Claude Code got %v: %s", err, out)
	}
}

func (l *laptop) wantOutput(text, name string, args ...string) {
	l.t.Helper()
	if out, err := l.command(name, args...).CombinedOutput(); !strings.Contains(string(out), text) {
		l.t.Errorf("%q got %v: %s", args, err, out)
	}
}

// program is one that runs beside the test.
type program struct {
	t    *testing.T
	stop func()
	// terminal is nil unless the program was given one.
	terminal *os.File

	mu     sync.Mutex
	output bytes.Buffer
}

// startProgram runs a command, in a terminal of the given size unless that is nil.
func startProgram(t *testing.T, cmd *exec.Cmd, size *pty.Winsize) *program {
	p := &program{t: t}
	var err error
	if size == nil {
		cmd.Stdout = p
		cmd.Stderr = p
		err = cmd.Start()
	} else {
		p.terminal, err = pty.StartWithSize(cmd, size)
		go func() { _, _ = io.Copy(p, p.terminal) }() // It ends with an error when the program does.
	}
	if err != nil {
		t.Fatal(err)
	}
	// Stopping fails only for a program that has ended by itself.
	p.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = p.terminal.Close()
		killing := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		killing.Stop()
	})
	t.Cleanup(func() {
		p.stop()
		if t.Failed() {
			t.Logf("%s printed:\n%s", cmd.Path, p.text())
		}
	})
	return p
}

func (p *program) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-9;?<>=]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))`)

func (p *program) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return escapeSequence.ReplaceAllString(p.output.String(), "")
}

// shows ignores spaces, which a terminal program may draw by moving the cursor.
func (p *program) shows(text string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return strings.Contains(squeeze(p.text()), squeeze(text))
}

func (p *program) awaits(text string) {
	p.t.Helper()
	harness.Eventually(p.t, "the program shows "+text, func() bool { return p.shows(text) })
}

// These are keys of the terminal.
const (
	enter = "\r"
	up    = "\x1b[A"
	down  = "\x1b[B"
)

// answer waits for a question, and types at a person's pace, since Claude Code ignores keys that come as soon as a question does.
func (p *program) answer(question string, keys ...string) {
	p.t.Helper()
	p.awaits(question)
	for _, key := range keys {
		time.Sleep(1500 * time.Millisecond)
		if _, err := p.terminal.WriteString(key); err != nil {
			p.t.Fatal(err)
		}
	}
}

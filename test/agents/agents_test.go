//go:build agents

// Package agents runs the real Claude Code, Codex and OpenCode against the
// real binary, with the set-up that launchpad connect writes. make e2e runs it.
package agents

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const (
	client = "dev"
	// A run that takes this long is waiting for something, and is stopped.
	longestRun = 3 * time.Minute
)

// agent is how one client is run without a terminal, and how it reports what it used.
type agent struct {
	name    string
	program string // a pattern under node_modules
	args    []string
	files   map[string]string // in the home directory, before the set-up
	shell   func(command string) enginetest.Reply
	usage   func(events []gjson.Result) harness.Usage
}

var claude = agent{
	name: "claude", program: "@anthropic-ai/claude-code-*/claude",
	args:  []string{"--output-format", "stream-json", "--verbose", "-p"},
	shell: func(command string) enginetest.Reply { return call("Bash", object{"command": command}) },
	usage: func(events []gjson.Result) harness.Usage {
		u := events[len(events)-1].Get("usage")
		return harness.Usage{Fresh: u.Get("input_tokens").Int(), CacheRead: u.Get("cache_read_input_tokens").Int(), Output: u.Get("output_tokens").Int()}
	},
}

var codex = agent{
	name: "codex", program: "@openai/codex-*/vendor/*/bin/codex",
	// Its sandbox does not start in a container, and the commands are the test's own.
	args:  []string{"exec", "--skip-git-repo-check", "--json", "--sandbox", "danger-full-access"},
	files: map[string]string{".codex/config.toml": "check_for_update_on_startup = false\n\n[analytics]\nenabled = false\n\n[features]\nplugins = false\n"},
	shell: func(command string) enginetest.Reply { return call("exec_command", object{"cmd": command}) },
	usage: func(events []gjson.Result) harness.Usage {
		u := events[len(events)-1].Get("usage")
		cached := u.Get("cached_input_tokens").Int()
		return harness.Usage{Fresh: u.Get("input_tokens").Int() - cached, CacheRead: cached, Output: u.Get("output_tokens").Int()}
	},
}

var opencode = agent{
	name: "opencode", program: "opencode-*-*/bin/opencode",
	// It would ask the model for a title, and leave that request out of its report.
	args:  []string{"run", "--format", "json", "--title", "test"},
	files: map[string]string{".config/opencode/opencode.jsonc": "{\n  // stay on this machine\n  \"autoupdate\": false,\n  \"share\": \"disabled\",\n}\n"},
	shell: func(command string) enginetest.Reply {
		return call("bash", object{"command": command, "description": "Run it"})
	},
	usage: func(events []gjson.Result) (sum harness.Usage) {
		for _, event := range events {
			u := event.Get("part.tokens")
			sum.Fresh += u.Get("input").Int()
			sum.CacheRead += u.Get("cache.read").Int()
			sum.Output += u.Get("output").Int() + u.Get("reasoning").Int()
		}
		return sum
	},
}

// desk is a developer's machine: an empty home directory, a project and one agent.
type desk struct {
	agent
	t       *testing.T
	project string
	env     []string
}

func newDesk(t *testing.T, a agent) *desk {
	// Whatever an agent sends to anywhere but loopback ends here.
	outside := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(outside.Close)
	home := t.TempDir()
	d := &desk{agent: a, t: t, project: filepath.Join(home, "project"), env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home,
		"HTTPS_PROXY=" + outside.URL, "HTTP_PROXY=" + outside.URL, "NO_PROXY=127.0.0.1", "npm_config_offline=true",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
	}}
	write(t, d.notes(), "the colour is red\n")
	for name, content := range a.files {
		write(t, filepath.Join(home, name), content)
	}
	return d
}

func (d *desk) notes() string { return filepath.Join(d.project, "notes.txt") }

// connect runs launchpad connect, and takes the lines for a shell from what it prints, as a person would.
func (d *desk) connect(daemon *harness.Daemon, key string, flags ...string) {
	d.t.Helper()
	cmd := exec.Command(harness.Binary(d.t), append([]string{"connect", d.name, "--url", daemon.URL, "--key", key}, flags...)...)
	cmd.Env = d.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("connect: %v: %s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		if variable, ok := strings.CutPrefix(strings.TrimSpace(line), "export "); ok {
			d.env = append(d.env, variable)
		}
	}
}

// outcome is one run of an agent.
type outcome struct {
	err    error
	events []gjson.Result
	output string
}

func (d *desk) try(args ...string) (o outcome) {
	d.t.Helper()
	programs, _ := filepath.Glob(filepath.Join(harness.Root(), "test", "agents", "node_modules", d.program))
	if len(programs) == 0 {
		d.t.Fatalf("%s is not installed; run make e2e", d.name)
	}
	ctx, cancel := context.WithTimeout(d.t.Context(), longestRun)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, programs[0], slices.Concat(d.args, args)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = d.project, d.env, &stdout, &stderr, time.Second
	o.err, o.output = cmd.Run(), stdout.String()+stderr.String()
	if ctx.Err() != nil {
		d.t.Fatalf("%s did not stop:\n%s", d.name, o.output)
	}
	for line := range strings.Lines(stdout.String()) {
		o.events = append(o.events, gjson.Parse(line))
	}
	return o
}

// run is try, and must succeed.
func (d *desk) run(args ...string) outcome {
	d.t.Helper()
	o := d.try(args...)
	if o.err != nil || len(o.events) == 0 {
		d.t.Fatalf("%s: %v\n%s", d.name, o.err, o.output)
	}
	return o
}

// serve starts a daemon whose model, coder, is a scripted engine.
func serve(t *testing.T, window int64) (*harness.Daemon, *enginetest.Engine) {
	engine := enginetest.New(t, enginetest.Options{ContextTokens: window})
	return harness.Start(t, harness.Attached(engine.URL)), engine
}

// serveTLS is serve on every address, where the daemon makes its own CA. It returns the CA's file too.
func serveTLS(t *testing.T, window int64) (*harness.Daemon, *enginetest.Engine, string) {
	engine := enginetest.New(t, enginetest.Options{ContextTokens: window})
	d := harness.New(t, harness.Attached(engine.URL))
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN=:0")
	d.Launch()
	address, err := url.Parse(d.URL)
	must(t, err)
	d.URL = "https://127.0.0.1:" + address.Port()
	file, roots := filepath.Join(d.StateDir, "ca.crt"), x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(t, file)))
	d.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	d.AwaitReady()
	return d, engine, file
}

type object = map[string]any

// call is a scripted tool call. Its id is given when it is played.
func call(name string, arguments object) enginetest.Reply {
	text, _ := json.Marshal(arguments) // plain values
	return enginetest.Reply{ToolCalls: []enginetest.ToolCall{{Name: name, Arguments: string(text)}}}
}

func identified(reply enginetest.Reply, n int) enginetest.Reply {
	reply.ToolCalls = slices.Clone(reply.ToolCalls)
	for i := range reply.ToolCalls {
		reply.ToolCalls[i].ID = fmt.Sprintf("call_%d_%d", n, i)
	}
	return reply
}

func toolResults(req enginetest.Request) []gjson.Result {
	return gjson.GetBytes(req.Body, `messages.#(role=="tool")#.content`).Array()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

//go:build agents

package agents

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// service is the package, installed in a container and run by systemd.
// Its model coder is a scripted engine outside, and its model tiny is a llama-server inside the unit.
type service struct {
	*container
	// api only calls the daemon, which systemd starts.
	api   *harness.Daemon
	coder *enginetest.Engine
}

// startService installs the package that make package built, and leaves a later version of it in /root/next.deb.
func startService(t *testing.T) *service {
	packages, _ := filepath.Glob(filepath.Join(harness.Root(), "dist", "*.deb"))
	if len(packages) != 1 {
		t.Fatal("the package is not built; run make e2e")
	}
	llama := enginetest.Program(t, "llama-server")
	models := filepath.Join(harness.Root(), "testdata")
	s := &service{
		container: bootContainer(t, filepath.Dir(filepath.Dir(llama)), models),
		api:       harness.New(t, ""),
		coder:     enginetest.New(t, enginetest.Options{ContextTokens: 131072}),
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the service's journal:\n%s", s.shell("journalctl --unit launchpad --output cat"))
		}
	})
	output(t, "cp", packages[0], filepath.Join(s.root, "root", "first.deb"))
	output(t, "cp", harness.Binary(t), filepath.Join(s.root, "root", "next-binary"))
	s.shell(`cd /root
		dpkg --install first.deb
		dpkg-deb --raw-extract first.deb next
		cp next-binary next/usr/bin/launchpad
		sed -i '/^Version:/s/$/+next/' next/DEBIAN/control
		dpkg-deb -Znone --build next next.deb`)

	address := harness.FreeAddress(t)
	settings := "listen: " + address + "\nstate_dir: /var/lib/launchpad\ndefault_model: coder\n"
	tiny := fmt.Sprintf("  - {name: tiny, engine: llamacpp, source: %q, context_tokens: 4096}\n", filepath.Join(models, "tiny.gguf"))
	write(t, filepath.Join(s.root, "etc/launchpad/launchpad.yaml"), settings+harness.Attached(s.coder.URL)+tiny)
	write(t, filepath.Join(s.root, "etc/launchpad/environment"), "LAUNCHPAD_ADMIN_TOKEN="+harness.AdminToken+"\nPATH=/usr/bin:"+filepath.Dir(llama)+"\n")
	s.shell("systemctl enable --now launchpad")
	s.api.URL = "http://" + address
	s.api.AwaitReady()
	return s
}

// pid returns the id of the process that serves, as its status reports it.
func (s *service) pid() string {
	return s.api.Admin(http.MethodGet, "/status", nil).Get("pid").String()
}

// unit returns one property of the unit, as systemd has it.
func (s *service) unit(property string) string {
	return s.shell("systemctl show launchpad --value --property " + property)
}

// tinyPID waits until llama-server answers a request, and returns its process id.
func (s *service) tinyPID(key string) int64 {
	harness.Eventually(s.t, "llama-server answers", func() bool {
		ask := harness.Ask{Model: "tiny", Prompt: "Hello", MaxTokens: 4}
		return harness.Chat.Succeeded(s.api.Do(http.MethodPost, harness.Chat.Path, key, harness.Chat.Body(ask)))
	})
	return s.api.Admin(http.MethodGet, "/models/tiny", nil).Get("replicas.0.pid").Int()
}

// processes lists the ids of the processes that the service's user has.
func (s *service) processes() []string {
	return strings.Fields(s.shell("pgrep --uid launchpad || true"))
}

func TestThePackageIsUpgradedUnderSystemdWhileClaudeCodeWorks(t *testing.T) {
	s := startService(t)
	otherKey := s.api.Client("other")
	engine := s.tinyPID(otherKey)
	oldPID := s.pid()

	d := newDesk(t, claude)
	d.connect(s.api, s.api.Client(client), "--write")
	steps := claudeSteps(d.notes())
	// The second answer stands still, half sent, until the next package is installed.
	installed := make(chan struct{})
	s.coder.Script(func(req enginetest.Request) enginetest.Reply {
		n := len(toolResults(req))
		if n == len(steps) {
			return enginetest.Reply{Text: []string{"It is blue now."}}
		}
		reply := identified(steps[n].reply, n)
		reply.Text = []string{"Working."}
		if n == 1 {
			reply.Stall = installed
		}
		return reply
	})
	finished := make(chan outcome, 1)
	go func() { finished <- d.try("--permission-mode", "acceptEdits", "Make the colour blue") }()
	harness.Eventually(t, "Claude Code is in its second turn", func() bool { return len(s.coder.Requests()) == 2 })
	said := s.shell("dpkg --install /root/next.deb")
	close(installed)
	o := <-finished

	if s.pid() == oldPID || s.pid() != s.unit("MainPID") || s.unit("NRestarts") != "0" {
		t.Fatalf("process %s serves after %s, and systemd follows %s after %s restarts\n%s", s.pid(), oldPID, s.unit("MainPID"), s.unit("NRestarts"), said)
	}
	// The process that serves must run the next package's binary.
	output(t, "cmp", harness.Binary(t), filepath.Join("/proc", s.systemd, "root/proc", s.pid(), "exe"))
	if o.err != nil || read(t, d.notes()) != "the colour is \"blue\"\n" || len(s.coder.Requests()) != len(steps)+1 {
		t.Fatalf("Claude Code made %d requests for %d steps: %v\n%s", len(s.coder.Requests()), len(steps), o.err, o.output)
	}
	ledger, reported := s.api.Usage(client), d.usage(o.events)
	if ledger.Requests != int64(len(steps)+1) || ledger.Fresh != reported.Fresh || ledger.Output != reported.Output {
		t.Errorf("the ledger has %+v, and Claude Code reports %+v", ledger, reported)
	}
	harness.Eventually(t, "the old process has exited", func() bool { return !slices.Contains(s.processes(), oldPID) })
	if now := s.tinyPID(otherKey); now != engine {
		t.Errorf("the upgrade replaced engine %d with %d", engine, now)
	}

	s.shell("kill -9 " + s.unit("MainPID"))
	if now := s.tinyPID(otherKey); now != engine || s.unit("NRestarts") != "1" {
		t.Errorf("after a crash and %s restarts, engine %d is %d", s.unit("NRestarts"), engine, now)
	}

	s.shell("systemctl stop launchpad")
	if s.unit("Result") != "success" {
		t.Errorf("the stop's result is %s", s.unit("Result"))
	}
	harness.Eventually(t, "the stop has left no process", func() bool { return len(s.processes()) == 0 })
}

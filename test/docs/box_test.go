package docs

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const boxConfig = `default_model: coder
models:
  - {name: coder, engine: attached, url: "%[1]s"}
  - {name: small, engine: attached, url: "%[1]s"}
`

// A box is the daemon that one page's examples run against. It starts with the
// models coder and small, the provider anthropic, the client ci in the team
// Platform, one answered request and one backup. All its peers are fakes on loopback.
type box struct {
	daemon *harness.Daemon
	// home is the reader's home and working directory. It has key.txt and launchpad-ca.crt.
	home     string
	shellEnv []string
	// standIns replaces the manual's made-up addresses, paths and request ID with this box's.
	standIns *strings.Replacer
}

func newBox(t *testing.T) *box {
	engine := enginetest.New(t, enginetest.Options{ContextTokens: 131072, Tokenize: true})
	provider := enginetest.New(t, enginetest.Options{})
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(webhook.Close)

	d := harness.New(t, fmt.Sprintf(boxConfig, engine.URL))
	d.Env = append(d.Env, offlineEnv(t)...)
	d.Launch()
	d.AwaitReady()
	// A restart keeps the address, which the script already has.
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN="+strings.TrimPrefix(d.URL, "http://"))

	d.Admin(http.MethodPost, "/providers", map[string]string{"name": "anthropic", "base_url": provider.URL + "/v1", "key": "made-up-key"})
	d.Admin(http.MethodPost, "/teams", map[string]string{"name": "Platform"})
	key := d.Client("ci")
	d.Admin(http.MethodPatch, "/clients/ci", map[string]string{"team": "Platform"})
	answer := d.Do(http.MethodPost, harness.Chat.Path, key, harness.Chat.Body(harness.Ask{Prompt: "Say hello.", MaxTokens: 16}))
	if answer.Status != http.StatusOK {
		t.Fatalf("the first request got %d: %s", answer.Status, answer.Body)
	}
	d.Run("backup", "create")

	home := newHome(t)
	return &box{
		daemon: d,
		home:   home,
		shellEnv: slices.Concat(d.Env, []string{
			"HOME=" + home, "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "XDG_CONFIG_HOME=", "LAUNCHPAD_URL=",
			"PATH=" + filepath.Join(home, "bin") + ":" + os.Getenv("PATH"),
			"LAUNCHPAD_KEY=" + key,
		}),
		standIns: strings.NewReplacer(
			"http://127.0.0.1:8400", d.URL,
			"https://gpu-box:8400", d.URL,
			"http://gpu-2:8000", engine.URL,
			"https://llm.example.com", provider.URL,
			"https://hooks.example.com", webhook.URL,
			"/etc/launchpad/launchpad.yaml", d.ConfigFile,
			"/var/lib/launchpad", d.StateDir,
			"18f6d1bb8e2190f6d1ea1c69", answer.Header.Get("Request-Id"),
		),
	}
}

// offlineEnv sends every request that is not for loopback to a proxy that fails the test.
func offlineEnv(t *testing.T) (env []string) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("an example tried to reach %s, which has no stand-in", r.Host)
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(proxy.Close)
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, name+"="+proxy.URL)
	}
	return append(env, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
}

// newHome makes a directory with the files that the examples expect their reader to have.
func newHome(t *testing.T) string {
	home := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	must(t, os.Symlink(harness.Binary(t), filepath.Join(home, "bin", "launchpad")))
	must(t, os.WriteFile(filepath.Join(home, "key.txt"), []byte("made-up-key\n"), 0o600))

	// The box serves plain HTTP on loopback, so any certificate will do for its CA.
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(t, os.WriteFile(filepath.Join(home, "launchpad-ca.crt"), certificate, 0o600))
	return home
}

// systemctl does to the daemon what systemd would do for a verb.
func (b *box) systemctl(t *testing.T, verb string) {
	switch verb {
	case "start":
		b.daemon.Launch()
		b.daemon.AwaitReady()
	case "stop":
		b.daemon.Signal(syscall.SIGTERM)
		b.daemon.Wait()
	case "reload":
		b.daemon.Signal(syscall.SIGHUP)
	default:
		t.Fatalf("the test cannot act as systemctl %s", verb)
	}
}

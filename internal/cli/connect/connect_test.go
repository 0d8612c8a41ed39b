package connect_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"launchpad/engine/enginetest"
	"launchpad/internal/cli/connect"
	"launchpad/test/harness"
)

func twoModels(t *testing.T) string {
	return fmt.Sprintf("default_model: big\nmodels:\n  - {name: small, engine: attached, url: %q, context_tokens: 32768}\n  - {name: big, engine: attached, url: %[1]q, context_tokens: 131072}\n",
		enginetest.New(t, enginetest.Options{}).URL)
}

// run is launchpad connect, with the key on standard input.
func run(d *harness.Daemon, home, key string, args ...string) (string, error) {
	cmd := d.Command(append([]string{"connect"}, args...)...)
	cmd.Env = append(cmd.Environ(), "HOME="+home, "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "XDG_CONFIG_HOME=", "LAUNCHPAD_KEY=")
	cmd.Stdin = strings.NewReader(key)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// says checks for each text, or for its absence if it begins with !.
func says(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if bare, absent := strings.CutPrefix(text, "!"); strings.Contains(output, bare) == absent {
			t.Errorf("want %q in:\n%s", text, output)
		}
	}
}

func TestTheSetUpFollowsTheDaemon(t *testing.T) {
	d, home := harness.Start(t, twoModels(t)), t.TempDir()
	key := d.Client("dev")
	written := func(file string, args ...string) string {
		t.Helper()
		out, err := run(d, home, key, append(args, "--write", "--url", d.URL)...)
		content, unread := os.ReadFile(filepath.Join(home, file))
		if err := errors.Join(err, unread); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		says(t, out, "!"+key)
		return string(content)
	}
	const claudes = ".claude/settings.json"
	says(t, written(".codex/config.toml", "codex"), key, `model = "big"`, "model_context_window = 131072", d.URL+"/v1")
	says(t, written(".config/opencode/opencode.json", "opencode", "--model", "small"), key, `"launchpad/small"`, `"context": 32768`)
	says(t, written(claudes, "claude", "--model", "small"), `OPUS_MODEL": "small"`, `PCT_OVERRIDE": "26.8"`, "!MAX_CONTEXT", "!AUTO_MODE")
	says(t, written(claudes, "claude"), key, `MAX_CONTEXT_TOKENS": "131072"`, "!_MODEL", "!PCT_OVERRIDE", `AUTO_MODE_SERVER": "0"`)

	d.Admin(http.MethodPut, "/tier-map", `{"rules":[{"pattern":"claude-opus-*","model":"small"}]}`)
	says(t, written(claudes, "claude"), `PCT_OVERRIDE": "26.8"`, "!_MODEL", "!AUTO_MODE")

	for _, typed := range []string{d.URL + "/", " " + d.URL + "/v1/", strings.TrimPrefix(d.URL, "http://")} {
		out, _ := run(d, home, " "+key+"\r\n", "claude", "--url", typed)
		says(t, out, "ANTHROPIC_BASE_URL="+d.URL+"\n", "ANTHROPIC_AUTH_TOKEN="+key+"\n")
	}
	for _, c := range []struct{ key, flag, cause string }{
		{"", "--model=big", "give a client key"},
		{"lp_wrong", "--model=big", "401"},
		{key, "--model=nope", `choose from ["big" "small"]`},
		{key, "--url=ftp://127.0.0.1", "must look like"},
		{key, "--context-tokens=32", "in full"},
		{key, "--ca=" + d.ConfigFile, "no PEM certificate"},
	} {
		args := []string{"codex", c.flag}
		if !strings.HasPrefix(c.flag, "--url") {
			args = append(args, "--url", d.URL)
		}
		out, err := run(d, home, c.key, args...)
		says(t, out, c.cause, "!base_url")
		if err == nil {
			t.Errorf("%s was accepted", c.flag)
		}
	}
}

func TestTheCAIsFoundOnTheBoxAndNeededElsewhere(t *testing.T) {
	d := harness.New(t, twoModels(t))
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN=:0")
	d.Launch()
	address, _ := url.Parse(d.URL)
	at, ca := "--url=https://127.0.0.1:"+address.Port(), filepath.Join(d.StateDir, "ca.crt")
	out, _ := run(d, t.TempDir(), "lp_wrong", "claude", at)
	says(t, out, "401")

	d.Env = append(d.Env, "LAUNCHPAD_STATE_DIR="+t.TempDir())
	out, _ = run(d, t.TempDir(), "lp_wrong", "claude", at)
	says(t, out, "name it with --ca", "!401")
	out, _ = run(d, t.TempDir(), "lp_wrong", "claude", at, "--ca", ca)
	says(t, out, "401")
}

func TestShellLinesReplaceAnEarlierSetUp(t *testing.T) {
	small := connect.Claude(connect.Endpoint{URL: "http://box", Key: "lp_k", Model: "starter", Pinned: true, ContextTokens: 8192})
	large := connect.Claude(connect.Endpoint{URL: "http://box", Key: "lp_k", ContextTokens: 131072})
	out, _ := exec.Command("env", "-i", "sh", "-ec", small+large+"export -p").CombinedOutput()
	says(t, string(out), "131072", "!PCT_OVERRIDE", "!starter")
}

func TestSnippetsKeepOddNamesAsText(t *testing.T) {
	const odd = `it's "$(odd)" \ #1`
	snippets := connect.Snippets(connect.Endpoint{URL: "https://box", Key: "lp_k", Model: odd, Pinned: true, ContextTokens: 8192, CAFile: "/a\nb/ca.crt"})
	says(t, snippets[0].Text, "claude --bare", "NODE_EXTRA_CA_CERTS")
	if out, err := exec.Command("sh", "-ec", snippets[0].Text+`printf %s "$ANTHROPIC_DEFAULT_OPUS_MODEL"`).CombinedOutput(); string(out) != odd {
		t.Errorf("the shell read %q, %v", out, err)
	}
	var codex struct{ Model string }
	if err := toml.Unmarshal([]byte(snippets[1].Text), &codex); codex.Model != odd {
		t.Errorf("Codex would read %q, %v", codex.Model, err)
	}
	if opencode, err := hujson.Parse([]byte(snippets[2].Text)); err != nil || opencode.Find("/model").Value.(hujson.Literal).String() != "launchpad/"+odd {
		t.Errorf("OpenCode would read %s, %v", snippets[2].Text, err)
	}
}

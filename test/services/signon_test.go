//go:build agents

package services

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const ann = "ann@example.com"

// company is a daemon with its own CA, whose administrator has set single sign-on up in the console.
type company struct {
	*harness.Daemon
	t            *testing.T
	engine       *enginetest.Engine
	stopProvider func()
}

func newCompany(t *testing.T) *company {
	c := &company{t: t, engine: enginetest.New(t, enginetest.Options{ContextTokens: 131072, Default: enginetest.Reply{Text: []string{"Hello from the box"}}})}
	address := harness.FreeAddress(t)
	c.Daemon = harness.New(t, harness.Attached(c.engine.URL)+"public_url: https://"+address+"\n")
	_, port, _ := strings.Cut(address, ":")
	c.Env = append(c.Env, "LAUNCHPAD_LISTEN=:"+port)
	c.Launch()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(readFile(t, c.caFile()))
	c.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	c.AwaitReady()
	c.Admin(http.MethodPost, "/teams", `{"name":"Payments"}`)
	issuer := c.startProvider()

	admin := newBrowser(t)
	admin.visit(c.SetupLink())
	admin.fill("password", "correct horse battery", "again", "correct horse battery")
	admin.press("Set password and sign in")
	admin.awaits("Overview")
	admin.visit(c.URL + "/settings/sign-on")
	admin.press("Set up")
	admin.fill("issuer", issuer, "client_id", "launchpad", "client_secret", "client-secret")
	admin.press("Save")
	admin.awaits("Identity provider saved")
	admin.press("New rule")
	admin.fill("group", "payments", "team", "Payments")
	admin.press("Add rule")
	admin.awaits("Rule added")
	admin.press("Test sign-in")
	admin.signInAtProvider("tester")
	admin.awaits("Role: developer. Team: Payments.")
	admin.press("Turn on")
	admin.awaits("Single sign-on is on")
	admin.close()
	return c
}

func (c *company) caFile() string { return filepath.Join(c.StateDir, "ca.crt") }

func (c *company) startProvider() (issuer string) {
	address := harness.FreeAddress(c.t)
	provider := exec.Command(enginetest.Program(c.t, "node"), "openid_provider.js", address, c.URL+"/sign-in/callback")
	c.stopProvider = startProgram(c.t, provider, nil).stop
	issuer = "http://" + address
	harness.Eventually(c.t, "the provider listens", func() bool {
		resp, err := http.Get(issuer + "/jwks")
		return err == nil && harness.Read(resp).Status == http.StatusOK
	})
	return issuer
}

var userCode = regexp.MustCompile(`[B-DF-HJ-NP-TV-XZ]{4}-[B-DF-HJ-NP-TV-XZ]{4}`)

// codeOf waits until a program shows its code, and returns the page that approves it.
func (c *company) codeOf(p *program) (page string) {
	c.t.Helper()
	harness.Eventually(c.t, "a code is shown", func() bool { return userCode.MatchString(p.text()) })
	return c.URL + "/device?user_code=" + userCode.FindString(p.text())
}

func TestPeopleSignInWorkAreBilledAndAreStoppedByOffboarding(t *testing.T) {
	c := newCompany(t)
	laptop := newLaptop(t, c)
	browser := newBrowser(t)

	t.Log("Claude Code signs in by /login")
	claude := laptop.startClaude()
	claude.answer("Choose the text style", enter)
	claude.answer("enter to connect", enter)
	claude.answer("Yes, trust this gateway", up, enter)
	browser.visit(c.codeOf(claude))
	browser.signInAtProvider("ann")
	browser.press("Approve")
	browser.awaits("You are signed in")
	claude.answer("Signed in to Cloud gateway as "+ann, up, enter)
	claude.answer("Connected to Cloud gateway", enter)
	claude.answer("Security notes", enter)
	claude.answer("Yes, I trust this folder", down, enter)

	t.Log("It works, and Ann is billed")
	claude.awaits("/effort") // It has reached its prompt, so our settings needed no approval.
	claude.stop()
	laptop.wantAnswer("Hello from the box")
	billed := c.Admin(http.MethodGet, "/usage?team=Payments&user="+ann, nil).Get("totals")
	if billed.Get("requests").Int() == 0 || billed.Get("estimated_cost").Float() <= 0 || c.Usage(ann).Requests == 0 {
		t.Errorf("Ann in Payments is billed %s, and her client %s", billed.Raw, c.Totals(ann).Raw)
	}

	t.Log("launchpad login sets Codex up")
	login := startProgram(t, laptop.command(harness.Binary(t), "login", "codex", "--no-browser", "--url", c.URL, "--ca", c.caFile()), nil)
	browser.visit(c.codeOf(login))
	browser.press("Approve")
	login.awaits("now points Codex at coder")
	laptop.wantOutput("Usage of "+ann, harness.Binary(t), "usage")
	browser.visit(c.URL + "/me")
	browser.awaits("launchpad login on")

	t.Log("The provider's bad answers give no access")
	stranger := newBrowser(t)
	stranger.visit(c.URL + "/me")
	stranger.press("Sign in with your company account")
	stranger.signInAtProvider("unverified")
	stranger.awaits("has not verified the address")

	t.Log("Claude Code works on while the provider is down, and after a restart with a new window")
	c.stopProvider()
	stranger.visit(c.URL + "/sign-in/provider")
	stranger.awaits("identity provider is not answering")
	c.engine = enginetest.New(t, enginetest.Options{ContextTokens: 40_000, Default: enginetest.Reply{Text: []string{"Hello from the new model"}}})
	c.Configure(harness.Attached(c.engine.URL) + "public_url: " + c.URL + "\n")
	c.Signal(syscall.SIGTERM)
	c.Wait()
	c.Launch()
	c.AwaitReady()
	laptop.wantAnswer("Hello from the new model")
	// The first run may start from the settings that it had saved.
	laptop.wantAnswer("Hello from the new model")
	requests := c.engine.Requests()
	if asked := gjson.GetBytes(requests[len(requests)-1].Body, "max_tokens").Int(); asked != 10_000 {
		t.Errorf("Claude Code asked for %d tokens, and not for a quarter of the new window", asked)
	}

	t.Log("Offboarding stops both")
	c.Run("person", "offboard", ann)
	before := c.Usage(ann).Requests
	if out, err := laptop.ask(); err == nil || !strings.Contains(out, "/login") {
		t.Errorf("after the offboarding, Claude Code got %v: %s", err, out)
	}
	laptop.wantOutput("sign-in has ended", harness.Binary(t), "usage")
	browser.visit(c.URL + "/me")
	browser.awaits("Sign in with your company account")
	if after := c.Usage(ann).Requests; after != before {
		t.Errorf("%d requests were answered after the offboarding", after-before)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

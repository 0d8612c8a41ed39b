package browser_test

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// A certificate is one that vouches for itself, as localhost and 127.0.0.1.
type certificate struct{ certFile, keyFile string }

func newCertificate(t *testing.T) certificate {
	dir := t.TempDir()
	c := certificate{filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")}
	must(exec.Command(enginetest.Program(t, "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "90",
		"-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1", "-keyout", c.keyFile, "-out", c.certFile).Output())
	return c
}

// trustedBy makes a daemon's test client trust the certificate, and returns the option with which a browser does.
func (c certificate) trustedBy(d *harness.Daemon) chromedp.ExecAllocatorOption {
	data := must(os.ReadFile(c.certFile))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(data)
	d.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	block, _ := pem.Decode(data)
	sum := sha256.Sum256(must(x509.ParseCertificate(block.Bytes)).RawSubjectPublicKeyInfo)
	return chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(sum[:]))
}

func TestCookiesAndLinksWorkOverTLS(t *testing.T) {
	d, cert := newDaemon(t), newCertificate(t)
	d.Env = append(d.Env, "LAUNCHPAD_TLS_CERT_FILE="+cert.certFile, "LAUNCHPAD_TLS_KEY_FILE="+cert.keyFile)
	trust := cert.trustedBy(d)
	d.Launch()
	d.AwaitReady()
	followEveryLink(openTab(t, d, trust))
}

func TestCookiesAndLinksWorkBehindTheManualsNginx(t *testing.T) {
	d, cert := newDaemon(t), newCertificate(t)
	port := freePort()
	public := "https://localhost:" + port
	d.Env = append(d.Env, "LAUNCHPAD_TLS_BEHIND_PROXY=true", "LAUNCHPAD_PUBLIC_URL="+public)
	private := "127.0.0.1:" + freePort()
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN="+private)
	trust := cert.trustedBy(d)
	startNginx(t, strings.NewReplacer(
		"listen 443", "listen 127.0.0.1:"+port, "127.0.0.1:8400", private,
		"/etc/ssl/gpu-box.crt", cert.certFile, "/etc/ssl/gpu-box.key", cert.keyFile,
	))
	d.Launch()
	if d.URL != public {
		t.Fatalf("the daemon says that it is at %s", d.URL)
	}
	d.AwaitReady()
	b := openTab(t, d, trust)
	key := followEveryLink(b)

	// An agent's turn is larger than nginx takes by default.
	turn := harness.Chat.Body(harness.Ask{Prompt: "Hi", MaxTokens: 16, Stream: true})
	padded := strings.Replace(turn, "{", "{"+strings.Repeat(" ", 2<<20), 1)
	if got := b.Do(http.MethodPost, harness.Chat.Path, key, padded); got.Status != http.StatusOK || !strings.Contains(got.Body, "[DONE]") {
		t.Errorf("a large turn got %d %s", got.Status, got.Body)
	}
}

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

const nginxFrame = `daemon off; master_process off; pid %[1]s/pid; events {}
http {
  access_log off; client_body_temp_path %[1]s/b; proxy_temp_path %[1]s/p; fastcgi_temp_path %[1]s/f; uwsgi_temp_path %[1]s/u; scgi_temp_path %[1]s/s;
  %[2]s
}`

// startNginx runs the server block that the manual gives, with this test's addresses and files.
func startNginx(t *testing.T, standIns *strings.Replacer) {
	manual := must(os.ReadFile(filepath.Join(harness.Root(), "docs", "reference", "security.md")))
	server := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(manual)[1]
	dir := t.TempDir()
	config := filepath.Join(dir, "nginx.conf")
	must(0, os.WriteFile(config, fmt.Appendf(nil, nginxFrame, dir, standIns.Replace(string(server))), 0o600))
	nginx := exec.Command(enginetest.Program(t, "nginx"), "-e", "stderr", "-c", config)
	nginx.Stderr = t.Output()
	must(0, nginx.Start())
	t.Cleanup(func() {
		_ = nginx.Process.Signal(syscall.SIGTERM)
		_ = nginx.Wait()
	})
}

// followEveryLink signs in, hands a key over by its link, and signs out. It returns the key.
func followEveryLink(b *tab) string {
	b.t.Helper()
	ours := func(link string) string {
		b.t.Helper()
		if !strings.HasPrefix(b.URL, "https://") || !strings.HasPrefix(link, b.URL+"/") {
			b.t.Fatalf("the link %s is not under %s", link, b.URL)
		}
		return strings.TrimPrefix(link, b.URL)
	}
	b.setPassword(ours(b.SetupLink()))
	b.sees("Overview")
	ours(strings.TrimSpace(b.Run("admin", "reset-password")))
	ours(b.Admin(http.MethodPost, "/administrators/admin/password-link", nil).Get("url").Str)
	b.visit("/settings/administrators")
	b.open("Reset password")
	b.press("Make a link")
	ours(b.secret())

	b.Client("ci")
	b.visit("/clients/ci")
	b.open("New key")
	run(b, "choose", choice("Hand the key over", "link"))
	b.press("Create key")
	b.visit(ours(b.secret()))
	b.press("Show my key")
	key := b.secret()
	b.sees("ANTHROPIC_BASE_URL=" + b.URL)
	b.ask(key, http.StatusOK)
	b.visit("/me")
	b.sees("Forget my key")
	b.hasCookies("__Host-launchpad", "__Host-launchpad-key")

	b.press("Forget my key")
	b.visit("/")
	b.press("Sign out")
	b.hasCookies()
	b.visit("/clients")
	b.fill("Name", "admin", "Password", password)
	b.press("Sign in")
	if at := eval[string](b, "location.href"); at != b.URL+"/clients" {
		b.t.Errorf("signing in led to %s", at)
	}
	return key
}

// hasCookies wants the browser to hold exactly the named cookies, and none that a script or plain HTTP could get.
func (b *tab) hasCookies(want ...string) {
	b.t.Helper()
	var names []string
	run(b, "read the cookies", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		jar, err := chromedp.Call(ctx, network.GetCookies, network.GetCookiesParams{})
		for _, cookie := range jar.Cookies {
			names = append(names, cookie.Name)
			if !cookie.Secure || !cookie.HTTPOnly {
				b.t.Errorf("the cookie %s is not both Secure and HttpOnly", cookie.Name)
			}
		}
		return err
	}))
	slices.Sort(names)
	if !slices.Equal(names, want) {
		b.t.Errorf("the cookies are %q, want %q", names, want)
	}
}

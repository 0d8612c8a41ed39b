package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"html"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/app/certs"
	"launchpad/test/harness"
)

func TestTheFirstConfigTakesRatesFromTheEnvironment(t *testing.T) {
	t.Parallel()
	d, file := harness.New(t, ""), filepath.Join(t.TempDir(), "launchpad.yaml")
	plain := d.Env
	d.Env = append(d.Env, "LAUNCHPAD_PRICING_HOSTED_DEFAULTS_OUTPUT_PER_MILLION=cheap")
	fails(t, d, []string{"config", "init", file}, "OUTPUT_PER_MILLION")
	d.Env = append(d.Env, "LAUNCHPAD_PRICING_HOSTED_DEFAULTS_OUTPUT_PER_MILLION=6", "LAUNCHPAD_PRICING_HOSTED_DEFAULTS_CACHE_READ_PER_MILLION=0.15")
	d.Run("config", "init", file)
	fails(t, d, []string{"config", "init", file}, "exists")

	text, err := os.ReadFile(file)
	must(t, err)
	d.Env = plain
	d.Configure(string(text) + harness.Attached(enginetest.New(t, richReply).URL))
	d.Launch()
	want(t, d.Do(http.MethodPost, messagesPath, d.Client("ci"), turn("hi", 100, true)), http.StatusOK)
	equal(t, "cost", d.Usage("ci").Cost, "0.00186")
}

func trusting(ca []byte) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestADeveloperGetsTheCAWithTheSetUpAndFailedHandshakesTakeOneLine(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.Attached(enginetest.New(t, enginetest.Options{}).URL))
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN=:0")
	d.Launch()
	address := "127.0.0.1" + d.URL[strings.LastIndex(d.URL, ":"):]
	for range 20 {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		must(t, conn.Close())
	}
	ca, err := os.ReadFile(filepath.Join(d.StateDir, certs.CertFile))
	must(t, err)
	d.URL, d.HTTP = "https://"+address, trusting(ca)
	page := d.Do(http.MethodGet, "/me", "", nil, "Cookie", "__Host-launchpad-key="+d.Client("ci"))
	want(t, page, http.StatusOK, "Download the CA", "NODE_EXTRA_CA_CERTS=~/launchpad-ca.crt")
	link := regexp.MustCompile(`base64,([^"]+)`).FindStringSubmatch(page.Body)
	equal(t, "the download", html.UnescapeString(link[1]), base64.StdEncoding.EncodeToString(ca))
	want(t, harness.Response{Body: d.Run("status")}, 0, certs.Fingerprint(ca))
	harness.Eventually(t, "a failure is logged", func() bool { return strings.Contains(d.Output(), "handshake") })
	equal(t, "lines about handshakes", strings.Count(d.Output(), "handshake"), 1)
}

func TestTheOperatorsCertificateIsRenewedWithNoRestart(t *testing.T) {
	t.Parallel()
	dir, openssl := t.TempDir(), enginetest.Program(t, "openssl")
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	issue := func() *http.Client {
		must(t, exec.Command(openssl, "req", "-x509", "-newkey", "ed25519", "-nodes", "-days", "3", "-subj", "/CN=box",
			"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert).Run())
		pem, err := os.ReadFile(cert)
		must(t, err)
		return trusting(pem)
	}
	d := harness.New(t, "tls: {cert_file: "+cert+", key_file: "+key+"}")
	d.HTTP = issue()
	d.Launch()
	want(t, d.Do(http.MethodGet, "/healthz", "", nil), http.StatusOK)
	d.HTTP = issue()
	want(t, d.Do(http.MethodGet, "/healthz", "", nil), http.StatusOK)
	want(t, harness.Response{Body: d.Run("doctor")}, 0, "cert.pem expires on")
}

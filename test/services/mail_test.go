//go:build agents

package services

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// mailpit is a real mail server, which wants TLS and a password.
type mailpit struct {
	smtpAddress, apiURL, certFile string
}

func startMailpit(t *testing.T, tlsFlag string) mailpit {
	tlsServer := httptest.NewTLSServer(nil) // Its certificate is good for 127.0.0.1.
	tlsServer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(tlsServer.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	apiAddress := harness.FreeAddress(t)
	m := mailpit{smtpAddress: harness.FreeAddress(t), apiURL: "http://" + apiAddress + "/api/v1"}
	m.certFile = write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw}))
	cmd := exec.CommandContext(t.Context(), enginetest.Program(t, "mailpit"), tlsFlag,
		"--listen", apiAddress, "--smtp", m.smtpAddress, "--database", write(nil), "--disable-version-check", "--smtp-disable-rdns",
		"--smtp-tls-cert", m.certFile, "--smtp-tls-key", write(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"--smtp-auth-file", write([]byte("box:right-password\n")))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	harness.Eventually(t, "the mail server is up", func() bool { return m.get("/messages").Exists() })
	return m
}

func (m mailpit) get(path string) gjson.Result {
	resp, err := http.Get(m.apiURL + path)
	if err != nil {
		return gjson.Result{}
	}
	return gjson.Parse(harness.Read(resp).Body)
}

// textsTo returns the texts of the messages that were sent to an address.
func (m mailpit) textsTo(address string) (texts []string) {
	for _, id := range m.get("/search?query=to:" + address).Get("messages.#.ID").Array() {
		texts = append(texts, m.get("/message/"+id.Str).Get("Text").Str)
	}
	return texts
}

func TestADeveloperAndTheirTeamHearOfABudgetByMail(t *testing.T) {
	for encryption, flag := range map[string]string{"starttls": "--smtp-require-starttls", "tls": "--smtp-require-tls"} {
		t.Run(encryption, func(t *testing.T) {
			server := startMailpit(t, flag)
			d := harness.New(t, harness.Attached(enginetest.New(t, enginetest.Options{}).URL))
			d.Env = append(d.Env, "SSL_CERT_FILE="+server.certFile)
			d.Launch()
			d.AwaitReady()
			setServer := func(password string) {
				cmd := d.Command("alert", "mail", "set", server.smtpAddress, "--encryption", encryption, "--from", "Launchpad <box@example.com>", "--username", "box")
				cmd.Stdin = strings.NewReader(password + "\n")
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}

			setServer("wrong password")
			if out, err := d.Command("alert", "mail", "test", "ops@example.com").CombinedOutput(); err == nil || !strings.Contains(string(out), "535") {
				t.Errorf("a test with the wrong password: %s", out)
			}

			keys := map[string]string{}
			for _, team := range []string{"payments", "search"} {
				d.Run("team", "create", team)
				d.Run("client", "create", team+"-laptop", "--team", team)
				d.Run("limit", "set", "client", team+"-laptop", "--requests", "5", "--per", "month")
				d.Run("alert", "channel", "set", team, "email", team+"-lead@example.com", "--team", team)
				keys[team] = d.Admin(http.MethodPost, "/clients/"+team+"-laptop/keys", map[string]string{"user": team + "-dev@example.com"}).Get("secret").Str
			}
			for range 4 {
				d.Do(http.MethodPost, harness.Chat.Path, keys["payments"], harness.Chat.Body(harness.Ask{Prompt: "hi", MaxTokens: 8}))
			}
			harness.Eventually(t, "the alert says why it is pending", func() bool {
				return strings.Contains(d.Admin(http.MethodGet, "/alerts", nil).Body, "535")
			})
			setServer("right-password")
			harness.Eventually(t, "the alert is delivered", func() bool { return strings.Contains(d.Run("alert", "list"), "delivered") })

			for address, page := range map[string]string{"payments-dev@example.com": "/me", "payments-lead@example.com": "/clients"} {
				texts := server.textsTo(address)
				if len(texts) != 1 || !strings.Contains(texts[0], "80%") || !strings.Contains(texts[0], "At this pace") || !strings.Contains(texts[0], d.URL+page) {
					t.Errorf("%s got %q", address, texts)
				}
			}
			if total := server.get("/messages").Get("total").Int(); total != 2 {
				t.Errorf("%d messages were sent, want none to the other team", total)
			}
			store, _ := os.ReadFile(filepath.Join(d.StateDir, "launchpad.db"))
			if len(store) == 0 || strings.Contains(fmt.Sprint(string(store), d.Output()), "right-password") {
				t.Error("the password can be read in the store or the log")
			}
		})
	}
}

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// fails runs a command, whose error must hold want.
func fails(t *testing.T, want string, args ...string) {
	t.Helper()
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(io.Discard)
	if err := root.Execute(); err == nil || !strings.Contains(withTrustAdvice(err).Error(), want) {
		t.Errorf("%q: got %v, want %q", args, err, want)
	}
}

func TestEveryGroupRefusesAMistypedVerb(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if cmd.HasSubCommands() {
				fails(t, "which has: "+cmd.Commands()[0].Name(), append(strings.Fields(cmd.CommandPath())[1:], "lst")...)
				visit(cmd)
			}
		}
	}
	visit(newRoot())
}

func TestWrongArgumentsGetTheUsage(t *testing.T) {
	fails(t, "Usage: launchpad key create CLIENT", "key", "create")
	fails(t, "Usage: launchpad model remove NAME", "model", "delete")
	fails(t, "vllm|sglang|llamacpp", "engine", "install", "llama.cpp")
	fails(t, "Usage: launchpad status", "status", "--nope")
}

func TestAnAddressAndATokenAreTakenAsPeoplePasteThem(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprintf(w, `{"detail":"<%s %s>"}`, r.URL.Path, r.Header.Get("Authorization"))
	})
	plain, untrusted := httptest.NewServer(echo), httptest.NewTLSServer(echo)
	defer plain.Close()
	defer untrusted.Close()
	t.Setenv("LAUNCHPAD_ADMIN_TOKEN", "secret\r\n")
	for _, tail := range []string{"", "/", "/v1", "/api/v1/"} {
		fails(t, "</api/v1/teams Bearer secret>", "team", "list", "--url", plain.URL+tail)
	}
	fails(t, "is not an address such as", "status", "--url", plain.Listener.Addr().String())
	fails(t, "SSL_CERT_FILE", "status", "--url", untrusted.URL)
	t.Setenv("LAUNCHPAD_ADMIN_TOKEN", "")
	fails(t, "set LAUNCHPAD_ADMIN_TOKEN", "status", "--url", plain.URL)
}

func TestAConfigFlagWinsOverTheAddressInTheEnvironment(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "box.yaml")
	if err := os.WriteFile(file, []byte("state_dir: "+dir), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(urlVariable, "not an address")
	fails(t, "no daemon is running", "client", "delete", "ci", "--config", file)
	fails(t, "is not an address such as", "client", "delete", "ci")
}

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"launchpad/internal/store"
	"launchpad/test/harness"
)

func TestARestoreKeepsRevocationsAndSaysSo(t *testing.T) {
	b := newBox(t, richReply)
	deletedKey := b.Client("contractor")
	token := b.Admin(http.MethodPost, "/tokens", `{"name":"deploy","role":"admin"}`)
	archive := strings.TrimSpace(b.Run("backup", "create"))
	b.Admin(http.MethodDelete, "/clients/contractor", nil)
	b.Admin(http.MethodDelete, "/tokens/"+token.Get("id").Str, nil)
	b.halt()

	said := harness.Response{Body: b.Run("backup", "restore", archive)}
	want(t, said, 0, "stays revoked", `Client "contractor" stays deleted`, `API token "deploy"`)
	b.Launch()
	b.AwaitReady()
	want(t, b.askFor("coder"), http.StatusOK)
	want(t, b.Do(http.MethodGet, "/v1/models", deletedKey, nil), http.StatusUnauthorized, "revoked")
	want(t, b.Do(http.MethodGet, "/api/v1/clients", token.Get("secret").Str, nil), http.StatusUnauthorized)
	want(t, b.Admin(http.MethodGet, "/activity", nil), http.StatusOK, "a restore", "stays deleted")
	b.halt()

	must(t, os.WriteFile(store.Path(b.StateDir), []byte("no store"), 0o600))
	said = harness.Response{Body: b.Run("backup", "restore", archive)}
	want(t, said, 0, "could not be read", "damaged", "Revoke again")
}

func TestSystemdIsAskedToWaitWhileTheStoreOpens(t *testing.T) {
	t.Parallel()
	address := fmt.Sprintf("@launchpad-start-test-%d", os.Getpid())
	socket, err := net.ListenPacket("unixgram", address)
	must(t, err)
	defer socket.Close()
	d := harness.New(t, "")
	d.Env = append(d.Env, "NOTIFY_SOCKET="+address)
	d.Launch()
	must(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	message := make([]byte, 256)
	length, _, err := socket.ReadFrom(message)
	must(t, err)
	equal(t, "the first message", string(message[:length]), "EXTEND_TIMEOUT_USEC=60000000")
}

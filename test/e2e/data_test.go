package e2e

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/test/harness"
)

// fails runs a command that must fail, and say each of texts.
func fails(t *testing.T, d *harness.Daemon, args []string, texts ...string) {
	t.Helper()
	out, err := d.Command(args...).CombinedOutput()
	if err == nil {
		t.Fatalf("%q succeeded: %s", args, out)
	}
	want(t, harness.Response{Body: string(out)}, 0, texts...)
}

func (b *box) halt() {
	b.Signal(syscall.SIGTERM)
	b.Wait()
}

func TestABackupMovesABoxToAnotherMachine(t *testing.T) {
	b, dir := newBox(t, richReply), t.TempDir()
	data, keys := filepath.Join(dir, "data.tar.zst"), filepath.Join(dir, "keys.tar.zst")
	b.reach(t, provider.Anthropic)
	want(t, b.askFor("coder"), http.StatusOK)
	b.Run("backup", "create", data, "--url", b.URL)
	b.Run("backup", "keys", keys)
	fails(t, b.Daemon, []string{"backup", "create", data}, "exists")
	fails(t, b.Daemon, []string{"backup", "restore", data}, "stop it first")
	fails(t, b.Daemon, []string{"compact"}, "stop it first")
	viewer := b.Admin(http.MethodPost, "/tokens", `{"name":"v","role":"viewer"}`).Get("secret").Str
	want(t, b.Do(http.MethodPost, "/api/v1/backups/download", viewer, nil), http.StatusForbidden)

	moved := &box{Daemon: harness.New(t, harness.Attached(b.engine.URL)), key: b.key}
	equal(t, "a restore warns of the missing key file", strings.Contains(moved.Run("backup", "restore", data), provider.KeyFile), true)
	moved.Launch()
	equal(t, "usage", moved.Usage("ci"), b.Usage("ci"))
	want(t, moved.askFor("anthropic/claude-opus-5-5"), http.StatusBadGateway, "cannot read its key")
	want(t, moved.Do(http.MethodGet, "/api/v1/activity", harness.AdminToken, nil), http.StatusOK, "backup.restore")
	moved.halt()
	moved.Run("backup", "restore", keys)
	moved.Run("compact")
	moved.Launch()
	want(t, moved.askFor("anthropic/claude-opus-5-5"), http.StatusOK)
}

func TestADamagedOrLostStoreIsNeverReplacedByAnEmptyOne(t *testing.T) {
	b := newBox(t, richReply)
	want(t, b.askFor("coder"), http.StatusOK)
	b.Run("backup", "create")
	b.halt()
	newest, path, serve := strings.TrimSpace(b.Run("backup", "create")), store.Path(b.StateDir), []string{"serve", "--config", b.ConfigFile}

	data, err := os.ReadFile(path)
	must(t, err)
	rand.Read(data[2*os.Getpagesize():])
	must(t, os.WriteFile(path, data, 0o600))
	fails(t, b.Daemon, serve, "damaged", "launchpad backup restore")
	fails(t, b.Daemon, []string{"doctor"}, "FAIL", "damaged", "launchpad backup list")
	fails(t, b.Daemon, []string{"backup", "create"}, "damaged")
	after, _ := os.ReadFile(path)
	equal(t, "the file is left as it was", bytes.Equal(after, data), true)

	must(t, os.Remove(path))
	fails(t, b.Daemon, serve, "is missing", newest)
	b.Run("backup", "restore", newest)
	b.Launch()
	equal(t, "requests", b.Usage("ci").Requests, 1)
}

// smallDisk mounts a file system at dir. fill takes all its room, and returns a function that gives it back.
func smallDisk(t *testing.T, dir string) (fill func() func()) {
	must(t, os.MkdirAll(dir, 0o700))
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=16m,mode=700"); err != nil {
		t.Skipf("a tmpfs cannot be mounted: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return func() func() {
		filler := filepath.Join(dir, "filler")
		if err := os.WriteFile(filler, make([]byte, 17<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk did not fill: %v", err)
		}
		return func() { must(t, os.Remove(filler)) }
	}
}

func TestAFullDiskRefusesRequestsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, richReply)
	b := &box{Daemon: harness.New(t, harness.Attached(engine.URL)), engine: engine}
	fill := smallDisk(t, b.StateDir)
	freeSpace := fill()
	fails(t, b.Daemon, []string{"serve", "--config", b.ConfigFile}, "no space left")
	freeSpace()
	b.Launch()
	b.AwaitReady()
	b.key = b.Client("ci")
	before := len(engine.Requests())

	freeSpace = fill()
	harness.Eventually(t, "the store has used up its free pages", func() bool { return b.askFor("coder").Status != http.StatusOK })
	ran := len(engine.Requests()) - before
	want(t, b.askFor("coder"), http.StatusServiceUnavailable, "cannot write its ledger")
	equal(t, "requests that reached the engine", len(engine.Requests())-before, ran)
	want(t, b.Do(http.MethodGet, "/readyz", "", nil), http.StatusServiceUnavailable)
	want(t, b.Do(http.MethodGet, "/metrics", harness.AdminToken, nil), http.StatusOK, "launchpad_ledger_writable 0")
	fails(t, b.Daemon, []string{"doctor"}, "is full", "serving resumes by itself")
	fails(t, b.Daemon, []string{"backup", "create"}, "backups.dir")
	var change harness.Response
	harness.Eventually(t, "a change does not fit", func() bool {
		change = b.Do(http.MethodPost, "/api/v1/clients", harness.AdminToken, object{"name": rand.Text()})
		return change.Status != http.StatusCreated
	})
	want(t, change, http.StatusInsufficientStorage, "disk is full")

	freeSpace()
	b.AwaitReady()
	want(t, b.askFor("coder"), http.StatusOK)
	equal(t, "every request that ran has a row", b.Usage("ci").Requests, int64(ran+1))

	b.halt()
	fill()
	fails(t, b.Daemon, []string{"compact"}, "--scratch")
	b.Run("compact", "--scratch", t.TempDir())
	must(t, os.Truncate(filepath.Join(b.StateDir, "filler"), 0))
	b.Launch()
	equal(t, "requests after compaction", b.Usage("ci").Requests, int64(ran+1))
}

func TestCommandsUnderSudoLeaveFilesToTheServicesUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	const service = 54321
	b, data := newBox(t, richReply), filepath.Join(t.TempDir(), "root-only.tar.zst")
	b.Run("backup", "create", data)
	dir, err := os.MkdirTemp("", "launchpad-state")
	must(t, err)
	defer os.RemoveAll(dir)
	must(t, os.Chown(dir, service, service))
	b.Env = append(b.Env, "LAUNCHPAD_STATE_DIR="+dir)
	b.Run("backup", "restore", data)
	b.Run("backup", "create")
	b.Run("compact")
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Sys().(*syscall.Stat_t).Uid != service {
			err = fmt.Errorf("%s is not the service's", path)
		}
		return err
	}))
	must(t, os.Mkdir(filepath.Join(dir, "tools"), 0o755))
	fails(t, b.Daemon, []string{"doctor"}, "chown")
}

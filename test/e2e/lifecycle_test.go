package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestSIGTERMDrainsRequestsInFlight(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	release := make(chan struct{})
	b.engine.Queue(enginetest.Reply{Stall: release, Usage: usage(1000, 0, 1)})
	running, _ := b.begin(t, messagesPath, turn("hi", 100, true), "Hello")
	b.Signal(syscall.SIGTERM)
	harness.Eventually(t, "new requests are turned away", func() bool { return b.Do(http.MethodGet, "/healthz", "", nil).Status != http.StatusOK })
	refused := b.post(messagesPath, turn("hi", 100, true))
	want(t, refused, http.StatusServiceUnavailable, "shutting down")
	equal(t, "it asks for a retry", refused.Header.Get("Retry-After") != "", true)
	close(release)
	want(t, harness.Read(running), http.StatusOK, "message_stop")
	equal(t, "exit status", b.Wait(), 0)
	b.Launch()
	equal(t, "usage after a restart", b.Usage("ci"), harness.Usage{Requests: 1, Fresh: 1000, Output: 1, Cost: "0.0001506"})
}

func TestARequestThatOutlastsTheDrainEndsInAnErrorAndIsRecorded(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Stall: make(chan struct{})}}, "drain_timeout: 1ms")
	running, _ := b.begin(t, messagesPath, turn("hi", 100, true), "Hello")
	b.Signal(syscall.SIGTERM)
	want(t, harness.Read(running), http.StatusOK, "shutting down")
	b.Wait()
	b.Launch()
	equal(t, "requests", b.Usage("ci").Requests, 1)
}

func TestAnAnswerThatEndedSurvivesAKill(t *testing.T) {
	b := newBox(t, richReply)
	b.Limit("ci", "month", "0.0005")
	for range 2 {
		want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK, "message_stop")
		b.Signal(syscall.SIGKILL)
		b.Wait()
		b.Launch()
	}
	equal(t, "usage", b.Usage("ci"), twoRichReplies)
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusTooManyRequests)
}

func TestACommandEngineIsWaitedForAndDiesWithTheDaemon(t *testing.T) {
	t.Parallel()
	loaded, workers := filepath.Join(t.TempDir(), "loaded"), filepath.Join(t.TempDir(), "workers")
	command, _ := json.Marshal(enginetest.Child{LoadedFile: loaded, WorkerFile: workers}.Command(t))
	d := harness.New(t, fmt.Sprintf("models: [{name: coder, engine: command, command: %s}]", command))
	d.Launch()
	want(t, d.Do(http.MethodGet, "/healthz", "", nil), http.StatusOK)
	want(t, d.Do(http.MethodGet, "/readyz", "", nil), http.StatusServiceUnavailable)
	key, answer := d.Client("ci"), make(chan harness.Response)
	go func() { answer <- d.Do(http.MethodPost, messagesPath, key, turn("hi", 100, true)) }()
	must(t, os.WriteFile(loaded, nil, 0o600))
	want(t, <-answer, http.StatusOK, "message_stop")

	worker, err := os.ReadFile(workers)
	must(t, err)
	d.Signal(syscall.SIGTERM)
	equal(t, "exit status", d.Wait(), 0)
	if stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(worker)) + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
		t.Errorf("a worker outlived the daemon: %s", stat)
	}
}

func TestSIGHUPAppliesAGoodConfigAndKeepsTheOldOneOtherwise(t *testing.T) {
	b := newBox(t, richReply)
	b.Configure("modles: []")
	b.Signal(syscall.SIGHUP)
	harness.Eventually(t, "the mistake is logged", func() bool { return strings.Contains(b.Output(), "modles") })
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	b.Configure(harness.Attached(b.engine.URL) + `pricing: {hosted_defaults: {input_per_million: "1.5", output_per_million: "6"}}`)
	b.Signal(syscall.SIGHUP)
	harness.Eventually(t, "it is reloaded", func() bool { return strings.Contains(b.Output(), "config reloaded") })
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	equal(t, "cost", b.Usage("ci").Cost, "0.00264")
}

func TestSystemdIsToldOfEachStage(t *testing.T) {
	t.Parallel()
	address := fmt.Sprintf("@launchpad-test-%d", os.Getpid())
	socket, err := net.ListenPacket("unixgram", address)
	must(t, err)
	defer socket.Close()
	must(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	await := func(state string) {
		for buf := make([]byte, 256); ; {
			n, _, err := socket.ReadFrom(buf)
			must(t, err)
			if string(buf[:n]) == state {
				return
			}
		}
	}
	d := harness.New(t, "")
	d.Env = append(d.Env, "NOTIFY_SOCKET="+address, "WATCHDOG_USEC=200000")
	d.Launch()
	await("READY=1")
	await("WATCHDOG=1")
	await("WATCHDOG=1")
	d.Signal(syscall.SIGTERM)
	await("STOPPING=1")
}

func TestInstallStagesAUnitThatSystemdAccepts(t *testing.T) {
	t.Parallel()
	analyze, root := enginetest.Program(t, "systemd-analyze"), t.TempDir()
	config := filepath.Join(root, "etc/launchpad/launchpad.yaml")
	install := func() {
		// The prefix is inside the root, twice, so that the unit's command exists where the unit says.
		out, err := exec.Command(enginetest.Program(t, "make"), "-C", harness.Root(), "install", "DESTDIR="+root, "PREFIX="+root).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	install()
	must(t, os.Symlink(filepath.Join(root, root, "bin"), filepath.Join(root, "bin")))
	if out, err := exec.Command(analyze, "verify", filepath.Join(root, "etc/systemd/system/launchpad.service")).CombinedOutput(); err != nil || strings.Contains(string(out), "launchpad.service") {
		t.Errorf("%v: %s", err, out)
	}
	must(t, os.WriteFile(config, []byte("edited"), 0o600))
	install()
	kept, _ := os.ReadFile(config)
	equal(t, "the config after a second install", string(kept), "edited")
}

func TestAnyAddressButLoopbackGetsTLS(t *testing.T) {
	t.Parallel()
	d := harness.New(t, "")
	d.Env = append(d.Env, "LAUNCHPAD_LISTEN=:0")
	d.Launch()
	port := d.URL[strings.LastIndex(d.URL, ":"):]
	d.URL = "http://127.0.0.1" + port
	want(t, d.Do(http.MethodGet, "/healthz", "", nil), http.StatusBadRequest)

	ca, err := os.ReadFile(filepath.Join(d.StateDir, "ca.crt"))
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	d.URL, d.HTTP = "https://127.0.0.1"+port, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	want(t, d.Do(http.MethodGet, "/healthz", "", nil), http.StatusOK)
}

func TestTheCommandLineGetsALockedOutAdminBackIn(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.SetupLink()
	b.Env = append(b.Env, "LAUNCHPAD_ADMIN_TOKEN=")
	link := b.Run("admin", "reset-password")
	want(t, b.Do(http.MethodGet, strings.TrimPrefix(strings.TrimSpace(link), b.URL), "", nil), http.StatusOK, `type="password"`)
	if out, err := b.Command("admin", "reset-password", "--url", b.URL).CombinedOutput(); err == nil || !strings.Contains(string(out), "LAUNCHPAD_ADMIN_TOKEN") {
		t.Errorf("over the network, with no token: %v: %s", err, out)
	}
}

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// stalled begins a stream that the engine ends only when finish is called, which returns the rest of it.
func (b *box) stalled(t *testing.T, text string) (finish func() harness.Response) {
	release := make(chan struct{})
	b.engine.Queue(enginetest.Reply{Stall: release, Usage: usage(1000, 0, 1)})
	running, _ := b.begin(t, messagesPath, turn(text, 100, true), "Hello")
	return func() harness.Response {
		close(release)
		return harness.Read(running)
	}
}

func (b *box) limitField(name string) string {
	return b.Admin(http.MethodGet, "/clients/ci/limits", nil).Get("limits.0." + name).String()
}

func (b *box) waiting() int64 {
	return b.Admin(http.MethodGet, "/status", nil).Get("models.0.waiting").Int()
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("process ", pid, " has ended"), func() bool { return !harness.Runs(pid) })
}

func TestStreamsHoldsAndSlotsOutlastTwoHandoversAndACrash(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Usage: usage(1000, 0, 1)}}, "    max_concurrency: 2")
	b.Limit("ci", "month", "1")
	first := b.PID()
	finishFirst := b.stalled(t, "first")
	b.Signal(syscall.SIGUSR2)
	harness.Eventually(t, "another process serves", func() bool {
		b.Follow(int(b.Admin(http.MethodGet, "/status", nil).Get("pid").Int()))
		return b.PID() != first
	})
	finishSecond := b.stalled(t, "second")
	held := b.limitField("held")
	queued := make(chan harness.Response)
	go func() { queued <- b.post(messagesPath, turn("queued", 100, true)) }()
	harness.Eventually(t, "a third request waits for a slot", func() bool { return b.waiting() == 1 })

	b.Upgrade()
	harness.Eventually(t, "it waits in the new process", func() bool { return b.waiting() == 1 })
	equal(t, "what the two draining processes hold", b.limitField("held"), held)
	equal(t, "requests at the engine", len(b.engine.Requests()), 2)
	want(t, finishSecond(), http.StatusOK, "message_stop")
	want(t, <-queued, http.StatusOK, "message_stop")

	held = b.limitField("held")
	b.Kill()
	b.Launch()
	equal(t, "what is held after a crash", b.limitField("held"), held)
	want(t, finishFirst(), http.StatusOK, "message_stop")
	equal(t, "usage", b.Usage("ci"), harness.Usage{Requests: 3, Fresh: 3000, Output: 3, Cost: "0.0004518"})
	equal(t, "the limit's use", b.limitField("used"), "0.0004518")
	equal(t, "what is still held", b.limitField("held"), "0")
	b.Signal(syscall.SIGTERM)
	equal(t, "exit status", b.Wait(), 0)
	awaitEnd(t, first)
}

func TestADrainingDaemonThatDiesIsBilledForWhatItDelivered(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.Limit("ci", "month", "1")
	old := b.PID()
	b.stalled(t, "hi")
	b.Upgrade()
	harness.Eventually(t, "its row is saved", func() bool { return strings.Contains(b.Admin(http.MethodGet, "/requests", nil).Body, "in_flight") })
	must(t, syscall.Kill(old, syscall.SIGKILL))
	harness.Eventually(t, "its hold is gone", func() bool { return b.limitField("held") == "0" })
	used := b.Usage("ci")
	equal(t, "requests", used.Requests, 1)
	equal(t, "the limit's use", b.limitField("used"), used.Cost)
}

// oneEngine is a config whose model is a process of the daemon's. more has further keys of the model.
func oneEngine(t *testing.T, more string) string {
	command, _ := json.Marshal(enginetest.Child{Print: "loaded once"}.Command(t))
	return fmt.Sprintf("models: [{name: coder, engine: command, command: %s, %s}]\n", command, more)
}

func enginePID(d *harness.Daemon) int {
	return int(d.Admin(http.MethodGet, "/models/coder", nil).Get("replicas.0.pid").Int())
}

func TestAnEngineOutlastsBadVersionsAHandoverAndACrash(t *testing.T) {
	t.Parallel()
	config := oneEngine(t, "")
	d := harness.New(t, config)
	d.Install("")
	d.Launch()
	d.AwaitReady()
	key, engine, daemon := d.Client("ci"), enginePID(d), d.PID()
	serves := func(when string) {
		t.Helper()
		want(t, d.Do(http.MethodPost, messagesPath, key, turn("hi", 100, true)), http.StatusOK, "message_stop")
		equal(t, "the engine "+when, enginePID(d), engine)
	}
	refuses := func(why string) {
		t.Helper()
		if out, err := d.Command("upgrade").CombinedOutput(); err == nil || !strings.Contains(string(out), why) {
			t.Errorf("want a failure that says %q, got %v: %s", why, err, out)
		}
		equal(t, "the process that serves", int(d.Admin(http.MethodGet, "/status", nil).Get("pid").Int()), daemon)
		serves("after " + why)
	}

	broken := filepath.Join(t.TempDir(), "broken")
	must(t, os.WriteFile(broken, []byte("#!/bin/sh\nexit 3\n"), 0o700))
	d.Install(broken)
	refuses("exit status 3")
	d.Install("")
	d.Configure(config + "modles: []")
	refuses("modles")
	// This one is found only after the store has been opened, so the old daemon must take that back.
	junk := filepath.Join(t.TempDir(), "junk.pem")
	must(t, os.WriteFile(junk, []byte("junk"), 0o600))
	d.Configure(config + fmt.Sprintf("tls: {cert_file: %s, key_file: %[1]s}", junk))
	refuses("PEM")

	d.Configure(config + "timezone: Asia/Tokyo")
	d.Upgrade()
	serves("after a handover")
	equal(t, "a setting that needed a restart", d.Admin(http.MethodGet, "/status", nil).Get("timezone").Str, "Asia/Tokyo")
	d.Kill()
	d.Launch()
	serves("after a crash")
	want(t, d.Admin(http.MethodGet, "/models/coder/logs", nil), http.StatusOK, `"loaded once"`)
	equal(t, "requests", d.Usage("ci").Requests, 5)

	d.Configure(oneEngine(t, "env: [CHANGED=1]"))
	d.Upgrade()
	awaitEnd(t, engine)
	want(t, d.Do(http.MethodPost, messagesPath, key, turn("hi", 100, true)), http.StatusOK, "message_stop")
	engine = enginePID(d)
	d.Signal(syscall.SIGTERM)
	d.Wait()
	equal(t, "the engine runs after a stop", harness.Runs(engine), false)
}

func TestAConversationKeepsItsReplicaAndItsStoredResponses(t *testing.T) {
	t.Parallel()
	engines := []*enginetest.Engine{enginetest.New(t, enginetest.Options{}), enginetest.New(t, enginetest.Options{})}
	d := harness.Start(t, harness.Attached(engines[0].URL)+fmt.Sprintf("    replica_urls: [%s]\n", engines[1].URL))
	bothServe := func() bool {
		return d.Admin(http.MethodGet, "/models/coder", nil).Get(`replicas.#(state=="ready")#|#`).Int() == 2
	}
	harness.Eventually(t, "both replicas serve", bothServe)
	key := d.Client("ci")
	previous := map[string]string{}
	say := func(session string) {
		body := map[string]any{"model": "coder", "input": strings.Repeat(session+" ", 200)}
		if previous[session] != "" {
			body["previous_response_id"] = previous[session]
		}
		answer := d.Do(http.MethodPost, "/v1/responses", key, body, "Session-Id", session)
		want(t, answer, http.StatusOK)
		previous[session] = answer.Get("id").Str
	}
	say("ant")
	say("bee")
	d.Upgrade()
	harness.Eventually(t, "both replicas serve again", bothServe) // A handover waits only a second for them.
	say("bee")
	say("ant")
	for _, engine := range engines {
		requests := engine.Requests()
		if len(requests) != 2 || strings.Contains(string(requests[0].Body), "ant ant") != strings.Contains(string(requests[1].Body), "ant ant") {
			t.Errorf("an engine had %d requests, or of both conversations", len(requests))
		}
	}
}

package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func capacityOf(d *harness.Daemon) gjson.Result {
	return d.Admin(http.MethodGet, "/capacity", nil).Get("models.0")
}

// chatOf is a conversation that has so many long texts of the user's.
func chatOf(texts int) string {
	var messages []map[string]string
	for range texts {
		messages = append(messages, map[string]string{"role": "assistant", "content": "ok"}, map[string]string{"role": "user", "content": strings.Repeat("code ", 4000)})
	}
	body, _ := json.Marshal(map[string]any{"model": "coder", "max_tokens": 10, "stream": true, "messages": messages[1:]})
	return string(body)
}

func TestCapacityCountsLostReadsAndKeepsThemOverARestart(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, enginetest.Options{})
	d := harness.Start(t, harness.Attached(engine.URL))
	key := d.Client("ci")
	// The second turn finds the first in the cache, and the third finds only 1,000 of the second's 10,000 tokens.
	for i, usage := range []enginetest.Usage{{Prompt: 5000}, {Prompt: 10_000, Cached: 5000}, {Prompt: 15_000, Cached: 1000}} {
		engine.Queue(enginetest.Reply{Usage: &usage})
		want(t, d.Do(http.MethodPost, chatPath, key, chatOf(i+1), "X-Session-Id", "one"), http.StatusOK)
	}
	now := capacityOf(d).Get("now")
	equal(t, "developers, conversations and working set", now.Get("[developers,conversations,working_set_tokens]").Raw, "[1,1,15000]")

	d.Signal(syscall.SIGTERM)
	d.Wait()
	d.Launch()
	d.AwaitReady()
	equal(t, "turns, lost reads and peak", capacityOf(d).Get("period.[turns,lost_read_tokens,peak_working_set_tokens]").Raw, "[3,9000,15000]")
	hasAll(t, d.Run("capacity"), "Too little data", "the last 7 days had 2", "60%")
	want(t, d.Do(http.MethodGet, "/api/v1/capacity?days=31", harness.AdminToken, nil), http.StatusUnprocessableEntity, "from 1 to 30")
}

func TestAnOverloadIsToldToAdministratorsAndToThoseWhoWait(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	engine := enginetest.New(t, enginetest.Options{Default: enginetest.Reply{Wait: release}})
	d := harness.Start(t, harness.Attached(engine.URL)+"    max_concurrency: 1\n")
	key, other := d.Client("ci"), d.Client("other")
	var requests sync.WaitGroup
	defer requests.Wait()
	defer close(release)
	for i := range 4 {
		requests.Go(func() { d.Do(http.MethodPost, chatPath, key, chatOf(i+1)) })
	}

	harness.Eventually(t, "the overload", func() bool { return capacityOf(d).Get("overloaded").Bool() })
	hasAll(t, d.Run("status"), "coder is overloaded: 3 of 3 turns")
	hasAll(t, d.Do(http.MethodGet, "/metrics", harness.AdminToken, nil).Body,
		`launchpad_model_overloaded{model="coder"} 1`, `launchpad_turns_waiting{model="coder",reason="slot"} 3`)
	ownPage := func(key string) string {
		return d.Do(http.MethodGet, "/me", "", nil, "Cookie", "launchpad-key="+key).Body
	}
	hasAll(t, ownPage(key), "You have 3 turns waiting for coder", "all the requests that it can")
	hasAll(t, ownPage(other), "your next turn may wait", "Others have 3 turns")
}

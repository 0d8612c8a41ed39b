package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/provider"
	"launchpad/test/harness"
)

const captureHeader = "X-Launchpad-Capture"

// filesWith lists the files of the state directory that hold a text.
func (b *box) filesWith(t *testing.T, text string) (names []string) {
	must(t, filepath.WalkDir(b.StateDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(text)) {
			names = append(names, path)
		}
		return err
	}))
	return names
}

func (b *box) capturedFiles() int {
	entries, _ := os.ReadDir(filepath.Join(b.StateDir, capture.DirName)) // The folder is made for the first turn.
	return len(entries)
}

func TestAnAdministratorCapturesReadsAndReplaysATurn(t *testing.T) {
	b, small := twoModels(t)
	const prompt = "the quick marmoset"
	equal(t, "the header while capture is off", b.post(messagesPath, turn(prompt, 50, true)).Header.Get(captureHeader), "")
	equal(t, "files while capture is off", b.capturedFiles(), 0)

	for _, bad := range []string{`{"client":"nobody"}`, `{"client":"ci","for":"8d"}`, `{"client":"ci","keep":"soon"}`, `{"client":"ci","key":"k"}`} {
		want(t, b.Do(http.MethodPost, "/api/v1/captures", harness.AdminToken, bad), http.StatusUnprocessableEntity)
	}
	b.Run("capture", "start", "CI", "--for", "10m")
	equal(t, "another client's header", b.Do(http.MethodPost, messagesPath, b.Client("other"), turn(prompt, 50, true)).Header.Get(captureHeader), "")

	var id string
	for _, d := range harness.Dialects {
		for _, stream := range []bool{false, true} {
			b.engine.Queue(enginetest.Reply{Reasoning: []string{"Hmm."}, Text: []string{"An odd ", "answer."}, ToolCalls: []enginetest.ToolCall{{ID: "call_1", Name: "Read", Arguments: `{"path":"a"}`}}})
			answer := b.post(d.Path, d.Body(harness.Ask{Prompt: prompt, MaxTokens: 50, Stream: stream}))
			contains(t, "the header", answer.Header.Get(captureHeader), "on; until=")
			id = answer.Header.Get("Request-Id")
			kept := b.Admin(http.MethodGet, "/captured-turns/"+id, nil)
			equal(t, "the request as sent", kept.Get("tries.0.request.text").Str, b.sent().Raw)
			equal(t, "the answer", kept.Get("answer.text").Str, answer.Body)
			contains(t, "the turn", kept.Body, prompt, "reasoning_content", "!"+b.key)
			contains(t, d.Name, b.Run("capture", "show", id), "--- User\n"+prompt, "--- Reasoning\nHmm.", "An odd answer.", "--- Call to Read\n"+`{"path":"a"}`, "!--- Error")
		}
	}
	equal(t, "files with the prompt in the clear", len(b.filesWith(t, prompt)), 0)
	contains(t, "the log", b.Output(), "!"+prompt)

	used := b.Usage("ci")
	small.Queue(enginetest.Reply{Text: []string{"A better answer."}})
	contains(t, "the replay", b.Run("capture", "replay", id, "small"), "A better answer.", "Status 200")
	contains(t, "the replayed request", string(small.Requests()[0].Body), prompt)
	equal(t, "the client's usage after a replay", b.Usage("ci"), used)
	outside := b.reach(t, provider.OpenAI)
	b.Run("provider", "deny", "openai", "ci")
	want(t, b.Do(http.MethodPost, "/api/v1/captured-turns/"+id+"/replay", harness.AdminToken, `{"model":"openai/gpt-5.5"}`), http.StatusUnprocessableEntity, "may not go")
	equal(t, "requests that left the box", len(outside.Requests()), 0)

	viewer := b.Admin(http.MethodPost, "/tokens", `{"name":"grafana","role":"viewer"}`).Get("secret").Str
	want(t, b.Do(http.MethodGet, "/api/v1/captured-turns/"+id, viewer, nil), http.StatusForbidden)
	want(t, b.Do(http.MethodGet, "/v1/capture", b.key, nil), http.StatusOK, id, `"by_key_holder":false`)
	want(t, b.Do(http.MethodDelete, "/v1/capture", b.key, nil), http.StatusConflict, "an administrator")
	want(t, b.Do(http.MethodDelete, "/v1/capture/turns", b.key, nil), http.StatusOK, `"deleted":0`)
	audit := b.Admin(http.MethodGet, "/activity", nil).Body
	equal(t, "audited readings", strings.Count(audit, "capture.read"), 12)
	contains(t, "the audit log", audit, "capture.start", "capture.replay", "!"+prompt)

	// The turns outlast a restart. A backup holds none of them, and restoring it turns capture off.
	archive := filepath.Join(t.TempDir(), "store.tar.zst")
	b.Run("backup", "create", archive)
	b.Signal(os.Interrupt)
	b.Wait()
	b.Run("backup", "restore", archive)
	b.Launch()
	b.AwaitReady()
	contains(t, "the list", b.Run("capture", "list"), "Capture is off.", id)
	want(t, b.Admin(http.MethodGet, "/captured-turns/"+id, nil), http.StatusOK, prompt)
	contains(t, "the clearing", b.Run("capture", "clear", "ci"), "Deleted 6 turns.")
	equal(t, "files after the clearing", b.capturedFiles(), 0)
}

func TestADeveloperCapturesOnlyTheirOwnKey(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	sibling := b.Admin(http.MethodPost, "/clients/ci/keys", `{"label":"server"}`).Get("secret").Str
	want(t, b.Do(http.MethodPost, "/v1/capture", "", nil), http.StatusUnauthorized)
	want(t, b.post("/v1/capture", `{"fro":"1h"}`), http.StatusUnprocessableEntity, "fro")
	want(t, b.post("/v1/capture", nil), http.StatusOK, `"by_key_holder":true`)
	equal(t, "the header of the client's other key", b.Do(http.MethodPost, chatPath, sibling, turn("hi", 10, false)).Header.Get(captureHeader), "")

	refused := b.post(chatPath, `{"model":"coder","messages":"oops"}`)
	contains(t, "a refusal's header", refused.Header.Get(captureHeader), "on;")
	own := "/v1/capture/turns/" + refused.Header.Get("Request-Id")
	want(t, b.Do(http.MethodGet, own, b.key, nil), http.StatusOK, "oops", `"http_status":400`)
	want(t, b.Do(http.MethodGet, own, sibling, nil), http.StatusNotFound)
	want(t, b.Do(http.MethodDelete, "/v1/capture", b.key, nil), http.StatusOK, `"on":[]`)
	equal(t, "the header after the stop", b.post(chatPath, turn("hi", 10, false)).Header.Get(captureHeader), "")
	want(t, b.Do(http.MethodDelete, "/v1/capture/turns", b.key, nil), http.StatusOK, `"deleted":1`)

	want(t, b.post("/v1/capture", `{"for":"1s","keep":"1s"}`), http.StatusOK)
	harness.Eventually(t, "the capture has ended and its turns have expired", func() bool {
		state := b.Do(http.MethodGet, "/v1/capture", b.key, nil)
		if state.Get("on.#").Int() > 0 && state.Get("turns.#").Int() == 0 {
			b.post(chatPath, turn("hi", 10, false))
		}
		return state.Get("on.#").Int()+state.Get("turns.#").Int() == 0
	})
}

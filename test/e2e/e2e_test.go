// Package e2e tests the real binary from outside, as its users and their tools see it.
package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const (
	messagesPath = "/v1/messages"
	chatPath     = "/v1/chat/completions"
)

// box is a daemon in front of a scripted engine, with one client, "ci".
type box struct {
	*harness.Daemon
	engine *enginetest.Engine
	key    string
}

// newBox appends more to the config, which ends in the keys of the model "coder".
func newBox(t *testing.T, opts enginetest.Options, more ...string) *box {
	t.Helper()
	t.Parallel()
	engine := enginetest.New(t, opts)
	d := harness.Start(t, harness.Attached(engine.URL)+strings.Join(more, "\n")+"\n")
	return &box{d, engine, d.Client("ci")}
}

func (b *box) post(path string, body any, header ...string) harness.Response {
	return b.Do(http.MethodPost, path, b.key, body, header...)
}

// sent is the last request that the engine got.
func (b *box) sent() gjson.Result {
	requests := b.engine.Requests()
	return gjson.ParseBytes(requests[len(requests)-1].Body)
}

// turn is a request that both the Messages and the Chat route take.
func turn(text string, maxTokens int, stream bool) string {
	return fmt.Sprintf(`{"model":"coder","max_tokens":%d,"stream":%t,"messages":[{"role":"user","content":%q}]}`, maxTokens, stream, text)
}

func want(t *testing.T, r harness.Response, status int, texts ...string) {
	t.Helper()
	if r.Status != status {
		t.Fatalf("status %d, want %d: %s", r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			t.Errorf("%q is not in %s", text, r.Body)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

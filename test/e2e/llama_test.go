package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// startLlama runs the real llama-server with a model that takes a token for each byte and answers in random letters.
func startLlama(t *testing.T, window int) *harness.Daemon {
	enginetest.Program(t, "llama-server")
	return harness.Start(t, fmt.Sprintf("models:\n  - {name: coder, engine: llamacpp, source: %q, context_tokens: %d, args: [-t, 1]}\n",
		filepath.Join(harness.Root(), "testdata", "tiny.gguf"), window))
}

func TestTheRealLlamaServer(t *testing.T) {
	t.Parallel()
	d := startLlama(t, 4096)
	key, other := d.Client("ci"), d.Client("other")
	ask := func(key, path, billing, text string) harness.Response {
		return d.Do(http.MethodPost, path, key, fmt.Sprintf(`{"model":"claude-opus-5-6","max_tokens":128000,
			"system":[{"type":"text","text":"x-anthropic-billing-header: cc_version=2.1.%s;"},{"type":"text","text":%q}],
			"messages":[{"role":"user","content":%q}]}`, billing, strings.Repeat("Be brief. ", 200), text))
	}

	first, second := ask(key, messagesPath, "aaa", "one"), ask(key, messagesPath, "bbb", "two")
	want(t, first, http.StatusOK)
	want(t, second, http.StatusOK)
	sum := func(field string) int64 { return first.Get("usage."+field).Int() + second.Get("usage."+field).Int() }
	used := d.Usage("ci")
	equal(t, "ledger", used, harness.Usage{Requests: 2, Fresh: sum("input_tokens"), CacheRead: sum("cache_read_input_tokens"), Output: sum("output_tokens"), Cost: used.Cost})
	if used.CacheRead < 2000 {
		t.Errorf("the second conversation read only %d tokens from the cache", used.CacheRead)
	}
	equal(t, "count_tokens", ask(key, messagesPath+"/count_tokens", "aaa", "one").Get("input_tokens").Int(),
		first.Get("usage.input_tokens").Int()+first.Get("usage.cache_read_input_tokens").Int())

	want(t, ask(other, messagesPath, "aaa", "one"), http.StatusOK)
	if leaked := d.Usage("other").CacheRead; leaked > 32 {
		t.Errorf("another client read %d tokens of the first one's prompt from the cache", leaked)
	}

	want(t, ask(key, messagesPath, "aaa", strings.Repeat("x", 3000)), http.StatusBadRequest, "prompt is too long")
	equal(t, "after an overflow", d.Usage("ci"), used)

	pid := int(d.Admin(http.MethodGet, "/status", nil).Get("models.0.replicas.0.pid").Int())
	if pid <= 1 {
		t.Fatalf("the engine's pid is %d", pid)
	}
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	want(t, ask(key, messagesPath, "aaa", "after a crash"), http.StatusOK)
}

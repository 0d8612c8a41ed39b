package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestAConversationIsFoundAndExplained(t *testing.T) {
	engine := enginetest.New(t, enginetest.Options{})
	d := harness.New(t, harness.Attached(engine.URL))
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	key := d.Client("ci")
	for turn, cached := range []int64{0, 2000, 4000, 100, 8000} {
		engine.Queue(enginetest.Reply{Usage: &enginetest.Usage{Prompt: int64(2000 * (turn + 1)), Cached: cached, Completion: 1}})
		body := fmt.Sprintf(`{"model":"coder","max_tokens":9,"messages":[{"role":"user","content":%q}]}`, strings.Repeat("code ", 1600*(turn+1)))
		d.Do(http.MethodPost, harness.Chat.Path, key, body, "X-Session-Id", "<b>one</b>/../?", "User-Agent", "claude-cli/2.1.358")
	}
	b.press("Conversations")
	b.sees("<b>one</b>/../?", "Claude Code 2.1.358")
	b.inspect("conversations")
	b.visit("/conversations/turns?conversation=%3Cb%3Eone%3C/b%3E/../%3F")
	b.sees("evicted from the engine’s cache", "1 other fall in cache reads")
	b.inspect("conversation")
}

//go:build agents

package agents

import (
	"fmt"
	"path/filepath"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestClaudeCodeKeepsLlamaServersPrefixCacheWarm(t *testing.T) {
	enginetest.Program(t, "llama-server")
	daemon := harness.Start(t, fmt.Sprintf("models:\n  - {name: coder, engine: llamacpp, source: %q, context_tokens: 131072}\n",
		filepath.Join(harness.Root(), "testdata", "tiny.gguf")))
	d := unconfigured(t, daemon)
	for _, turn := range []struct {
		name  string
		args  []string
		least float64
	}{
		{"the first conversation", []string{"Say hello to everyone in the room"}, 0},
		{"its next turn", []string{"--continue", "And once more"}, 98},
		{"a new conversation in the same folder", []string{"What does notes.txt hold, in a word?"}, 80},
	} {
		before := daemon.Usage(client)
		reported := d.usage(d.run(turn.args...).events)
		after := daemon.Usage(client)
		fresh, cached := after.Fresh-before.Fresh, after.CacheRead-before.CacheRead
		// Claude Code follows some random answers up. Those requests must not raise the share.
		prompt := (fresh + cached) / (after.Requests - before.Requests)
		share := max(0, 100*float64(prompt-fresh)/float64(prompt))
		t.Logf("%s: %d fresh tokens for a prompt of %d, so %.1f%% were cache reads", turn.name, fresh, prompt, share)
		if share < turn.least {
			t.Errorf("want at least %v%%", turn.least)
		}
		if reported != (harness.Usage{Fresh: fresh, CacheRead: cached, Output: after.Output - before.Output}) {
			t.Errorf("Claude Code reported %+v", reported)
		}
	}
}

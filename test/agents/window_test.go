//go:build agents

package agents

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// growing plays a conversation that gains step tokens with each tool call, in an engine that refuses what passes its window.
type growing struct {
	window, opening, step int64
	calls                 int

	mu        sync.Mutex
	made      int
	overflows int
	summaries []int64 // the prompt sizes at which one was asked for
}

func (g *growing) reply(a agent, req enginetest.Request) enginetest.Reply {
	g.mu.Lock()
	defer g.mu.Unlock()
	prompt := g.opening + g.step*int64(len(toolResults(req)))
	reply := enginetest.Reply{Text: []string{"Finished."}}
	switch last := gjson.GetBytes(req.Body, "messages|@reverse|0.content").String(); {
	case prompt > g.window:
		g.overflows++
		return enginetest.Reply{Status: http.StatusBadRequest, Body: fmt.Sprintf(
			`{"error":{"type":"exceed_context_size_error","n_prompt_tokens":%d,"n_ctx":%d,"message":"request (%[1]d tokens) exceeds the available context size (%[2]d tokens), try increasing it"}}`, prompt, g.window)}
	case a.name == claude.name && strings.Contains(last, "<summary>"), !gjson.GetBytes(req.Body, "tools.0").Exists():
		g.summaries = append(g.summaries, prompt)
		reply.Text = []string{"<analysis>Numbers were echoed.</analysis><summary>The task is to echo numbers. Some are done; go on with the rest.</summary>"}
	case g.made < g.calls:
		g.made++
		reply = identified(a.shell(fmt.Sprint("echo ", g.made)), g.made)
	}
	reply.Usage = &enginetest.Usage{Prompt: prompt, Completion: 10}
	return reply
}

// play runs the conversation to its end, and returns how many summaries the agent had made.
func (g *growing) play(d *desk, engine *enginetest.Engine, args ...string) int {
	engine.Script(func(req enginetest.Request) enginetest.Reply { return g.reply(d.agent, req) })
	o := d.run(append(args, "Echo some numbers")...)
	if !strings.Contains(o.output, `"Finished."`) || g.made != g.calls {
		d.t.Fatalf("it made %d of %d calls:\n%s", g.made, g.calls, o.output)
	}
	d.t.Logf("window %d, %d tool calls: %d overflows, summaries asked for at %v tokens", g.window, g.calls, g.overflows, g.summaries)
	return len(g.summaries)
}

func TestClaudeCodeCompactsOnceAsItsWindowFills(t *testing.T) {
	// The gateway believes no count far beyond a prompt's bytes, so the largest window needs a longer prompt.
	padding := strings.Repeat("Work carefully. ", 4000)
	for name, c := range map[string]struct {
		window, opening int64
		connect, args   []string
	}{
		"8k printed":  {8192, 1500, nil, []string{"--bare"}},
		"8k written":  {8192, 1500, []string{"--write"}, []string{"--bare"}},
		"32k":         {32768, 14000, []string{"--write"}, nil},
		"32k by name": {32768, 14000, []string{"--write", "--model", "coder"}, nil},
		"64k":         {65536, 14000, []string{"--write"}, nil},
		"128k":        {131072, 14000, []string{"--write"}, []string{"--append-system-prompt", padding}},
	} {
		t.Run(name, func(t *testing.T) {
			daemon, engine := serve(t, c.window)
			d := newDesk(t, claude)
			d.connect(daemon, daemon.Client(client), c.connect...)
			g := &growing{window: c.window, opening: c.opening, step: (c.window - c.opening) / 10, calls: 11}
			if g.play(d, engine, c.args...) != 1 || g.overflows > 0 || slices.Min(g.summaries) < c.window*2/3 {
				t.Error("want one compaction, late but before an overflow")
			}
		})
	}
}

func TestCodexAndOpenCodeCompactOnceAsTheirWindowFills(t *testing.T) {
	for _, a := range []agent{codex, opencode} {
		t.Run(a.name, func(t *testing.T) {
			daemon, engine := serve(t, 32768)
			d := newDesk(t, a)
			d.connect(daemon, daemon.Client(client), "--write")
			g := &growing{window: 32768, opening: 10000, step: 2500, calls: 10}
			if g.play(d, engine) != 1 || g.overflows > 0 {
				t.Error("want one compaction, before an overflow")
			}
		})
	}
}

func TestAnOverflowMakesClaudeCodeCompact(t *testing.T) {
	daemon, engine := serve(t, 32768)
	g := &growing{window: 32768, opening: 14000, step: 4000, calls: 6}
	if g.play(unconfigured(t, daemon), engine) != 1 || g.overflows == 0 {
		t.Error("want an overflow, and then one compaction")
	}
}

func TestClaudeCodesTiersReachTheAdministratorsModels(t *testing.T) {
	tiers, config := []string{"opus", "sonnet", "haiku"}, "default_model: haiku-model\nmodels:\n"
	var engines []*enginetest.Engine
	var rules []object
	for _, tier := range tiers {
		engine := enginetest.New(t, enginetest.Options{ContextTokens: 65536})
		engines, rules = append(engines, engine), append(rules, object{"pattern": "claude-" + tier + "-*", "model": tier + "-model"})
		config += fmt.Sprintf("  - {name: %s-model, engine: attached, url: %q}\n", tier, engine.URL)
	}
	daemon, d := harness.Start(t, config), newDesk(t, claude)
	daemon.Admin(http.MethodPut, "/tier-map", object{"rules": rules})
	key := daemon.Client(client)
	reaches := func(tier int, args ...string) {
		t.Helper()
		before := len(engines[tier].Requests())
		d.run(append(args, "hi")...)
		if len(engines[tier].Requests()) != before+1 {
			t.Errorf("%q did not reach %s-model", args, tiers[tier])
		}
	}
	d.connect(daemon, key, "--write", "--model", "sonnet-model")
	reaches(1)
	d.connect(daemon, key, "--write")
	reaches(0)
	reaches(1, "--model", "sonnet")
	reaches(2, "--model", "haiku")
}

// unconfigured is Claude Code with only an address and a key.
func unconfigured(t *testing.T, daemon *harness.Daemon) *desk {
	d := newDesk(t, claude)
	d.env = append(d.env, "ANTHROPIC_BASE_URL="+daemon.URL, "ANTHROPIC_AUTH_TOKEN="+daemon.Client(client))
	return d
}

//go:build agents

package agents

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"launchpad/engine/enginetest"
)

// step is a tool call, and something that its result must say.
type step struct {
	reply  enginetest.Reply
	result string
}

const patch = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-the colour is red\n+the colour is \"blue\"\n*** End Patch\n"

// claudeSteps has Claude Code read the notes, change their colour and print them.
func claudeSteps(notes string) []step {
	return []step{
		{call("Read", object{"file_path": notes}), "is red"},
		{call("Edit", object{"file_path": notes, "old_string": "red", "new_string": `"blue"`}), "updated"},
		{claude.shell("cat notes.txt"), "blue"},
	}
}

var loops = []struct {
	name  string
	agent agent
	args  []string
	steps func(notes string) []step
}{
	{"Claude Code", claude, []string{"--permission-mode", "acceptEdits"}, claudeSteps},
	{"Codex", codex, nil, func(string) []step {
		return []step{
			{codex.shell("cat notes.txt"), "is red"},
			{call("goals__get_goal", object{}), `"goal"`},
			{codex.shell("apply_patch <<'END'\n" + patch + "END\n"), "Success"},
		}
	}},
	// Codex offers its custom tool only under a name of its maker's.
	{"Codex through the tier map", codex, []string{"--model", "gpt-5.5"}, func(string) []step {
		return []step{
			{codex.shell("cat notes.txt"), "is red"},
			{call("apply_patch", object{"input": patch}), "Success"},
		}
	}},
	{"OpenCode", opencode, nil, func(notes string) []step {
		return []step{
			{call("read", object{"filePath": notes}), "is red"},
			{call("edit", object{"filePath": notes, "oldString": "red", "newString": `"blue"`}), "applied"},
			{opencode.shell("cat notes.txt"), "blue"},
		}
	}},
}

func TestAToolLoopOverTLSEditsAFileAndAgreesWithTheLedger(t *testing.T) {
	for _, loop := range loops {
		t.Run(loop.name, func(t *testing.T) {
			daemon, engine, ca := serveTLS(t, 131072)
			daemon.Admin(http.MethodPut, "/tier-map", `{"rules":[{"pattern":"gpt-*","model":"coder"}]}`)
			d := newDesk(t, loop.agent)
			d.connect(daemon, daemon.Client(client), "--write", "--ca", ca)
			steps := loop.steps(d.notes())
			engine.Script(func(req enginetest.Request) enginetest.Reply {
				n, reply := len(toolResults(req)), enginetest.Reply{Text: []string{"It is ", "blue now."}}
				if n < len(steps) {
					reply = identified(steps[n].reply, n)
					reply.Reasoning, reply.Text = []string{"One ", "more step."}, []string{"Working."}
				}
				reply.Usage = &enginetest.Usage{Prompt: enginetest.Tokens(req.Body), Cached: int64(1000 * n), Completion: int64(31 + n)}
				return reply
			})

			o := d.run(append(loop.args, "Make the colour blue")...)

			requests := engine.Requests()
			results := toolResults(requests[len(requests)-1])
			if len(requests) != len(steps)+1 || len(results) != len(steps) || !strings.Contains(o.output, "It is blue now.") {
				t.Fatalf("%d requests and %d results for %d steps:\n%s", len(requests), len(results), len(steps), o.output)
			}
			for i, s := range steps {
				if !strings.Contains(results[i].String(), s.result) {
					t.Errorf("%s returned %s", s.reply.ToolCalls[0].Name, results[i])
				}
			}
			if notes := read(t, d.notes()); notes != "the colour is \"blue\"\n" {
				t.Errorf("the file holds %q", notes)
			}
			ledger, reported := daemon.Usage(client), d.usage(o.events)
			t.Logf("%d turns; fresh, cached, output: the agent %d, %d, %d; the ledger %d, %d, %d", ledger.Requests,
				reported.Fresh, reported.CacheRead, reported.Output, ledger.Fresh, ledger.CacheRead, ledger.Output)
			reported.Requests = int64(len(requests))
			reported.Cost = ledger.Cost
			if reported != ledger || ledger.CacheRead == 0 {
				t.Error("the counts differ")
			}
		})
	}
}

func TestASpentLimitStopsAnAgentAtOnce(t *testing.T) {
	// OpenCode tries any 429 six times, and is told not to wait between them.
	for a, attempts := range map[*agent]int64{&claude: 1, &codex: 1, &opencode: 6} {
		t.Run(a.name, func(t *testing.T) {
			daemon, engine := serve(t, 131072)
			key, d := daemon.Client(client), newDesk(t, *a)
			d.connect(daemon, key, "--write")
			engine.Queue(enginetest.Reply{Usage: &enginetest.Usage{Prompt: 100_000, Completion: 1}})
			prompt := strings.Repeat("word", 100_000)
			daemon.Do(http.MethodPost, "/v1/chat/completions", key, `{"model":"coder","messages":[{"role":"user","content":"`+prompt+`"}]}`)
			daemon.Limit(client, "month", "0.01")

			start := time.Now()
			o := d.try("hi")

			refused := daemon.Totals(client).Get("refused_requests").Int()
			t.Logf("stopped after %.1f s; refused requests: %d", time.Since(start).Seconds(), refused)
			if o.err == nil || refused != attempts || len(engine.Requests()) != 1 || !strings.Contains(o.output, "limit") {
				t.Errorf("exit: %v\n%s", o.err, o.output)
			}
		})
	}
}

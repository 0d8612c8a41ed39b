//go:build agents

package agents

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// forecaster is a model that thinks, calls its tool if it has one, and then repeats the result.
func forecaster(request enginetest.Request) enginetest.Reply {
	body := gjson.ParseBytes(request.Body)
	last := body.Get("messages.@reverse.0")
	reply := enginetest.Reply{Text: []string{"Fi", "ne"}}
	switch {
	case last.Get("role").Str == "tool":
		reply.Text = []string{last.Get("content").Str}
	case body.Get("tools").Exists():
		reply = enginetest.Reply{ToolCalls: []enginetest.ToolCall{{Name: "weather", Arguments: `{"city":"Oslo"}`}}}
	case body.Get("response_format").Exists():
		reply.Text = []string{`{"city":"Oslo"}`}
	}
	if last.Exists() {
		reply.Reasoning = []string{"Let me see."}
	}
	tokens := enginetest.Tokens(request.Body)
	reply.Usage = &enginetest.Usage{Prompt: tokens, Cached: tokens / 3, Completion: 7}
	return reply
}

// TestSDKs runs each script of the sdks folder with the environment that launchpad connect gives it.
func TestSDKs(t *testing.T) {
	engine := enginetest.New(t, enginetest.Options{OwnedBy: "vllm", Tokenize: true, ContextTokens: 32_768})
	engine.Script(forecaster)
	daemon := harness.Start(t, harness.Attached(engine.URL))
	folder := filepath.Join(harness.Root(), "test", "agents")
	python := filepath.Join(folder, ".venv", "bin", "python")
	for _, c := range []struct{ setUp, program, script string }{
		{"anthropic", python, "with_anthropic.py"}, {"openai", python, "with_openai.py"}, {"openai", "node", "with_vercel.mjs"},
	} {
		t.Run(c.script, func(t *testing.T) {
			d := newDesk(t, agent{name: c.setUp})
			d.connect(daemon, daemon.Client(c.script))
			ctx, cancel := context.WithTimeout(t.Context(), longestRun)
			defer cancel()
			cmd := exec.CommandContext(ctx, c.program, filepath.Join(folder, "sdks", c.script))
			var complaints bytes.Buffer
			cmd.Env = d.env
			cmd.Stderr = &complaints
			out, err := cmd.Output()
			if err != nil {
				t.Fatalf("%v: %s", err, &complaints)
			}

			ledger := daemon.Usage(c.script)
			reported := harness.Usage{Cost: ledger.Cost}
			for line := range strings.Lines(string(out)) {
				usage := gjson.Parse(line)
				reported.Requests++
				reported.Fresh += usage.Get("input").Int() - usage.Get("cached").Int()
				reported.CacheRead += usage.Get("cached").Int()
				reported.Output += usage.Get("output").Int()
			}
			if reported != ledger || ledger.Requests == 0 {
				t.Errorf("the SDK reports %+v, and the ledger has %+v", reported, ledger)
			}
			t.Logf("both have %+v", ledger)
		})
	}
}

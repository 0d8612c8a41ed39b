//go:build agents

package agents

import (
	"fmt"
	"strings"
	"testing"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/test/engines"
)

// vLLM says what the last script in its prompt holds, so each tool's result carries the model's next turn.
func TestClaudeCodeRunsAToolLoopOnTheRealVLLM(t *testing.T) {
	daemon := engines.StartDaemon(t)
	engines.MustDeploy(t, daemon, engine.Spec{Engine: driver.VLLM, Source: engines.AgentModel(t)})
	d := newDesk(t, claude)
	d.connect(daemon, daemon.Client(client), "--write")
	runs := func(command string) string {
		return engines.Script(fmt.Sprintf("One step.</think><tool_call>\n<function=Bash>\n<parameter=command>\n%s\n</parameter>\n</function>\n</tool_call>", command))
	}
	write(t, d.project+"/second", runs("echo blue > notes.txt && cat third"))
	write(t, d.project+"/third", engines.Script("Done.</think>It is blue now."))

	o := d.run("--permission-mode", "acceptEdits", runs("cat second"))

	if notes := read(t, d.notes()); notes != "blue\n" || !strings.Contains(o.events[len(o.events)-1].Get("result").Str, "It is blue now.") {
		t.Fatalf("the file holds %q after:\n%s", notes, o.output)
	}
	ledger, reported := daemon.Usage(client), d.usage(o.events)
	t.Logf("%d turns; fresh, cached, output: %d, %d, %d", ledger.Requests, ledger.Fresh, ledger.CacheRead, ledger.Output)
	reported.Requests = 3
	reported.Cost = ledger.Cost
	// The second and third turns each read nearly all of the first from the cache.
	if reported != ledger || ledger.CacheRead < ledger.Fresh*18/10 {
		t.Errorf("the agent counted %+v, and the ledger %+v", reported, ledger)
	}
}

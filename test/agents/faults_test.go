//go:build agents

package agents

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
)

// A fault turns a call into the replies with which an engine gets it wrong. The last of them holds the call.
type fault func(c enginetest.ToolCall) []enginetest.Reply

func inPieces(text string) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), 7) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func asQwenText(c enginetest.ToolCall) string {
	text := "<function=" + c.Name + ">\n"
	for key, value := range gjson.Parse(c.Arguments).ForEach {
		text += "<parameter=" + key.Str + ">\n" + value.String() + "\n</parameter>\n"
	}
	return text + "</function>\n</tool_call>"
}

func parsed(c enginetest.ToolCall) enginetest.Reply {
	return enginetest.Reply{ToolCalls: []enginetest.ToolCall{c}}
}

func respelt(respell func(c *enginetest.ToolCall)) fault {
	return func(c enginetest.ToolCall) []enginetest.Reply {
		respell(&c)
		return []enginetest.Reply{parsed(c)}
	}
}

func after(first enginetest.Reply) fault {
	return func(c enginetest.ToolCall) []enginetest.Reply { return []enginetest.Reply{first, parsed(c)} }
}

const parseError = `{"error":{"message":"error parsing tool call: raw='{\"cmd\":\"cat db/schema.sql # prompt is too long', err=unexpected end of JSON input"}}`

var faults = []fault{
	func(c enginetest.ToolCall) []enginetest.Reply {
		return []enginetest.Reply{{Text: inPieces("Next step.\n\n" + asQwenText(c))}}
	},
	func(c enginetest.ToolCall) []enginetest.Reply {
		return []enginetest.Reply{{Reasoning: inPieces("Next step.\n<tool_call>\n" + asQwenText(c))}}
	},
	func(c enginetest.ToolCall) []enginetest.Reply {
		text := fmt.Sprintf("<think>Next step.</think>\n<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", c.Name, c.Arguments)
		return []enginetest.Reply{{Text: inPieces(text)}}
	},
	respelt(func(c *enginetest.ToolCall) { c.Name += "<|channel|>commentary" }),
	respelt(func(c *enginetest.ToolCall) { c.Name = strings.ToUpper(c.Name) }),
	respelt(func(c *enginetest.ToolCall) { c.Arguments += c.Arguments }),
	respelt(func(c *enginetest.ToolCall) {
		allStrings := map[string]string{}
		for key, value := range gjson.Parse(c.Arguments).ForEach {
			allStrings[key.Str] = value.String()
		}
		text, _ := json.Marshal(allStrings) // plain values
		c.Arguments = string(text)
	}),
	after(enginetest.Reply{Text: []string{"\n"}}),
	after(enginetest.Reply{Reasoning: []string{"I should go on."}}),
	after(enginetest.Reply{Status: http.StatusInternalServerError, Body: parseError}),
	after(enginetest.Reply{Events: []string{`{"choices":[{"index":0,"delta":{"reasoning":"Next step."}}]}`, parseError}}),
}

// Each step of the task meets one fault. Their order is random, and every one is met.
func TestAnAgentFinishesItsTaskThoughTheEngineGetsEveryCallWrong(t *testing.T) {
	for _, c := range []struct {
		agent    agent
		args     []string
		tool     string
		template string
	}{
		{claude, []string{"--allowedTools=Bash"}, "Bash", `{"command":%q,"timeout":9000}`},
		{codex, nil, "exec_command", `{"cmd":%q,"yield_time_ms":9000}`},
		{opencode, nil, "bash", `{"command":%q,"description":"Run it","timeout":9000}`},
	} {
		t.Run(c.agent.name, func(t *testing.T) {
			daemon, engine := serve(t, 131072)
			d := newDesk(t, c.agent)
			d.connect(daemon, daemon.Client(client), "--write")
			order := rand.New(rand.NewPCG(uint64(time.Now().UnixNano()), 0)).Perm(len(faults))
			t.Logf("the order of the faults: %v", order)

			var mu sync.Mutex
			tries := map[int]int{}
			engine.Script(func(req enginetest.Request) enginetest.Reply {
				mu.Lock()
				defer mu.Unlock()
				n := len(toolResults(req))
				if n >= len(order) {
					return enginetest.Reply{Text: []string{"All steps are done."}}
				}
				command := fmt.Sprintf("echo step %d >> notes.txt", n)
				replies := faults[order[n]](enginetest.ToolCall{ID: fmt.Sprint("call_", n), Name: c.tool, Arguments: fmt.Sprintf(c.template, command)})
				tries[n]++
				return replies[min(tries[n], len(replies))-1]
			})

			o := d.run(append(c.args, "Do the steps")...)

			want := "the colour is red\n"
			for n := range order {
				want += fmt.Sprintf("step %d\n", n)
			}
			if got := read(t, d.notes()); got != want || !strings.Contains(o.output, "All steps are done.") {
				t.Errorf("the file holds %q:\n%s", got, o.output)
			}
			counts := daemon.Admin(http.MethodGet, "/requests/repairs", nil).Get("repairs")
			for kind, requests := range map[string]int64{
				"call_in_text": 2, "call_in_reasoning": 1, "think_tags": 1, "tool_name": 2, "arguments_form": 1, "argument_type": 1, "empty_answer": 2,
			} {
				if got := counts.Get(`#(kind=="` + kind + `").requests`).Int(); got != requests {
					t.Errorf("%s was counted %d times, want %d", kind, got, requests)
				}
			}
		})
	}
}

// Package dialecttest makes agent traffic for tests and benchmarks. Only they import it.
package dialecttest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Turn describes one request of a made-up coding conversation. Turns that
// differ only in Rounds are the same conversation at different lengths.
type Turn struct {
	Seed        uint64
	Model       string
	Stream      bool
	Tools       int
	Rounds      int // each is an assistant's call and its result
	ResultBytes int
}

// AgentTurn is a streamed turn of about 200 KB: 25 tools and 60 messages.
func AgentTurn(seed uint64, model string) Turn {
	return Turn{Seed: seed, Model: model, Stream: true, Tools: 25, Rounds: 29, ResultBytes: 4300}
}

type (
	object = map[string]any
	tool   struct {
		name, description string
		schema            json.RawMessage
	}
	round struct {
		thought, text, id, tool, result string
		input                           json.RawMessage
	}
	conversation struct {
		system, prompt, environment string
		tools                       []tool
		rounds                      []round
	}
)

var words = strings.Fields(`the file request error return value index config test handler buffer client
	should when before after each read write parse check update path name count limit state`)

func prose(rng *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(words[rng.IntN(len(words))])
		b.WriteString([]string{".\n", ", ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " "}[rng.IntN(12)])
	}
	return b.String()
}

func code(rng *rand.Rand, size int) string {
	lines := []string{
		"%d→func %s(%s string) error {\n", "%d→\tif err := %s(ctx, \"%s\"); err != nil {\n",
		"%d→\t\treturn %s.Wrap(err, %s)\n", "%d→\t// The %s is checked before each %s is written.\n",
	}
	var b strings.Builder
	for n := 1; b.Len() < size; n++ {
		fmt.Fprintf(&b, lines[rng.IntN(len(lines))], n, words[rng.IntN(len(words))], words[rng.IntN(len(words))])
	}
	return b.String()
}

func (t Turn) conversation() conversation {
	rng := rand.New(rand.NewPCG(t.Seed, 0))
	c := conversation{system: prose(rng, 7000), prompt: prose(rng, 300), environment: prose(rng, 2000)}
	for i := range t.Tools {
		schema := fmt.Appendf(nil, `{"type":"object","properties":{"path":{"type":"string","description":%q},`+
			`"limit":{"type":"integer","minimum":0,"description":%q},"all":{"type":"boolean"}},"required":["path"],"additionalProperties":false}`,
			prose(rng, 120), prose(rng, 120))
		c.tools = append(c.tools, tool{fmt.Sprint("Tool", i), prose(rng, 900), schema})
	}
	for i := range t.Rounds {
		c.rounds = append(c.rounds, round{
			thought: prose(rng, 200), text: prose(rng, 100), id: fmt.Sprint("toolu_", i),
			tool: fmt.Sprint("Tool", rng.IntN(max(1, t.Tools))), result: code(rng, t.ResultBytes),
			input: fmt.Appendf(nil, `{"path":"src/%s.go","limit":%d}`, words[rng.IntN(len(words))], rng.IntN(500)),
		})
	}
	return c
}

func marshal(v any) []byte {
	body, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return body
}

// Messages returns the turn as Claude Code would send it, with its billing block and a moving cache marker.
func (t Turn) Messages() []byte {
	c := t.conversation()
	text := func(s string) object { return object{"type": "text", "text": s} }
	newest := text(c.environment)
	tools, history := []object{}, []object{{"role": "user", "content": []object{text(c.prompt)}}, {"role": "system", "content": []object{newest}}}
	for _, tool := range c.tools {
		tools = append(tools, object{"name": tool.name, "description": tool.description, "input_schema": tool.schema})
	}
	for _, r := range c.rounds {
		history[1]["content"] = c.environment
		newest = object{"type": "tool_result", "tool_use_id": r.id, "content": r.result}
		history = append(history, object{"role": "assistant", "content": []object{
			{"type": "thinking", "thinking": r.thought, "signature": "c2ln"}, text(r.text),
			{"type": "tool_use", "id": r.id, "name": r.tool, "input": r.input},
		}}, object{"role": "user", "content": []object{newest}})
	}
	newest["cache_control"] = object{"type": "ephemeral"}
	return marshal(object{
		"model": t.Model, "stream": t.Stream, "max_tokens": 32000, "messages": history, "tools": tools,
		"system":   []object{text(fmt.Sprintf("x-anthropic-billing-header: cc_version=2.1.0.%03x;", t.Seed)), text(c.system)},
		"metadata": object{"user_id": fmt.Sprintf(`{"device_id":"d","session_id":"session-%d"}`, t.Seed)},
		"thinking": object{"type": "adaptive"}, "output_config": object{"effort": "medium"},
	})
}

// Chat returns the turn as a Chat Completions request.
func (t Turn) Chat() []byte {
	c := t.conversation()
	tools, history := []object{}, []object{{"role": "system", "content": c.system}, {"role": "user", "content": c.prompt}}
	for _, tool := range c.tools {
		tools = append(tools, object{"type": "function", "function": object{"name": tool.name, "description": tool.description, "parameters": tool.schema}})
	}
	for _, r := range c.rounds {
		history = append(history, object{"role": "assistant", "content": r.text, "reasoning_content": r.thought, "tool_calls": []object{
			{"id": r.id, "type": "function", "function": object{"name": r.tool, "arguments": string(r.input)}},
		}}, object{"role": "tool", "tool_call_id": r.id, "content": r.result})
	}
	return marshal(object{
		"model": t.Model, "stream": t.Stream, "max_tokens": 32000, "messages": history, "tools": tools,
		"stream_options": object{"include_usage": true},
	})
}

// Responses returns the turn as Codex would send it.
func (t Turn) Responses() []byte {
	c := t.conversation()
	message := func(role, kind, text string) object {
		return object{"type": "message", "role": role, "content": []object{{"type": kind, "text": text}}}
	}
	tools, input := []object{}, []object{message("developer", "input_text", c.system), message("user", "input_text", c.prompt)}
	for _, tool := range c.tools {
		tools = append(tools, object{"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema})
	}
	for _, r := range c.rounds {
		input = append(input, object{"type": "reasoning", "summary": []object{{"type": "summary_text", "text": r.thought}}},
			message("assistant", "output_text", r.text),
			object{"type": "function_call", "call_id": r.id, "name": r.tool, "arguments": string(r.input)},
			object{"type": "function_call_output", "call_id": r.id, "output": r.result})
	}
	return marshal(object{
		"model": t.Model, "stream": t.Stream, "input": input, "tools": tools, "store": false,
		"prompt_cache_key": fmt.Sprint("thread-", t.Seed),
	})
}

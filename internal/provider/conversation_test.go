package provider_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/provider/providertest"
)

const local = "local"

var tools = map[dialect.Codec]string{
	asMessages:  `"tools":[{"name":"ls","input_schema":{"type":"object"}}]`,
	asChat:      `"tools":[{"type":"function","function":{"name":"ls"}}]`,
	asResponses: `"tools":[{"type":"function","name":"ls"}]`,
}

// agent keeps a conversation as its dialect's clients do: it sends back each answer as it came, and a result for each call.
type agent struct {
	*world
	codec   dialect.Codec
	history []string
}

func (a *agent) members() string {
	field := map[bool]string{true: `"input"`, false: `"messages"`}[a.codec == asResponses]
	return tools[a.codec] + "," + field + `:[{"role":"user","content":"go"}` + strings.Join(a.history, "") + "]"
}

// turn has a model think, and call two tools. The local one repeats Kimi's ids, and writes blank text.
func (a *agent) turn(model string, streams bool) (r result) {
	a.t.Helper()
	if model == local {
		req := read(a.codec, a.members())
		r.sent = string(chat.Server{}.AppendRequest(nil, req, dialect.Sending{}))
		r.out, _, _ = relay(chat.Server{}, a.codec.NewWriter(req, dialect.Head{ID: fmt.Sprint(len(a.history))}), []byte(
			`{"choices":[{"finish_reason":"tool_calls","message":{"reasoning_content":"local thought","content":"\n\n","tool_calls":[
			{"id":"functions.ls:0","function":{"name":"ls","arguments":"{}"}},{"id":"functions.ls:0","function":{"name":"ls","arguments":"{}"}}]}}]}`))
	} else {
		a.mock(model).Next(providertest.Reply{Thinking: "thought of " + model, Text: "Looking.", Calls: []providertest.Call{
			{Name: "ls", Arguments: `{"path":"a"}`}, {Name: "ls", Arguments: `{}`},
		}})
		r = a.ok(a.try(model, a.codec, a.members(), dialect.Sending{Stream: streams}, nil))
	}
	add := func(format string, args ...any) { a.history = append(a.history, ","+fmt.Sprintf(format, args...)) }
	answer := gjson.Parse(r.out)
	var ids []gjson.Result
	switch a.codec {
	case asMessages:
		ids = answer.Get(`content.#(type=="tool_use")#.id`).Array()
		add(`{"role":"assistant","content":%s}`, answer.Get("content").Raw)
		add(`{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":"x"},{"type":"tool_result","tool_use_id":%q}]}`, ids[0], ids[1])
	case asChat:
		ids = answer.Get("choices.0.message.tool_calls.#.id").Array()
		add("%s", answer.Get("choices.0.message").Raw)
		add(`{"role":"tool","tool_call_id":%q,"content":"x"},{"role":"tool","tool_call_id":%q,"content":""}`, ids[0], ids[1])
	default:
		ids = answer.Get(`output.#(type=="function_call")#.call_id`).Array()
		add("%s", strings.Trim(answer.Get("output").Raw, "[]"))
		add(`{"type":"function_call_output","call_id":%q,"output":"x"},{"type":"function_call_output","call_id":%q,"output":""}`, ids[0], ids[1])
	}
	return r
}

func TestAConversationMovesBetweenAnyModels(t *testing.T) {
	w, all, random := newWorld(t), append([]string{local}, models...), rand.New(rand.NewPCG(1, 2))
	for _, c := range codecs {
		for range 6 {
			a := &agent{world: w, codec: c}
			for range 12 {
				model := all[random.IntN(len(all))]
				sent := a.turn(model, random.IntN(2) == 0).sent // the stand-in refuses ids and signatures that are not its own
				if !json.Valid([]byte(sent)) || strings.Contains(sent, dialect.Minted) {
					t.Fatalf("%s to %s: sent %s", c.Name(), model, sent)
				}
				if takesText := model == local || c == asChat && model == "compatible/kimi"; !takesText && strings.Contains(sent, "local thought") {
					t.Fatalf("%s to %s: another model's reasoning was sent: %s", c.Name(), model, sent)
				}
			}
		}
	}
}

func TestReasoningReturnsToItsIssuerAlone(t *testing.T) {
	w := newWorld(t)
	for model, proof := range map[string]string{
		claude: providertest.Sign("thought of " + claude), "openai/gpt-5.6-sol": providertest.Sign("reasoning"),
		"gemini/gemini-3-pro": providertest.Sign("ls"), "compatible/kimi": `"reasoning_content":"thought of compatible/kimi"`,
	} {
		for _, c := range codecs {
			a := &agent{world: w, codec: c}
			a.turn(model, true)
			for _, next := range models {
				kept := c != asChat || next == "gemini/gemini-3-pro" || next == "compatible/kimi"
				if sent := a.turn(next, false).sent; strings.Contains(sent, proof) != (next == model && kept) {
					t.Errorf("%s, from %s to %s: sent %s", c.Name(), model, next, sent)
				}
			}
		}
	}
}

func TestAnEngineGetsItsOwnCallIDsBackAfterAProvider(t *testing.T) {
	w := newWorld(t)
	for _, c := range codecs {
		a := &agent{world: w, codec: c}
		a.turn(local, false)
		first := gjson.Get(a.turn(claude, true).sent, "messages.1.content.#.id").Raw
		expect(t, a.turn(local, false).sent, "messages.1.tool_calls.0.id", `"functions.ls:0"`, "messages.2.tool_call_id", `"functions.ls:0"`,
			"messages.4.reasoning_content", `"thought of `+claude+`"`)
		expect(t, a.turn(claude, true).sent, "messages.1.content.#.id", first)
	}
}

func TestIDsFromOutsideAreMadeLegalAndDistinct(t *testing.T) {
	const loop = `{"role":"assistant","content":[{"type":"thinking","thinking":"x","signature":""},{"type":"tool_use","id":"functions.ls:0","name":"ls","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"functions.ls:0"}]}`
	w := newWorld(t)
	for _, model := range models {
		w.ask(model, asMessages, tools[asMessages]+`,"messages":[{"role":"user","content":"go"},`+loop+`,`+loop+`,
			{"role":"assistant","content":[{"type":"thinking","thinking":"only this"}]},{"role":"user","content":"and?"}]`)
	}
}

func TestAThinkingBudgetWaitsOutAnotherModelsToolLoop(t *testing.T) {
	const model = "anthropic/claude-haiku-4-5"
	const thinking = `,"thinking":{"type":"enabled","budget_tokens":2000},"context_management":{"edits":[{"type":"clear_thinking_20251015","keep":"all"}]}`
	a := &agent{world: newWorld(t), codec: asMessages}
	a.turn(local, false)
	r := a.ask(model, asMessages, a.members()+thinking)
	expect(t, r.sent, "thinking", "", "context_management.edits", "[]")
	if len(r.fit.Notices) != 1 {
		t.Errorf("notices: %q", r.fit.Notices)
	}
	a.history = append(a.history, `,{"role":"assistant","content":"Done."},{"role":"user","content":"More."}`)
	a.turn(model, true)
	expect(t, a.ask(model, asMessages, a.members()+thinking).sent, "thinking.budget_tokens", "2000", "context_management.edits.#", "1")
}

func TestASignatureThatPassedThroughGoesToNoOtherProviderOfItsKind(t *testing.T) {
	const other = "other/claude-opus-5-5"
	w := newWorld(t)
	w.mocks["other"] = providertest.New(t, "anthropic")
	must(w.Add(w.mocks["other"].Settings("other")))
	for _, streams := range []bool{false, true} {
		a := &agent{world: w, codec: asMessages}
		a.turn(claude, streams)
		a.turn(other, streams)
		for _, next := range []string{claude, other} {
			sent := a.turn(next, streams).sent
			for _, issuer := range []string{claude, other} {
				if strings.Contains(sent, providertest.Sign("thought of "+issuer)) != (issuer == next) {
					t.Errorf("from %s to %s: sent %s", issuer, next, sent)
				}
			}
		}
	}
}

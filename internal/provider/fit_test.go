package provider_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/provider/providertest"
)

func TestEveryProviderTakesAnyHistory(t *testing.T) {
	w, random := newWorld(t), rand.New(rand.NewPCG(3, 4))
	for range 25 {
		history := dialecttest.RandomHistory(random, 1+random.IntN(6))
		for _, c := range codecs {
			for _, model := range models {
				if lost := history.Lost(w.ask(model, c, history.Members(c.Name())).sent); lost != "" {
					t.Fatalf("%s to %s: lost %s of %s", c.Name(), model, lost, history.Members(c.Name()))
				}
			}
		}
	}
}

func TestBlankTextNeverReachesAnthropic(t *testing.T) {
	const (
		calling = `{"role":"user","content":"go"},{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"ls","input":{}}]},`
		blank   = `{"type":"text","text":"\n "}`
		marker  = `"cache_control":{"type":"ephemeral"}`
		note    = `[{"type":"text","text":"(no content)"}]`
	)
	w := newWorld(t)
	for members, want := range map[string][]string{
		`"messages":[` + calling + `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[` + blank + `]}]}]`: {"messages.2.content.0.content", note},
		`"messages":[` + calling + `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":true}]}]`:           {"messages.2.content.0.content", note},
		`"messages":[` + calling + `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"},{"type":"text","text":"",` + marker + `}]}]`: {
			"messages.2.content", `[{"type":"tool_result","tool_use_id":"a",` + marker + `}]`,
		},
		`"messages":[{"role":"user","content":""},{"role":"assistant","content":""}]`: {"messages.#.content", "[" + note + "]"},
		`"system":[` + blank + `,{"type":"text","text":"a"}]`:                         {"system.#.text", `["a"]`},
		`"system":" "`: {"system", ""},
	} {
		expect(t, w.ask(claude, asMessages, tools[asMessages]+","+members).sent, want...)
	}
}

func TestALoopThatMovesToKimiHasReasoningInEachTurn(t *testing.T) {
	for _, c := range codecs {
		a := &agent{world: newWorld(t), codec: c}
		a.turn(claude, true)
		a.turn("openai/gpt-4.1", true)
		r := a.turn("compatible/kimi", true)
		for _, m := range gjson.Get(r.sent, `messages.#(role=="assistant")#`).Array() {
			if strings.TrimSpace(m.Get("reasoning_content").Str) == "" {
				t.Errorf("%s: sent %s", c.Name(), m)
			}
		}
		if !slices.Contains(r.fit.Repairs, repair.MissingReasoning) {
			t.Errorf("%s: repairs %v", c.Name(), r.fit.Repairs)
		}
	}
}

func toolIn(c dialect.Codec, name, schema, more string) string {
	return fmt.Sprintf(map[dialect.Codec]string{
		asMessages:  `"tools":[{"name":%q,"input_schema":%s%s}]`,
		asChat:      `"tools":[{"type":"function","function":{"name":%q,"parameters":%s%s}}]`,
		asResponses: `"tools":[{"type":"function","name":%q,"parameters":%s%s}]`,
	}[c], name, schema, more)
}

func TestAToolIsCalledByItsOwnNameWhateverTheProviderTakes(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"mcp__" + strings.Repeat("server_", 9) + "get_all", "files.read", strings.Repeat("x", 140)} {
		for _, c := range codecs {
			for _, model := range models {
				members := toolIn(c, name, `{"type":"object"}`, "")
				tool := gjson.Get(w.ask(model, c, members).sent, "tools.0")
				w.mock(model).Next(providertest.Reply{Calls: []providertest.Call{{Name: tool.Get("name").Str + tool.Get("function.name").Str, Arguments: "{}"}}})
				if out := w.ask(model, c, members).out; !strings.Contains(out, `"name":"`+name+`"`) {
					t.Errorf("%s to %s: got %s", c.Name(), model, out)
				}
			}
		}
	}
}

// oddSchemas each have the argument "a".
var oddSchemas = []string{
	`{"type":"object","properties":{"a":{"type":"array"}}}`,
	`{"properties":{"a":{"type":"array","items":[{"type":"string"},{"type":"array"}]}}}`,
	`{"type":"object","properties":{"a":{"type":"string"},"required":["a"]}}`,
	`{"type":"object","properties":{"a":{"type":"Int","required":true,"minimum":1,"exclusiveMinimum":true},"b":"string"},"required":null}`,
	`{"oneOf":[{"properties":{"a":{"const":"x"}},"required":["a"]},{"$ref":"#/$defs/B"}],"$defs":{"B":{"properties":{"b":{"type":["string","null"]}}}}}`,
	`{"$ref":"#/$defs/N","$defs":{"N":{"type":"object","properties":{"a":{"type":"array","maxItems":3,"minItems":2,"items":{"$ref":"#/$defs/N"}}}}}}`,
	`{"allOf":[{"properties":{"a":{"$ref":"#/$defs/Gone"}}},{"properties":{"$filter":{"type":"string"}},"additionalProperties":false}]}`,
	`{"$schema":"x","type":"object","properties":{"a":{"oneOf":[{"type":"integer","multipleOf":2},{"type":"object","additionalProperties":{"type":"array"}}]}}}`,
}

func TestEveryProviderTakesAnySchema(t *testing.T) {
	w := newWorld(t)
	for _, schema := range oddSchemas {
		for _, model := range models {
			for _, c := range codecs {
				for _, strict := range []string{"", `,"strict":true`} {
					tool := gjson.Get(w.ask(model, c, toolIn(c, "f", schema, strict)).sent, "tools.0")
					if tool.Get("[input_schema,parameters,function.parameters].0.properties.a").Raw == "" {
						t.Errorf("%s to %s: %s lost its argument: %s", c.Name(), model, schema, tool)
					}
				}
			}
			w.ask(model, asMessages, `"output_config":{"format":{"type":"json_schema","schema":`+schema+`}}`)
			w.ask(model, asChat, `"response_format":{"type":"json_schema","json_schema":{"name":"x","strict":true,"schema":`+schema+`}}`)
		}
	}
}

func TestASoundSchemaIsSentAsItWasWritten(t *testing.T) {
	const schema = `{"type":"object", "properties":{"z":{"$ref":"#/$defs/Z"},"required":{"type":"boolean"}},"required":["z","required"],` +
		`"additionalProperties":false,"$defs":{"Z":{"type":["string","null"],"pattern":"^a+$"}}}`
	w := newWorld(t)
	for _, model := range []string{claude, "openai/gpt-4.1", "compatible/any"} {
		for _, c := range codecs {
			r := w.ask(model, c, toolIn(c, "f", schema, `,"strict":true`))
			if !strings.Contains(r.sent, schema) || !strings.Contains(r.sent, `"strict":true`) || len(r.fit.Repairs) > 0 {
				t.Errorf("%s to %s: %v in %s", c.Name(), model, r.fit.Repairs, r.sent)
			}
		}
	}
}

func TestWhatAnthropicCannotEnforceIsSaidInWords(t *testing.T) {
	w := newWorld(t)
	format := func(schema string) string {
		return `"output_config":{"format":{"type":"json_schema","schema":` + schema + `}}`
	}
	r := w.ask(claude, asMessages, format(`{"type":"object","properties":{"n":{"type":"integer","description":"Age.","minimum":0,"maximum":9}}}`))
	expect(t, r.sent, "output_config.format.schema",
		`{"type":"object","properties":{"n":{"type":"integer","description":"Age. (minimum: 0; maximum: 9)"}},"additionalProperties":false}`)
	r = w.ask(claude, asMessages, format(`{"type":"object","additionalProperties":{"type":"integer"}}`))
	if gjson.Get(r.sent, "output_config").Exists() || !strings.Contains(gjson.Get(r.sent, "system").Raw, "additionalProperties") || len(r.fit.Notices) != 1 {
		t.Errorf("%q for %s", r.fit.Notices, r.sent)
	}
}

func TestAForcedCallBecomesAnInstructionWhereItIsRefused(t *testing.T) {
	w := newWorld(t)
	for c, choice := range map[dialect.Codec]string{asMessages: `{"type":"tool","name":"ls"}`, asChat: `"required"`, asResponses: `{"type":"function","name":"ls"}`} {
		for id, refuses := range map[string]bool{"opus-5-5": true, "fable-5-1": true, "sonnet-5-6": true, "sonnet-5": false, "haiku-5-5": false} {
			r := w.ask("anthropic/claude-"+id, c, tools[c]+`,"tool_choice":`+choice)
			told := strings.Contains(r.sent, "Answer by calling") && slices.Contains(r.fit.Repairs, repair.ForcedCall)
			if told != refuses || (gjson.Get(r.sent, "tool_choice.type").Str == "auto") != refuses {
				t.Errorf("%s to %s: sent %s", c.Name(), id, r.sent)
			}
		}
	}
}

package dialect_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
)

var strictTemplates = map[string]dialect.Template{
	"lenient": {},
	"mistral": {Alternates: true, CallIDs: dialect.NineCharacterIDs},
	"llama":   {SingleCall: true},
	"gpt-oss": {SingleCall: true, NoTextBesideReasoning: true},
	"gemma":   {Alternates: true, NoToolRole: true, NoSystemRole: true},
	"kimi":    {CallIDs: dialect.NumberedIDs},
}

var idForms = map[dialect.CallIDForm]*regexp.Regexp{
	"":                       regexp.MustCompile(``),
	dialect.NineCharacterIDs: regexp.MustCompile(`^[a-zA-Z0-9]{9}$`),
	dialect.NumberedIDs:      regexp.MustCompile(`^functions\.ls:\d+$`),
}

// faultOf says which rule a request's messages break, or returns "".
func faultOf(sent string, rules dialect.Template) string {
	var open []string
	speaker, previous := "assistant", ""
	for i, m := range gjson.Get(sent, "messages").Array() {
		role, calls := m.Get("role").Str, m.Get("tool_calls.#.id").Array()
		answered := slices.Index(open, m.Get("tool_call_id").Str)
		switch {
		case role == "system" && (i > 0 || rules.NoSystemRole), rules.NoToolRole && (role == "tool" || len(calls) > 0):
			return "a role that the template lacks"
		case role == "tool" && answered < 0, role != "tool" && len(open) > 0:
			return "a call and its result are apart"
		case role == previous && role != "tool":
			return "a role repeats"
		case rules.SingleCall && len(calls) > 1:
			return "parallel calls"
		case rules.NoTextBesideReasoning && len(calls) > 0 && m.Get("content").Str != "" && m.Get("reasoning").Exists():
			return "text beside reasoning"
		case role == "tool":
			open = slices.Delete(open, answered, answered+1)
		case rules.Alternates && role != "system" && len(calls) == 0:
			if role == speaker || strings.TrimSpace(m.Get("content").String()) == "" {
				return "turns do not alternate, or one is empty"
			}
			speaker = role
		}
		for _, id := range calls {
			if !idForms[rules.CallIDs].MatchString(id.Str) {
				return "an id of the wrong form"
			}
			open = append(open, id.Str)
		}
		previous = role
	}
	if len(open) > 0 {
		return "a call has no result"
	}
	return ""
}

func TestAnyHistoryFitsEachTemplateAndLosesNoText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 150 {
		history := dialecttest.RandomHistory(random, 8)
		for _, c := range codecs {
			req := read(t, c, history.Members(c.Name()))
			for name, rules := range strictTemplates {
				sent := send(t, req, dialect.Profile{Template: rules, Vision: true})
				if fault := faultOf(sent, rules); fault != "" {
					t.Fatalf("%s to %s: %s\nsent %s\nfrom %s", c.Name(), name, fault, sent, req.Body)
				}
				if lost := history.Lost(sent); lost != "" {
					t.Fatalf("%s to %s: lost %s\nsent %s", c.Name(), name, lost, sent)
				}
			}
		}
	}
}

func TestAFittedHistoryOnlyGrows(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		history := dialecttest.RandomHistory(random, 6)
		longer := slices.Concat(history, dialecttest.History{{Role: "assistant", Text: "then"}}, dialecttest.RandomHistory(random, 4))
		for _, c := range codecs {
			for name, rules := range strictTemplates {
				before := send(t, read(t, c, history.Members(c.Name())), dialect.Profile{Template: rules, Vision: true})
				after := send(t, read(t, c, longer.Members(c.Name())), dialect.Profile{Template: rules, Vision: true})
				if !strings.HasPrefix(after, prompt(before)) {
					t.Fatalf("%s to %s: the later turn does not extend\n%s\nit is\n%s", c.Name(), name, before, after)
				}
			}
		}
	}
}

func TestAUsersWordsAfterAResultStayTheUsers(t *testing.T) {
	mistral := dialect.Profile{Template: strictTemplates["mistral"]}
	turn := func(text string) *dialect.Request {
		return read(t, asMessages, `"messages":[{"role":"user","content":"go"},{"role":"assistant","content":[{"type":"tool_use","id":"Ab3dEf7hI","name":"f","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"Ab3dEf7hI","content":"denied"},{"type":"text","text":"`+text+`"}]}]`)
	}
	expect(t, send(t, turn("use git mv"), mistral), "messages.#.role", `["user","assistant","tool","assistant","user"]`,
		"messages.4.content", `"use git mv"`, "messages.2.tool_call_id", `"Ab3dEf7hI"`)
	expect(t, send(t, turn("use git mv"), dialect.Profile{}), "messages.#.role", `["user","assistant","tool","user"]`)
	expect(t, send(t, turn("<system-reminder>x"), mistral), "messages.#.content", `["go","","denied\n\n<system-reminder>x"]`)
}

func TestWhatIsMendedInAHistoryIsNamed(t *testing.T) {
	const calling = `{"role":"user","content":"go"},{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
	for history, want := range map[string]string{
		calling + `,{"role":"tool","tool_call_id":"a","content":"A"}`:                       `[] ["go","","A"]`,
		calling + `,{"role":"tool","tool_call_id":"its own","content":"A"}`:                 `[paired_calls] ["go","","A"]`,
		calling + `,{"role":"user","content":"stop"}`:                                       `[paired_calls] ["go","","[no result was recorded for this call]","stop"]`,
		`{"role":"tool","tool_call_id":"a","content":"A"}`:                                  `[paired_calls] ["[the result of an earlier tool call]\n\nA"]`,
		`{"role":"user","content":"a"},{"role":"user","content":"b"}`:                       `[joined_turns] ["a\n\nb"]`,
		`{"role":"user","name":"x","content":"a"},{"role":"user","name":"y","content":"b"}`: `[] ["a","b"]`,
	} {
		req := read(t, asChat, `"messages":[`+history+`]`)
		fit, _ := chat.Server{}.Check(req)
		if got := fmt.Sprint([]repair.Kind(fit.Repairs), " ", gjson.Get(send(t, req, dialect.Profile{}), "messages.#.content").Raw); got != want {
			t.Errorf("%s\n got %s\nwant %s", history, got, want)
		}
	}
}

func TestAnthropicsClientToolsAreGivenTheirSchemas(t *testing.T) {
	req := read(t, asMessages, `"tool_choice":{"type":"tool","name":"bash"},"tools":[{"type":"bash_20250124","name":"bash"},
		{"type":"text_editor_20250728","name":"str_replace_based_edit_tool","max_characters":9000},
		{"type":"text_editor_20250124","name":"str_replace_editor"},{"type":"memory_20250818","name":"memory"}]`)
	expect(t, send(t, req, dialect.Profile{}),
		"tools.#.function.name", `["bash","str_replace_based_edit_tool","str_replace_editor","memory"]`, "tool_choice.function.name", `"bash"`,
		"tools.0.function.parameters.properties.@keys", `["command","restart"]`,
		"tools.1.function.parameters.properties.command.enum", `["view","create","str_replace","insert"]`,
		"tools.1.function.parameters.properties.insert_text.type", `"string"`,
		"tools.2.function.parameters.properties.command.enum.4", `"undo_edit"`, "tools.2.function.parameters.properties.insert_text", "",
		"tools.3.function.parameters.properties.new_path.type", `"string"`)
	if fit, err := (chat.Server{}).Check(req); err != nil || len(fit.Notices) > 0 {
		t.Errorf("got %q, %v", fit.Notices, err)
	}
}

func TestAMisplacedListOfRequiredPropertiesIsPutRight(t *testing.T) {
	req := read(t, asMessages, `"tools":[{"name":"f","input_schema":{"type":"object","properties":{
		"a":{"type":"array","items":{"type":"object","properties":{"required":["b"],"b":{"type":"string"}}}},"required":["a"]}}}]`)
	expect(t, send(t, req, llama), "tools.0.function.parameters", `{"type":"object","properties":{"a":{"type":"array","items":`+
		`{"type":"object","properties":{"b":{"type":"string"}},"required":["b"]}}},"required":["a"]}`)
	if !slices.Contains(req.Repairs, repair.Schema) {
		t.Errorf("repairs: %v", req.Repairs)
	}
}

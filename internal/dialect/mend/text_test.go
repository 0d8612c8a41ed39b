package mend_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/dialect/mend"
)

const (
	readJSON = `{"path":"a <b>.md","limit":5}`
	readCall = "Read:" + readJSON
	qwenCall = "<tool_call>\n<function=Read>\n<parameter=path>\na <b>.md\n</parameter>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>"
)

// syntaxes has one call as each family writes it.
var syntaxes = map[string]string{
	"Qwen":                  qwenCall,
	"Qwen with no opener":   "<function=Read><parameter=path>a <b>.md</parameter><parameter=limit>5</parameter></function></tool_call>",
	"Qwen with no closers":  "<function=read>\n<parameter=path>\na <b>.md\n<parameter=limit>\n5\n</function>\n</tool_call>\n",
	"Hermes":                `<tool_call>` + "\n" + `{"name":"Read","arguments":` + readJSON + "}\n</tool_call>",
	"Hermes, in a string":   `<tool_call>{"arguments":` + quote(readJSON) + `,"name":"Read"}`,
	"Llama":                 `<|python_tag|>{"type":"function","name":"Read","parameters":` + readJSON + `}<|eom_id|>`,
	"Llama's function tag":  `<function=Read>` + readJSON + `</function>`,
	"Python":                `<|python_start|>[Read(path='a <b>.md', limit=5)]<|python_end|>`,
	"Mistral":               `[TOOL_CALLS]Read[ARGS]` + readJSON,
	"Mistral's list":        `[TOOL_CALLS] [{"name":"Read","arguments":` + readJSON + `}]`,
	"GLM":                   "<tool_call>Read\n<arg_key>path</arg_key>\n<arg_value>a <b>.md</arg_value><arg_key>limit</arg_key><arg_value>5</arg_value>\n</tool_call>",
	"MiniMax":               `<minimax:tool_call><invoke name="Read"><parameter name="path">a <b>.md</parameter> <parameter name="limit">5</parameter></invoke></minimax:tool_call>`,
	"DeepSeek V3":           "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>Read\n```json\n" + readJSON + "\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	"DeepSeek V3.1":         "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>Read<｜tool▁sep｜>" + readJSON + "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	"DeepSeek's DSML":       `<｜DSML｜function_calls><｜DSML｜invoke name="Read"><｜DSML｜parameter name="path" string="true">a <b>.md</｜DSML｜parameter><｜DSML｜parameter name="limit" string="false">5</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>`,
	"Kimi":                  "<|tool_calls_section_begin|><|tool_call_begin|>functions.Read:0<|tool_call_argument_begin|>" + readJSON + "<|tool_call_end|><|tool_calls_section_end|>",
	"gpt-oss":               "<|start|>assistant<|channel|>commentary to=functions.Read <|constrain|>json<|message|>" + readJSON + "<|call|>",
	"gpt-oss, to the first": "<|start|>assistant to=functions.Read<|channel|>commentary json<|message|>" + readJSON,
	"Gemma":                 `<|tool_call>call:Read{path:<|"|>a <b>.md<|"|>,limit:5}<tool_call|>`,
}

func TestACallLeftAsTextIsRecoveredInEverySyntax(t *testing.T) {
	for name, markup := range syntaxes {
		t.Run(name, func(t *testing.T) {
			expectEnd(t, withTools.expect(t, readCall, text("\n\n"+markup)), dialect.CalledTools, "call_in_text")
			withTools.expect(t, "text:If a < b, `x` [1] it is. |"+readCall, text("If a < b, `x` [1] it is. "+markup))
			withTools.expect(t, "text:```\ncode\n```\n|"+readCall, text("```\ncode\n```\n"+markup))
			expectEnd(t, withTools.expect(t, "thinking:Hm.\n|"+readCall, reasoning("Hm.\n"+markup), text("\n")), dialect.CalledTools, "call_in_reasoning")
			withTools.expect(t, "thinking:Hm.|"+readCall, text("<think>Hm."+markup))
			if !strings.Contains(name, "no closers") {
				withTools.expect(t, readCall+"|"+readCall, text(markup+"\n"+markup))
			}
		})
	}
	withTools.expect(t, readCall, text(`{"name":"Read","parameters":`+readJSON+`}`))
	withTools.expect(t, readCall+"|List:{}", text(`[Read(path="a <b>.md", limit=5), List()]`))
	withTools.expect(t, "List:{}", text(`<tool_call>{"name":"List"}</tool_call>`))
	withTools.expect(t, "text:I use a <tool_call> tag.\n|"+readCall, text("I use a <tool_call> tag.\n"+qwenCall))
	withTools.expect(t, `Write:{"text":"  a</parameter>b\n\n12\n","tags":["x"],"ratio":null,"either":"[1]"}`, text("<function=Write><parameter=text>\n  a</parameter>b\n\n12\n\n</parameter>"+
		`<parameter=tags>["x"]</parameter><parameter=ratio>null</parameter><parameter=either>[1]</parameter></function>`))
}

func TestAnExampleStaysText(t *testing.T) {
	for name, markup := range syntaxes {
		t.Run(name, func(t *testing.T) {
			for _, example := range []string{
				"Write " + markup + " to read it.", "Like so:\n```xml\n" + markup + "\n```", "Like so:\n~~~~\n" + markup,
				"See `" + markup + "`", "> " + strings.ReplaceAll(markup, "\n", "\n> "), strings.ReplaceAll(strings.ReplaceAll(markup, "Read", "Erase"), "read", "erase"),
				markup[:strings.Index(markup, ".md")],
			} {
				if end := withTools.expect(t, "text:"+example, text(example)); end.Reason != dialect.Finished || end.Empty {
					t.Errorf("%q ended as %+v", example, end)
				}
			}
			withTools.expect(t, "thinking:"+markup+"|text:No.", reasoning(markup), text("No."))
			withTools.expect(t, "thinking:"+markup+"|List:{}", reasoning(markup), call("a", "List", "{}"))
			exchange{members: tools, finish: "length"}.expect(t, "text:"+markup, text(markup))
			exchange{members: tools + `,"tool_choice":{"type":"none"}`, finish: "stop"}.expect(t, "text:"+markup, text(markup))
			exchange{members: `"tools":[]`, finish: "stop"}.expect(t, "text:"+markup, text(markup))
		})
	}
	for _, example := range []string{
		`It takes {"name":"Read","arguments":{}}`, `{"name":"Read"}`, `{"name":"Read","description":"d","parameters":{}}`, `[1, 2]`, `[Read](a.md)`,
		"<function=Write><parameter=text>\nuse " + qwenCall + "\n</parameter></function>",
	} {
		withTools.expect(t, "text:"+example, text(example))
	}
}

func TestACallThatIsBothTextAndParsedRunsOnce(t *testing.T) {
	withTools.expect(t, readCall, text(qwenCall), call("a", "Read", `{"limit": 5, "path": "a <b>.md"}`))
	withTools.expect(t, readCall+`|Read:{"path":"b"}`, text(qwenCall), call("a", "Read", `{"path":"b"}`))
}

func TestThinkTagsBecomeThinking(t *testing.T) {
	plain := exchange{members: `"tools":[]`, finish: "stop"}
	for _, tagged := range []string{"<think>a < b</think>Yes", "\n<think>\na < b</think>\n\nYes", "[THINK]a < b[/THINK]Yes", "<think>a <</think><think>\n</think><think>< b</think>Yes"} {
		want := "thinking:a < b|text:Yes"
		if strings.Count(tagged, "<think>") > 1 {
			want = "thinking:a << b|text:Yes"
		}
		expectEnd(t, plain.expect(t, want, text(tagged)), dialect.Finished, "think_tags")
	}
	plain.expect(t, "text:Yes", text("<think>\n\n</think>\n\nYes"))
	plain.expect(t, "thinking:a|text:Yes", reasoning("a"), text("</think>\nYes"))
	awaiting := plain
	awaiting.options.AwaitThinkEnd = true
	awaiting.expect(t, "thinking:Hm.\n|text:Yes", text("Hm.\n</think>\n\nYes"))
	for _, prose := range []string{"Use <think>a</think> tags.", "It ends with </think> always.", "```\n</think>\n```", "<thinking>a</thinking>", " <", "<thin"} {
		expectEnd(t, plain.expect(t, "text:"+prose, text(prose)), dialect.Finished, "")
		awaiting.expect(t, "text:"+prose, text(prose))
	}
}

func TestAnAnswerWithNoTextAndNoCallIsEmpty(t *testing.T) {
	x := withTools
	x.options.DropBlank = true
	for want, pieces := range map[string][]piece{"": {text(" \n")}, "thinking:a": {reasoning("a")}, "thinking:b": {text("<think>b</think>\n")}} {
		if !x.expect(t, want, pieces...).Empty {
			t.Errorf("%q is not empty", want)
		}
	}
	x.finish = "length"
	if x.expect(t, "thinking:a", reasoning("a")).Empty || withTools.expect(t, "text:\n.", text("\n.")).Empty {
		t.Error("an answer that was cut, or that has text, is empty")
	}
}

func TestAStopSequenceEndsTheText(t *testing.T) {
	x := exchange{members: `"stop_sequences":["</end>","é\n"]`, finish: "length", options: mend.Options{MatchStops: true}}
	for written, want := range map[string][2]string{
		"a </en b</end>c": {"text:a </en b", "</end>"}, "café\n</end>": {"text:caf", "é\n"}, "</end>": {"", "</end>"},
		"<think></end></think>a</e": {"thinking:</end>|text:a</e", ""},
	} {
		end := x.expect(t, want[0], text(written))
		if end.Sequence.String() != want[1] || (end.Reason == dialect.Finished) != (want[1] != "") || end.Empty {
			t.Errorf("%q ended as %+v", written, end)
		}
	}
}

func TestTextIsNeverLostAndNeverDependsOnHowItIsSplit(t *testing.T) {
	words := []string{"<", "<tool_call>", "<function=Read>", "<parameter=path>", "</parameter>", "</function>", "</tool_call>", "\n", " ", "`", "```", "a", "é",
		"[", "]", "{", "}", `"name":"Read"`, `"`, `\`, "[TOOL_CALLS]", "Read", "(", ")", "<|tool_call>call:", "<|channel|>", qwenCall}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		written := "."
		for range 1 + rng.IntN(10) {
			written += words[rng.IntN(len(words))]
		}
		whole, end := withTools.play(t, true, 1<<20, []piece{text(written)})
		pieces, _ := withTools.play(t, true, 1+rng.IntN(9), []piece{text(written)})
		if got := blocksOfStream(pieces); got != blocksOfStream(whole) || end.Reason == dialect.Finished && got != "text:"+written {
			t.Fatalf("%q became %q, and in one piece %q", written, got, blocksOfStream(whole))
		}
	}
}

func TestPlainTextIsRelayedAtOnceAndWithoutAllocating(t *testing.T) {
	r, _ := withTools.reader(t, true)
	chunk := dialecttest.Chunk(`{"content":"a <b>\n[c] {d}."}`, "null")
	var out []byte
	if n := testing.AllocsPerRun(100, func() { out, _ = r.Feed(out[:0], chunk) }); n > 0 || !strings.Contains(string(out), `a <b>\n[c] {d}.`) {
		t.Errorf("%v allocations for %s", n, out)
	}
}

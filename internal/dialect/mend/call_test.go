package mend_test

import (
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/dialecttest"
)

func TestAMisspeltNameBecomesTheDeclaredOne(t *testing.T) {
	for _, name := range []string{"read", "Read<|channel|>commentary", "functions.Read", "functions.Read:0", " Read\n", "Readjson", "ReadRead", "READ()", "Read</arg_value>"} {
		expectEnd(t, withTools.expect(t, readCall, call("a", name, readJSON)), dialect.CalledTools, "tool_name")
	}
	for _, name := range []string{"Read", "getX", "get_x", "GetX", "Reader", "Erase"} {
		expectEnd(t, withTools.expect(t, name+":"+readJSON, call("a", name, readJSON)), dialect.CalledTools, "")
	}
}

func TestArgumentsGetTheirDeclaredTypes(t *testing.T) {
	for written, want := range map[string]string{
		`{"tags":"[\"a\",\"b\"]"}`:                          `{"tags":["a","b"]}`,
		`{"tags": "['a', 'b\\'c']", "text": "x"}`:           `{"tags": ["a","b'c"], "text": "x"}`,
		`{"text":12345678901234567890.10,"tags":[1,true ]}`: `{"text":"12345678901234567890.10","tags":["1","true" ]}`,
		`{"text":{"a":[1,"}"]}}`:                            `{"text":"{\"a\":[1,\"}\"]}"}`,
		`{"ratio":"0.5","edits":[{"all":"True"}]}`:          `{"ratio":0.5,"edits":[{"all":true}]}`,
		`{"edits":"[{\"all\":\"false\"}]","ratio":"null"}`:  `{"edits":[{"all":false}],"ratio":null}`,
	} {
		expectEnd(t, withTools.expect(t, "Write:"+want, call("a", "Write", written)), dialect.CalledTools, "argument_type")
	}
}

func TestWhatIsNotCertainIsLeftAlone(t *testing.T) {
	for name, cases := range map[string][]string{
		"Write": {`{"text":"[1]"}`, `{"either":"[1]"}`, `{"tags":"a, b"}`, `{"tags":"[\"a\""}`, `{"text":null}`, `{"other":"1","loop":"1"}`, `{"arguments":{},"text":"a"}`},
		"Read":  {`{"limit":"5.5"}`, `{"limit":"007"}`, `{"limit":""}`, `{"path":"a"}{"path":"b"}`, `{path:1}`, `[1]`, `plain text`},
		"List":  {`{}`, `{"arguments":{"a":1}}`},
	} {
		for _, written := range cases {
			expectEnd(t, withTools.expect(t, name+":"+written, call("a", name, written)), dialect.CalledTools, "")
		}
	}
}

func TestArgumentsBecomeOneObject(t *testing.T) {
	for _, written := range []string{
		readJSON + readJSON, readJSON + "\n" + `{"limit": 5, "path": "a <b>.md"}`, "{}" + readJSON, readJSON + "{}", quote(readJSON), readJSON + "</tool_call>",
		`{"arguments":` + readJSON + `}`, `{"name":"Read","arguments":` + quote(readJSON) + `}`, `{"path":"a <b>.md","limit":5, }`,
	} {
		expectEnd(t, withTools.expect(t, readCall, call("a", "Read", written)), dialect.CalledTools, "arguments_form")
	}
	withTools.expect(t, `Write:{"text":"a\n\tb"}`, call("a", "Write", "{\"text\":\"a\n\tb\"}"))
	withTools.expect(t, readCall, call("a", "Read", readJSON), call("a", "Read", readJSON))
	withTools.expect(t, readCall+"|"+readCall, call("a", "Read", readJSON), call("b", "Read", readJSON))
}

func TestACutCallIsNeverCompleted(t *testing.T) {
	for _, written := range []string{`{"tags":"[\"a\"]`, `{"text":"a",`, `{"te`, `{"arguments":{"text":"a"}`} {
		expectEnd(t, withTools.expect(t, "Write:"+written, call("a", "Write", written)), dialect.HitCap, "")
	}
}

func TestLongArgumentsStreamEvenAfterARepair(t *testing.T) {
	r, _ := withTools.reader(t, true)
	long := strings.Repeat("word ", 200)
	var out []byte
	for _, delta := range call("a", "write", `{"ratio":"1","tags":["`+long)(20) {
		out, _ = r.Feed(out, dialecttest.Chunk(delta, "null"))
	}
	if got := blocksOfStream(string(out)); got != `Write:{"ratio":1,"tags":["`+long {
		t.Errorf("before the call's end, the client has %q", got)
	}
}

func TestACharacterSplitBetweenChunksIsJoined(t *testing.T) {
	raw := func(frame string, parts ...string) piece {
		return func(int) (deltas []string) {
			for _, part := range parts {
				deltas = append(deltas, strings.Replace(frame, "@", part, 1))
			}
			return deltas
		}
	}
	const arguments = `{"tool_calls":[{"index":0,"function":{"arguments":"@"}}]}`
	for _, parts := range [][]string{{`a\ud83d`, `\ude00b`}, {`a`, `\uD83D`, ``, `\uDE00`, `b`}, {"a\xf0\x9f", "\x98\x80b"}, {"a\xf0", "\x9f", "\x98", "\x80b"}} {
		expectEnd(t, withTools.expect(t, "text:a😀b", raw(`{"content":"@"}`, parts...)), dialect.Finished, "split_character")
		withTools.expect(t, "thinking:a😀b", raw(`{"reasoning":"@"}`, parts...))
		withTools.expect(t, `Read:{"path":"a😀b"}`, call("a", "Read", `{"path":"`), raw(arguments, parts...), raw(arguments, `\"}`))
	}
	withTools.expect(t, "text:a\ufffdb\ufffd", raw(`{"content":"@"}`, `a\ud83d`, `b\ud83d`))
	withTools.expect(t, "text:\ufffd\\ud83db", raw(`{"content":"@"}`, `\ude00\\ud83d`, `b`))
}

package mend_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/dialect/mend"
	"launchpad/internal/dialect/messages"
)

const tools = `"tools":[
	{"name":"Read","input_schema":{"type":"object","properties":{"path":{"type":"string"},"limit":{"type":"integer"}}}},
	{"name":"Write","input_schema":{"type":"object","$defs":{"Edit":{"type":"object","properties":{"all":{"type":"boolean"}}}},"properties":{
		"text":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}},"ratio":{"anyOf":[{"type":"number"},{"type":"null"}]},
		"edits":{"type":"array","items":{"$ref":"#/$defs/Edit"}},"either":{"type":["string","array"]},"loop":{"$ref":"#/properties/loop"}}}},
	{"name":"List","input_schema":{"type":"object"}},{"name":"get_x","input_schema":{}},{"name":"getX","input_schema":{}}]`

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// A piece is some of what an engine sends. It returns its deltas, with at most size characters in each.
type piece func(size int) []string

func split(s string, size int, delta func(quoted string) string) (deltas []string) {
	for part := range slices.Chunk([]rune(s), size) {
		deltas = append(deltas, delta(quote(string(part))))
	}
	return deltas
}

func field(name, s string) piece {
	return func(size int) []string {
		return split(s, size, func(quoted string) string { return `{"` + name + `":` + quoted + `}` })
	}
}

func text(s string) piece      { return field("content", s) }
func reasoning(s string) piece { return field("reasoning_content", s) }

func call(id, name, arguments string) piece {
	return func(size int) []string {
		head := fmt.Sprintf(`{"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%s}}]}`, id, quote(name))
		return append([]string{head}, split(arguments, size, func(quoted string) string {
			return `{"tool_calls":[{"index":0,"function":{"arguments":` + quoted + `}}]}`
		})...)
	}
}

// exchange is a request, and how the gateway and the engine treat it.
type exchange struct {
	members string
	options mend.Options
	finish  string
}

var withTools = exchange{members: tools, finish: "stop"}

func (x exchange) reader(t testing.TB, stream bool) (*mend.Reader, dialect.Writer) {
	body := fmt.Appendf(nil, `{"model":"m","max_tokens":99999,"stream":%t,"messages":[{"role":"user","content":"hi"}],%s}`, stream, x.members)
	req, err := messages.Codec{}.ReadRequest(body)
	if err != nil {
		t.Fatal(err)
	}
	w := messages.Codec{}.NewWriter(req, dialect.Head{ID: "1"})
	r := mend.NewReader(w, req, x.options, func(w dialect.Writer) dialect.Reader { return chat.NewReader(w, 0) })
	clear(body)
	return r, w
}

func (x exchange) play(t testing.TB, stream bool, size int, pieces []piece) (string, dialect.End) {
	r, w := x.reader(t, stream)
	var chunks [][]byte
	for _, p := range pieces {
		for _, delta := range p(size) {
			chunks = append(chunks, dialecttest.Chunk(delta, "null"))
		}
	}
	var out []byte
	var err error
	for _, chunk := range append(chunks, dialecttest.Chunk("{}", quote(x.finish)), dialecttest.Ending(10, 0, 5)) {
		if err == nil && !r.Done() {
			out, err = r.Feed(out, chunk)
		}
	}
	out, end, finishErr := r.Finish(out)
	if err != nil || finishErr != nil {
		t.Fatal(err, finishErr)
	}
	return string(w.Close(out, end)), end
}

// blocksOfStream writes a streamed answer's blocks as "thinking:…|text:…|Name:arguments".
func blocksOfStream(stream string) string {
	var blocks []string
	for line := range strings.Lines(stream) {
		event := gjson.Parse(strings.TrimPrefix(line, "data: "))
		if block := event.Get("content_block"); block.Exists() {
			blocks = append(blocks, labelOf(block))
		} else if event.Get("type").Str == "content_block_delta" {
			blocks[len(blocks)-1] += event.Get("delta.text").Str + event.Get("delta.thinking").Str + event.Get("delta.partial_json").Str
		}
	}
	return strings.Join(blocks, "|")
}

func labelOf(block gjson.Result) string {
	if name := block.Get("name"); name.Exists() {
		return name.Str + ":"
	}
	return block.Get("type").Str + ":"
}

func blocksOfMessage(message string) string {
	var blocks []string
	for _, block := range gjson.Get(message, "content").Array() {
		blocks = append(blocks, labelOf(block)+block.Get("text").Str+block.Get("thinking").Str+block.Get("input").Raw)
	}
	return strings.Join(blocks, "|")
}

// expect checks the blocks that a client gets however the answer is split, and returns how it ended.
func (x exchange) expect(t *testing.T, want string, pieces ...piece) (end dialect.End) {
	t.Helper()
	for _, size := range []int{1, 2, 3, 7, 40, 1 << 20} {
		var out string
		out, end = x.play(t, true, size, pieces)
		if got := blocksOfStream(out); got != want {
			t.Errorf("in pieces of %d\n got %q\nwant %q", size, got, want)
			return end
		}
	}
	whole, _ := x.play(t, false, 5, pieces)
	if got := blocksOfMessage(whole); got != want && end.Reason != dialect.HitCap && !strings.Contains(got, "INVALID_JSON") {
		t.Errorf("unstreamed\n got %q\nwant %q", got, want)
	}
	return end
}

func expectEnd(t *testing.T, end dialect.End, reason dialect.Reason, repairs string) {
	t.Helper()
	if got := strings.Trim(fmt.Sprint(end.Repairs), "[]"); end.Reason != reason || got != repairs {
		t.Errorf("it ended with reason %d and repairs %q; want %d and %q", end.Reason, got, reason, repairs)
	}
}

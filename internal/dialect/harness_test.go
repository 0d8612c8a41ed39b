package dialect_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
)

var (
	asMessages, asChat, asResponses dialect.Codec = messages.Codec{}, chat.Codec{}, responses.Codec{}

	codecs = []dialect.Codec{asMessages, asChat, asResponses}
)

const hello = `"messages":[{"role":"user","content":"hi"}]`

// body completes a request's members with those that it needs and lacks.
func body(c dialect.Codec, members string) []byte {
	given, all := gjson.Parse("{"+members+"}"), []string{`"model":"m"`}
	if c == asMessages && !given.Get("max_tokens").Exists() {
		all = append(all, `"max_tokens":100`)
	}
	if !given.Get("messages").Exists() && !given.Get("input").Exists() {
		all = append(all, map[bool]string{true: `"input":"hi"`, false: hello}[c == asResponses])
	}
	return []byte("{" + strings.TrimSuffix(strings.Join(append(all, members), ","), ",") + "}")
}

func read(t testing.TB, c dialect.Codec, members string) *dialect.Request {
	t.Helper()
	req, err := c.ReadRequest(body(c, members))
	if err != nil {
		t.Fatal(err)
	}
	return req
}

func send(t *testing.T, req *dialect.Request, p dialect.Profile) string {
	t.Helper()
	return string(chat.Server{}.AppendRequest(nil, req, dialect.Sending{Profile: p}))
}

// expect checks pairs of a gjson path and the JSON found there, which is "" for nothing.
func expect(t *testing.T, doc string, pairs ...string) {
	t.Helper()
	if !json.Valid([]byte(doc)) {
		t.Fatalf("not JSON: %s", doc)
	}
	for pair := range slices.Chunk(pairs, 2) {
		if got := gjson.Get(doc, pair[0]).Raw; got != pair[1] {
			t.Errorf("%s\n got %s\nwant %s\n  in %.2000s", pair[0], got, pair[1], doc)
		}
	}
}

// stream is an engine's whole answer of these deltas, with 50 output tokens.
func stream(finish string, deltas ...string) []byte {
	var s []byte
	for _, delta := range deltas {
		s = append(s, dialecttest.Chunk(delta, "null")...)
	}
	return slices.Concat(s, dialecttest.Chunk("{}", `"`+finish+`"`), dialecttest.Ending(1000, 700, 50))
}

func events(data ...string) []byte {
	return []byte("data: " + strings.Join(data, "\n\ndata: ") + "\n\n")
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// call is a delta with one fragment of a call. An index below 0 and empty strings are left out.
func call(index int, id, name, arguments string) string {
	var entry, function string
	if index >= 0 {
		entry = fmt.Sprintf(`"index":%d,`, index)
	}
	if id != "" {
		entry += `"type":"function","id":` + quote(id) + ","
	}
	if name != "" {
		function = `"name":` + quote(name) + ","
	}
	return `{"tool_calls":[{` + entry + `"function":{` + function + `"arguments":` + quote(arguments) + `}}]}`
}

// relay does what the gateway does with an engine's answer, which it feeds in
// pieces of that size. An answer that opens with a brace was not streamed.
func relay(c dialect.Codec, req *dialect.Request, answer []byte, size int) (string, dialect.End, error) {
	w := c.NewWriter(req, dialect.Head{ID: "7", Model: "shown", Created: 1})
	r := chat.NewReader(w, req.MaxTokens)
	var out []byte
	var end dialect.End
	var err error
	if bytes.HasPrefix(answer, []byte("{")) {
		out, err = r.Whole(out, answer)
		answer = nil
	}
	for piece := range slices.Chunk(answer, size) {
		buffer := bytes.Clone(piece)
		if out, err = r.Feed(out, buffer); err != nil {
			break
		}
		clear(buffer)
	}
	if err == nil {
		out, end, err = r.Finish(out)
	}
	if err != nil {
		return string(w.Fail(out, err.(*dialect.Error))), end, err //nolint:errorlint // the contract
	}
	return string(w.Close(out, end)), end, nil
}

// answer returns what the client gets. A stream comes as an array of its events' data.
func answer(t *testing.T, c dialect.Codec, members string, upstream []byte) string {
	t.Helper()
	req := read(t, c, members)
	out, _, _ := relay(c, req, upstream, 1<<20)
	if req.Stream {
		return eventList(out)
	}
	return out
}

func eventList(stream string) string {
	var list []string
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "data: "); ok {
			list = append(list, map[bool]string{true: `"[DONE]"`, false: data}[data == "[DONE]"])
		}
	}
	return "[" + strings.Join(list, ",") + "]"
}

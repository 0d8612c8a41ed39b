package dialect_test

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
)

// repeatTo repeats a unit until it fills size bytes. Each # in it becomes a running number.
func repeatTo(size int, unit string) string {
	var b strings.Builder
	for i := 0; b.Len() < size; i++ {
		b.WriteString(strings.ReplaceAll(unit, "#", strconv.Itoa(i)))
	}
	return b.String()
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC() // Two collections empty the pools.
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestWhatIsGatheredOfAnAnswerFollowsItsSize(t *testing.T) {
	const (
		size     = 1 << 20
		fixed    = 2 << 20
		finished = `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\n"
		opened   = `data: {"type":"message_start","message":{}}` + "\n\n"
	)
	deltas := func(delta string) string { return repeatTo(size, string(events(`{"choices":[{"delta":`+delta+`}]}`))) }
	long := strings.Repeat("a", size)
	for name, c := range map[string]struct {
		server dialect.Server
		answer string
	}{
		"text":      {chat.Server{}, deltas(`{"content":"`+long[:1000]+`"}`) + finished},
		"one event": {chat.Server{}, string(stream("stop", `{"content":"`+long+`"}`))},
		"arguments": {chat.Server{}, string(events(`{"choices":[{"delta":`+call(0, "a", "f", `{"a":"`)+`}]}`)) + deltas(call(0, "", "", long[:1000])) + finished},
		"logprobs": {chat.Server{}, repeatTo(size, string(events(
			`{"choices":[{"delta":{"content":"a"},"logprobs":{"content":[`+strings.Repeat(`{"bytes":[1]},`, 100)+`{}]}}]}`))) + finished},
		"a long field, then short chunks": {chat.Server{}, string(events(`{"x":"`+long+`"}`)) + strings.Repeat(string(events(`{"choices":[{"delta":{"content":"a"}}]}`)), 100) + finished},
		"nested fields":                   {chat.Server{}, deltas(`{"x":{"y":{"z#":{`+repeatTo(1000, `"#":{},`)+`"a":1}}}}`) + finished},
		"empty calls in every choice":     {chat.Server{}, repeatTo(size, string(events(`{"choices":[{"index":#,"message":{"tool_calls":[`+repeatTo(10_000, `{"index":#},`)+`{}]}}]}`)))},
		"text behind an open call":        {chat.Server{}, string(events(`{"choices":[{"delta":`+call(0, "a", "f", `{`)+`}]}`)) + deltas(`{"content":"a","refusal":"b","reasoning":"c"}`) + finished},
		"tiny parts":                      {chat.Server{}, `{"choices":[{"message":{"content":[` + repeatTo(size, `{"text":"a"},`) + `{}]}}]}`},
		"one choice many times":           {chat.Server{}, `{"choices":[` + repeatTo(size, `{"delta":{"content":"a","refusal":"b"}},`) + `{}]}`},
		"empty blocks":                    {anthropic, `{"stop_reason":"end_turn","content":[` + repeatTo(size/2, `{},`) + `{}]}`},
		"a whole message":                 {anthropic, `{"stop_reason":"end_turn","content":[{"type":"text","text":"` + long + `"}]}`},
		"tiny blocks":                     {anthropic, opened + repeatTo(size, string(events(`{"type":"content_block_start","content_block":{"type":"tool_use"}}`)))},
		"tiny items":                      {openAIResponses, `{"status":"completed","output":[` + repeatTo(size, `{"type":"function_call"},`) + `{}]}`},
	} {
		for _, codec := range codecs {
			for _, streams := range []string{"true", "false"} {
				answer := []byte(c.answer)
				w := codec.NewWriter(read(t, codec, `"stream":`+streams), dialect.Head{ID: "1"})
				r := c.server.NewReader(w, dialect.Sending{})
				before := liveHeap()
				longestWrite, err := feedAll(r, answer)
				held := liveHeap() - before
				if err == nil {
					out, end, _ := r.Finish(nil)
					longestWrite = max(longestWrite, len(w.Close(out, end)))
				}
				runtime.KeepAlive(r)
				runtime.KeepAlive(answer)
				// A Responses stream says each text five times.
				if held > 3*len(answer)+fixed || longestWrite > 5*len(answer)+fixed {
					t.Errorf("%s, for %s, streamed %s: of %d bytes, %d were held and %d written at once", name, codec.Name(), streams, len(answer), held, longestWrite)
				}
			}
		}
	}
}

// feedAll gives r an answer as the gateway does, and returns the most that one call wrote.
func feedAll(r dialect.Reader, answer []byte) (longestWrite int, err error) {
	if answer[0] == '{' {
		out, err := r.Whole(nil, answer)
		return len(out), err
	}
	for piece := range slices.Chunk(answer, 16<<10) {
		out, err := r.Feed(nil, piece)
		longestWrite = max(longestWrite, len(out))
		if err != nil {
			return longestWrite, err
		}
	}
	return longestWrite, nil
}

func TestAWholeAnswerMayHoldMillionsOfLogprobs(t *testing.T) {
	const choices, tokens = 9, 1000
	const entry = `"id":1,"token":"a","bytes":[97,98,99],"logprob":-1`
	token := `{` + entry + `,"top_logprobs":[` + strings.Repeat(`{`+entry+`},`, 19) + `{` + entry + `}]}`
	logprobs := `{"content":[` + strings.Repeat(token+",", tokens-1) + token + `]}`
	var list []string
	for i := range choices {
		list = append(list, `{"index":`+strconv.Itoa(i)+`,"message":{"content":"a"},"logprobs":`+logprobs+`,"finish_reason":"length"}`)
	}
	whole := `{"choices":[` + strings.Join(list, ",") + `]}`
	out, end, err := relay(asChat, read(t, asChat, `"n":9,"logprobs":true,"top_logprobs":20`), []byte(whole), 1)
	if err != nil || len(end.Others) != choices-1 || gjson.Get(out, "choices.8.logprobs").Raw != logprobs {
		t.Errorf("got the error %v, and %.300s", err, out)
	}
}

func TestLongAnswersAreStillRead(t *testing.T) {
	numbers := "[" + strings.Repeat("1,", 600_000) + "1]"
	arguments := `{"a":` + numbers + `}`
	got := answer(t, asMessages, "", stream("stop", call(0, "a", "f", arguments)))
	if gjson.Get(got, "content.0.input").Raw != arguments {
		t.Errorf("a call with many values became %.300s", got)
	}

	w := embeddings.Codec{}.NewWriter(nil, dialect.Head{Model: "m"})
	r := embeddings.Server{}.NewReader(w, dialect.Sending{})
	if _, err := r.Whole(nil, []byte(`{"data":[{"embedding":`+numbers+`}],"usage":{"prompt_tokens":3}}`)); err != nil {
		t.Fatal(err)
	}
	out, end, err := r.Finish(nil)
	if got := string(w.Close(out, end)); err != nil || gjson.Get(got, "data.0.embedding").Raw != numbers || end.Usage.Prompt != 3 {
		t.Errorf("got the error %v, and the embeddings %.300s", err, got)
	}
}

package gateway

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/gateway/endpoint"
	"launchpad/meter"
	"launchpad/pricing"
)

func TestTheEnginesCountsArePricedAsReported(t *testing.T) {
	b := newBox(t)
	b.engine.Queue(enginetest.Reply{Usage: &enginetest.Usage{Prompt: 10_000, Cached: 9_600, Completion: 60}})
	row := b.serve(turn(strings.Repeat("word", 10_000), 100, true)).row
	if row.Cost.String() != "0.00024" || row.List.String() != "0.001536" || row.Status != meter.Computed || row.Clamped {
		t.Errorf("got %+v", row)
	}
}

func TestWhatWasDeliveredBeforeAFailureIsPaidFor(t *testing.T) {
	b := newBox(t)
	b.engine.Queue(enginetest.Reply{Text: words(50), Cut: true})
	got := b.serve(turn("hi", 100, true))
	if got.row.Outcome != meter.Failed || got.row.Tokens.Output != 50 || got.row.Tokens.Fresh == 0 || !got.row.Cost.IsPositive() {
		t.Errorf("got %+v", got.row)
	}
}

func TestAFailureThatDeliveredNothingIsFree(t *testing.T) {
	b := newBox(t)
	lost := enginetest.Reply{Text: words(50), Cut: true}
	b.engine.Queue(lost, lost)
	got := b.serve(turn("hi", 5000, false))
	if got.Code != http.StatusBadGateway || got.row.Tokens != (pricing.Tokens{}) || len(got.row.Attempts) != 2 {
		t.Errorf("got %d, %+v", got.Code, got.row)
	}
}

func TestAnEngineThatIgnoresItsCapIsCutThere(t *testing.T) {
	for _, stream := range []bool{true, false} {
		b := newBox(t)
		b.limit("5")
		b.engine.Queue(enginetest.Reply{Text: words(300)})
		got := b.serve(turn("hi", 100, stream))
		body := got.Body.String()
		if n := strings.Count(body, "word"); n != 100 || !strings.Contains(body, `"finish_reason":"length"`) {
			t.Errorf("streaming %v: the client got %d words in %.200s", stream, n, body)
		}
		if got.row.Tokens.Output != 100 || !got.row.Clamped || got.row.Outcome != meter.Answered {
			t.Errorf("streaming %v: got %+v", stream, got.row)
		}
	}
}

func TestAnAnswerThatEndsAtItsCapKeepsItsCounts(t *testing.T) {
	b := newBox(t)
	b.engine.Queue(enginetest.Reply{Text: words(100), Finish: "length", Usage: &enginetest.Usage{Prompt: 9, Cached: 4, Completion: 100}})
	row := b.serve(turn("hi", 100, true)).row
	if row.Tokens != (pricing.Tokens{Fresh: 5, CacheRead: 4, Output: 100}) || row.Clamped {
		t.Errorf("got %+v", row)
	}
}

func TestCountsThatTheRequestCouldNotHaveUsedAreClamped(t *testing.T) {
	for name, usage := range map[string]enginetest.Usage{
		"output":      {Prompt: 10, Completion: 4294967295},
		"prompt":      {Prompt: 1 << 39, Completion: 1},
		"cache reads": {Prompt: 1 << 39, Cached: 1 << 39, Completion: 1},
	} {
		b := newBox(t)
		b.engine.Queue(enginetest.Reply{Usage: &usage})
		row := b.serve(turn("hi", 100, false)).row
		if row.Tokens.Output > 100 || row.Tokens.Prompt() > 2500 || !row.Clamped {
			t.Errorf("%s: got %+v, clamped %v", name, row.Tokens, row.Clamped)
		}
	}
}

func TestAPromptThatTheServerLengthenedIsBelievedWhileEveryCapHasRoom(t *testing.T) {
	b := newBox(t)
	lengthened := enginetest.Reply{Usage: &enginetest.Usage{Prompt: 20_000, Completion: 1}}
	b.engine.Queue(lengthened, lengthened)
	b.limit("0.004")
	if row := b.serve(turn("hi", 100, false)).row; row.Tokens.Fresh != 20_000 || row.Clamped {
		t.Errorf("with room: %+v", row.Tokens)
	}
	if row := b.serve(turn("hello", 100, false)).row; row.Tokens.Prompt() > 2500 || !row.Clamped {
		t.Errorf("with $0.001 left: %+v", row.Tokens)
	}
}

func TestAnUnrelatedPromptIsNotEstimatedAsCacheReads(t *testing.T) {
	b := newBox(t)
	b.header.Set("X-Session-Id", "one")
	first := strings.Repeat("word", 4000)
	for prompt, want := range map[string]int64{first + " and more": 4000, strings.Repeat("else", 4000): 0} {
		b.engine.Queue(enginetest.Reply{Usage: &enginetest.Usage{Prompt: 4000, Completion: 1}}, enginetest.Reply{NoUsage: true})
		b.serve(turn(first, 100, true))
		if row := b.serve(turn(prompt, 100, true)).row; row.Tokens.CacheRead != want || row.Tokens.Prompt() < 4000 {
			t.Errorf("%.8s: got %+v, want %d cache reads", prompt, row.Tokens, want)
		}
	}
}

func TestAnUnrelatedEmbeddingIsNotEstimatedAsCacheReads(t *testing.T) {
	b := newBox(t)
	embed := func(text string) *meter.Row {
		in := b.incoming(fmt.Sprintf(`{"model":"coder","input":%q}`, text))
		in.Endpoint = endpoint.Embeddings
		b.gateway.Serve(t.Context(), httptest.NewRecorder(), in)
		return <-b.rows
	}
	embed(strings.Repeat("word", 4000))
	b.engine.Queue(enginetest.Reply{Body: `{"data":[]}`})
	if row := embed(strings.Repeat("else", 4000)); row.Tokens.CacheRead != 0 || row.Tokens.Fresh < 4000 {
		t.Errorf("got %+v", row.Tokens)
	}
}

func TestARunningCountThatLagsDoesNotLowerTheBillOfAnUnfinishedAnswer(t *testing.T) {
	b := newBox(t)
	// vLLM's running count is for the choice that the chunk belongs to.
	var events []string
	for i := range 100 {
		const chunk = `{"choices":[{"index":%d,"delta":{"content":"ab"}}],"usage":{"prompt_tokens":9,"completion_tokens":%d}}`
		events = append(events, fmt.Sprintf(chunk, i%2, i/2+1))
	}
	b.engine.Queue(enginetest.Reply{Events: events, Cut: true})
	got := b.serve(strings.Replace(turn("hi", 100, true), "{", `{"n":2,`, 1))
	if delivered := strings.Count(got.Body.String(), `"ab"`); delivered != 100 || got.row.Tokens.Output != 100 {
		t.Errorf("%d tokens were delivered, and %d billed", delivered, got.row.Tokens.Output)
	}
}

func TestAnErrorDoesNotQuoteAnAnswerThatIsNotPaidFor(t *testing.T) {
	// This is how llama.cpp reports output that its parser cannot read.
	const failure = `{"error":{"code":500,"type":"server_error","message":"Failed to parse input at pos 3: the schema you asked for"}}`
	for name, reply := range map[string]enginetest.Reply{
		"in one piece": {Status: http.StatusInternalServerError, Body: failure},
		"in a stream":  {Events: []string{failure}},
	} {
		b := newBox(t)
		b.engine.Queue(reply, reply)
		got := b.serve(turn("hi", 100, reply.Events != nil))
		if strings.Contains(got.Body.String(), "you asked for") || got.Code == http.StatusOK {
			t.Errorf("%s: for $%s the client got %d, %s", name, got.row.Cost, got.Code, got.Body)
		}
	}
}

package gateway

import (
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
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

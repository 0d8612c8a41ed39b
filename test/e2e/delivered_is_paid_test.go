package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestAStreamThatFailsIsPaidForAsFarAsItWasDelivered(t *testing.T) {
	b, _ := newPuppetBox(t, enginetest.Options{})
	const tokens = 50
	for _, m := range streamedManners {
		for _, failure := range engineFailures {
			before := b.Usage("ci")
			r := b.post(m.Path, m.ordering(enginetest.Orders{Tokens: tokens, Failure: failure}, 100))
			after := b.Usage("ci")
			if m.Succeeded(r) || m.delivered(r.Body) != tokens {
				t.Fatalf("%s, %s: %d tokens came in %s", m, failure, m.delivered(r.Body), brief(r))
			}
			if after.Output-before.Output != tokens || after.Fresh+after.CacheRead == before.Fresh+before.CacheRead || after.Cost == before.Cost {
				t.Errorf("%s, %s: %d tokens were delivered, and the ledger went from %+v to %+v", m, failure, tokens, before, after)
			}
		}
	}
}

func TestReasoningAndToolCallsOfAStreamThatFailsArePaidFor(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	words := strings.Repeat(enginetest.Word, 50)
	for name, reply := range map[string]enginetest.Reply{
		"reasoning":   {Reasoning: []string{words}, Cut: true},
		"a tool call": {ToolCalls: []enginetest.ToolCall{{ID: "call_1", Name: "ls", Arguments: `{"path":"` + words + `"}`}}, Cut: true},
	} {
		before := b.Usage("ci").Output
		b.engine.Queue(reply)
		want(t, b.post(chatPath, turn("hi", 100, true)), http.StatusOK, words, `"error"`)
		if paid := b.Usage("ci").Output - before; paid < 50 {
			t.Errorf("%s of 50 tokens was delivered, and %d are paid for", name, paid)
		}
	}
}

func TestStreamsThatFailUseUpAHardCap(t *testing.T) {
	b, _ := newPuppetBox(t, enginetest.Options{Tokenize: true})
	const limit, outputThatItBuys = "0.0012", 2000
	b.Limit("ci", "month", limit)
	var delivered int64
	var last harness.Response
	for i := range 18 {
		m := streamedManners[i%3]
		last = b.post(m.Path, m.ordering(enginetest.Orders{Tokens: 300, Failure: engineFailures[i/3]}, 300))
		delivered += m.delivered(last.Body)
	}
	used := b.Usage("ci")
	if delivered == 0 || delivered > outputThatItBuys || used.Output < delivered || exceeds(used.Cost, limit) {
		t.Errorf("%d tokens were delivered under a cap that buys %d; the ledger has %+v", delivered, outputThatItBuys, used)
	}
	equal(t, "the last status", last.Status, http.StatusTooManyRequests)
}

func exceeds(dollars, limit string) bool {
	return decimal.RequireFromString(dollars).GreaterThan(decimal.RequireFromString(limit))
}

// follow reads a stream in the background, and counts a puppet's tokens as they arrive.
func (b *box) follow(t *testing.T, m manner, key, body string) *atomic.Int64 {
	resp, err := b.Open(t.Context(), http.MethodPost, m.Path, key, body)
	must(t, err)
	equal(t, "status", resp.StatusCode, http.StatusOK)
	var tokens atomic.Int64
	go func() {
		defer resp.Body.Close()
		for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
			tokens.Add(m.delivered(lines.Text() + "\n"))
		}
	}()
	return &tokens
}

func TestAKillLosesOnlyTheLastSecondsOfALongStream(t *testing.T) {
	b, puppet := newPuppetBox(t, enginetest.Options{})
	b.Admin(http.MethodPost, "/providers", object{"name": "far", "base_url": puppet.URL + "/v1"})
	b.Admin(http.MethodPut, "/prices", `{"model":"far/fake","input_per_million":"1","output_per_million":"1"}`)
	type stream struct {
		client, model string
		manner        manner
		received      *atomic.Int64
		earlier       int64
	}
	streams := []*stream{
		{client: "messages", model: "coder", manner: streamedManners[0]},
		{client: "chat", model: "coder", manner: streamedManners[1]},
		{client: "responses", model: "coder", manner: streamedManners[2]},
		{client: "provider", model: "far/fake", manner: streamedManners[1]},
	}
	const maxTokens = 1_000_000
	endless := enginetest.Orders{Tokens: maxTokens, TokensPerChunk: 20, Pace: 50 * time.Millisecond}
	for _, s := range streams {
		key := b.Client(s.client)
		b.Limit(s.client, "month", "100")
		b.Admin(http.MethodPut, "/providers/far/clients/"+s.client, nil)
		s.received = b.follow(t, s.manner, key, s.manner.Body(harness.Ask{Model: s.model, Prompt: endless.Prompt(), MaxTokens: maxTokens, Stream: true}))
	}
	// One more stream is long enough to be saved on its way, and ends before the kill.
	const finishedTokens = 60
	finished := streamedManners[0].ordering(enginetest.Orders{Tokens: finishedTokens, Pace: 50 * time.Millisecond}, 100)
	want(t, b.post(messagesPath, finished), http.StatusOK, "message_stop")
	for _, s := range streams {
		harness.Eventually(t, "the stream is well under way", func() bool { return s.received.Load() >= 1000 })
		s.earlier = s.received.Load()
	}
	time.Sleep(6 * time.Second) // These are the seconds that may be lost.
	b.Signal(syscall.SIGKILL)
	b.Wait()
	b.Launch()

	for _, s := range streams {
		used := b.Usage(s.client)
		if used.Requests != 1 || used.Fresh == 0 || used.Output < s.earlier || used.Output > s.received.Load()+1000 {
			t.Errorf("%s had %d tokens six seconds before the kill and %d at it; the ledger has %+v", s.client, s.earlier, s.received.Load(), used)
		}
		limit := b.Admin(http.MethodGet, "/clients/"+s.client+"/limits", nil).Get("limits.0")
		equal(t, s.client+"'s limit", limit.Get("[used,held]").Raw, fmt.Sprintf(`[%q,"0"]`, used.Cost))
	}
	used := b.Usage("ci")
	equal(t, "requests and output of the stream that ended", [2]int64{used.Requests, used.Output}, [2]int64{1, finishedTokens})
}

// hangUpBeforeTheCounts reads a stream's content, hangs up, and returns what the request added to the ledger.
func (b *box) hangUpBeforeTheCounts(t *testing.T, dialect harness.Dialect, ask harness.Ask, header ...string) (fresh, cached int64) {
	before := b.Usage("ci")
	b.engine.Queue(enginetest.Reply{Text: []string{"last"}, Stall: make(chan struct{})})
	_, hangUp := b.begin(t, dialect.Path, dialect.Body(ask), "last", header...)
	hangUp()
	harness.Eventually(t, "the request is settled", func() bool { return b.Usage("ci").Output > before.Output })
	after := b.Usage("ci")
	return after.Fresh - before.Fresh, after.CacheRead - before.CacheRead
}

func TestCacheReadsAreAssumedOnlyForAPrefixThatReallyIsTheSame(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	const tokens = 5000
	known, unrelated := strings.Repeat("abc ", tokens), strings.Repeat("xyz ", tokens)
	for _, dialect := range harness.Dialects {
		for name, c := range map[string]struct {
			first, second         []string
			leastReads, mostReads int64
		}{
			"another prompt":       {[]string{known}, []string{unrelated}, 0, 100},
			"another second turn":  {[]string{"hi", "Hello", known}, []string{"hi", "Hello", unrelated}, 0, 100},
			"another middle":       {[]string{"abc " + known + " end"}, []string{"abc " + unrelated + " end"}, 0, 100},
			"the same, and a turn": {[]string{known}, []string{known, "Hello", "go on"}, tokens * 9 / 10, tokens * 11 / 10},
		} {
			session := dialect.Name + " " + name
			ask := func(turns []string) harness.Ask {
				return harness.Ask{Prompt: turns[0], Later: turns[1:], MaxTokens: 100, Stream: true, Fields: fmt.Sprintf(`"prompt_cache_key":%q`, session)}
			}
			var header []string
			if dialect == harness.Messages {
				header = []string{"X-Claude-Code-Session-Id", session}
			}
			want(t, b.post(dialect.Path, dialect.Body(ask(c.first)), header...), http.StatusOK)
			fresh, cached := b.hangUpBeforeTheCounts(t, dialect, ask(c.second), header...)
			if cached < c.leastReads || cached > c.mostReads || fresh+cached < tokens*9/10 {
				t.Errorf("%s: a prompt of %d tokens is billed as %d fresh and %d cached", session, tokens, fresh, cached)
			}
		}
	}
}

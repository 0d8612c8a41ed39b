package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestAnEngineThatIgnoresTheCapIsCutAtIt(t *testing.T) {
	b, puppet := newPuppetBox(t, enginetest.Options{})
	// The cap is long enough that the engine streams, whether or not the client does.
	const maxTokens = 1200
	for _, m := range allManners {
		r := b.post(m.Path, m.ordering(enginetest.Orders{Tokens: 3 * maxTokens, IgnoreCap: true}, maxTokens))
		row := b.rowsOf("ci")[0]
		if got := m.delivered(r.Body); got < maxTokens || got > maxTokens*11/10 || !m.HitCap(r) {
			t.Errorf("%s: %d tokens came under a cap of %d, ending in %s", m, got, maxTokens, brief(r))
		}
		if row.Get("output_tokens").Int() != maxTokens || !row.Get("clamped").Bool() {
			t.Errorf("%s: the row has %s", m, row.Get("{output_tokens,clamped}"))
		}
	}
	if t.Failed() {
		return
	}
	endless := enginetest.Orders{Tokens: 3 * maxTokens, IgnoreCap: true, Failure: enginetest.Silence}
	want(t, b.post(chatPath, streamedManners[1].ordering(endless, maxTokens)), http.StatusOK, `"length"`)
	harness.Eventually(t, "the engine is stopped", func() bool { return puppet.Active() == 0 })
}

func TestAnEngineThatIgnoresTheCapCannotOvershootAHardCap(t *testing.T) {
	b, _ := newPuppetBox(t, enginetest.Options{Tokenize: true})
	const limit = "0.0003"
	for i, m := range allManners {
		client := fmt.Sprint("client-", i)
		key := b.Client(client)
		b.Limit(client, "month", limit)
		r := b.Do(http.MethodPost, m.Path, key, m.ordering(enginetest.Orders{Tokens: 1500, IgnoreCap: true}, 400))
		used := b.Usage(client)
		if used.Output == 0 || exceeds(used.Cost, limit) || !b.rowsOf(client)[0].Get("clamped").Bool() {
			t.Errorf("%s: under a cap of $%s the ledger has %+v, clamped: %s; status %d", m, limit, used, b.rowsOf(client)[0].Get("clamped"), r.Status)
		}
	}
}

func TestAbsurdCountsAreNeverChargedAboveTheHold(t *testing.T) {
	b, _ := newPuppetBox(t, enginetest.Options{})
	// The hold is for 100 tokens of output and a prompt of a few hundred bytes, with a template around it.
	const maxTokens, mostPrompt, mostCost = 100, 4000, "0.00066"
	check := func(what, path, body string, mustBeMarked bool) {
		r := b.post(path, body)
		row := b.rowsOf("ci")[0]
		fresh, cached, output := row.Get("fresh_input_tokens").Int(), row.Get("cache_read_tokens").Int(), row.Get("output_tokens").Int()
		sound := min(fresh, cached, output) >= 0 && fresh+cached <= mostPrompt && output <= maxTokens && !exceeds(row.Get("estimated_cost").String(), mostCost)
		if r.Status != http.StatusOK || !sound || mustBeMarked && !row.Get("clamped").Bool() {
			t.Errorf("%s: status %d, and the row has %s", what, r.Status, row.Get("{fresh_input_tokens,cache_read_tokens,output_tokens,estimated_cost,clamped}"))
		}
	}
	for usage, mustBeMarked := range map[string]bool{
		`{"prompt_tokens":10,"completion_tokens":4294967295}`:                                             true,
		`{"prompt_tokens":10,"completion_tokens":300}`:                                                    true,
		`{"prompt_tokens":4294967295,"completion_tokens":5}`:                                              true,
		`{"prompt_tokens":900000,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":899999}}`: true,
		// These counts can be ignored, so their rows need no mark.
		`{"prompt_tokens":10,"completion_tokens":5,"total_tokens":9007199254740992}`: false,
		`{"prompt_tokens":10,"total_tokens":9007199254740992}`:                       false,
		`{"prompt_tokens":-10,"completion_tokens":-5}`:                               false,
		`{"prompt_tokens":1e30,"completion_tokens":9223372036854775807}`:             false,
	} {
		for _, m := range allManners {
			check(m.String()+" with "+usage, m.Path, m.ordering(enginetest.Orders{Tokens: 5, Usage: usage}, maxTokens), mustBeMarked)
		}
	}
	check("embeddings", embeddingsPath, embeddingOf(enginetest.Orders{Usage: `{"prompt_tokens":4294967295}`}), true)
	if used := b.Usage("ci"); min(used.Fresh, used.CacheRead, used.Output) < 0 || exceeds(used.Cost, "0.04") || exceeds("0", used.Cost) {
		t.Errorf("the totals are %+v", used)
	}
}

func TestAnAnswerInAnUnusualFormSucceedsAndRunsOnce(t *testing.T) {
	b, puppet := newPuppetBox(t, enginetest.Options{})
	for form, orders := range map[string]enginetest.Orders{
		"gzip":                    {Gzip: true},
		"a type in capitals":      {StreamType: "Text/Event-Stream"},
		"a type with a parameter": {StreamType: "TEXT/EVENT-STREAM ; charset=UTF-8"},
	} {
		for _, m := range allManners {
			for _, maxTokens := range []int{100, 5000} {
				orders.Name = fmt.Sprintf("%s, %s, up to %d tokens", form, m, maxTokens)
				orders.Tokens = 5
				r := b.post(m.Path, m.ordering(orders, maxTokens))
				if !m.Succeeded(r) || m.delivered(r.Body) != 5 || puppet.Runs(orders.Name) != 1 {
					t.Errorf("%s: %d runs gave %s", orders.Name, puppet.Runs(orders.Name), brief(r))
				}
			}
		}
	}
	want(t, b.post(embeddingsPath, embeddingOf(enginetest.Orders{Gzip: true})), http.StatusOK, enginetest.EmbeddingNumber)
}

func TestNineChoicesWithTwentyLogprobsSucceedAndRunOnce(t *testing.T) {
	b, puppet := newPuppetBox(t, enginetest.Options{})
	const tokens = 1024
	for _, orders := range []enginetest.Orders{{Name: "streamed", Tokens: tokens}, {Name: "in one piece", Tokens: tokens, OnePiece: true}} {
		before := b.Usage("ci").Output
		r := b.post(chatPath, harness.Chat.Body(harness.Ask{Prompt: orders.Prompt(), MaxTokens: tokens, Fields: `"n":9,"logprobs":true,"top_logprobs":20`}))
		equal(t, orders.Name+": runs", puppet.Runs(orders.Name), 1)
		if r.Status != http.StatusOK {
			t.Fatalf("%s: %s", orders.Name, brief(r))
		}
		equal(t, orders.Name+": choices", r.Get("choices.#").Int(), 9)
		equal(t, orders.Name+": logprobs of the last choice", r.Get("choices.8.logprobs.content.#").Int(), tokens)
		equal(t, orders.Name+": output in the ledger", b.Usage("ci").Output-before, 9*tokens)
	}
}

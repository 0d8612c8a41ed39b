package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// These tests check that the bounds on hostile clients and unruly engines do not catch honest traffic.

func TestAReaderThatPausesWhileNobodyWaitsGetsItsWholeAnswer(t *testing.T) {
	b, _ := newPuppetBox(t, enginetest.Options{}, "    max_concurrency: 1")
	chat := streamedManners[1]
	const tokens = 3 << 20
	resp, err := b.Open(t.Context(), http.MethodPost, chatPath, b.key, chat.ordering(enginetest.Orders{Tokens: tokens, TokensPerChunk: 1024}, 2*tokens))
	must(t, err)
	time.Sleep(3 * time.Second) // The pause is what is tested.
	r := harness.Read(resp)
	if !chat.Succeeded(r) || chat.delivered(r.Body) != tokens {
		t.Errorf("%d tokens of %d came: %s", chat.delivered(r.Body), tokens, brief(r))
	}
}

// Tokens are often longer than four bytes, so an answer's length in bytes does not show that it has passed its cap.
func TestAnHonestAnswerOfLongTokensIsNotCut(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	const tokens, long = 1100, " international"
	for _, m := range allManners {
		b.engine.Queue(enginetest.Reply{Text: slices.Repeat([]string{long}, tokens), Finish: "length"})
		r := b.post(m.Path, m.Body(harness.Ask{Prompt: "hi", MaxTokens: tokens, Stream: m.stream}))
		equal(t, m.String()+": bytes of text", len(m.Text(r.Body)), tokens*len(long))
		equal(t, m.String()+": it ended at the cap", m.HitCap(r), true)
		row := b.rowsOf("ci")[0]
		equal(t, m.String()+": the row", row.Get("[status,output_tokens]").Raw, fmt.Sprintf(`["computed",%d]`, tokens))
		equal(t, m.String()+": clamped", row.Get("clamped").Bool(), false)
	}
}

func TestAHostedFailureThatDeliveredNothingIsFree(t *testing.T) {
	b, _ := newPuppetBox(t, enginetest.Options{})
	try := func(m manner, orders enginetest.Orders, maxTokens int) {
		r := b.post(m.Path, m.ordering(orders, maxTokens))
		if used := b.Usage("ci"); m.Succeeded(r) || m.delivered(r.Body) > 0 || used.Cost != "0" {
			t.Fatalf("%s, %+v: the answer is %s, and the ledger has %+v", m, orders, brief(r), used)
		}
	}
	for _, failure := range engineFailures {
		for _, m := range streamedManners {
			try(m, enginetest.Orders{Failure: failure}, 100)
		}
		for _, m := range unstreamedManners {
			try(m, enginetest.Orders{Tokens: 50, Failure: failure}, 100)
			try(m, enginetest.Orders{Tokens: 50, Failure: failure}, 5000) // The engine is asked to stream so long an answer.
		}
	}
}

func TestAFullBatchOfEmbeddingsIsDelivered(t *testing.T) {
	b, _ := newPuppetBox(t, enginetest.Options{})
	const numbers = 2048 * 1024
	r := b.post(embeddingsPath, embeddingOf(enginetest.Orders{Numbers: numbers}))
	equal(t, "status", r.Status, http.StatusOK)
	equal(t, "numbers", strings.Count(r.Body, enginetest.EmbeddingNumber), numbers)
}

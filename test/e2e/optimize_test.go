package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

const (
	optimizeHeader = "X-Launchpad-Optimize"
	wordyPrompt    = "I would like you to   describe zebras due to the fact that Rome has 12.\n```\na  b\n```"
	tidyPrompt     = "Describe zebras because Rome has 12.\n```\na  b\n```"
)

var counting = enginetest.Options{OwnedBy: "vllm", ContextTokens: 131072, Tokenize: true}

func (b *box) lastPrompt() string { return b.sent().Get("messages|@reverse|0.content").String() }

func (b *box) receiptFor(r harness.Response) gjson.Result {
	return b.Admin(http.MethodGet, "/requests/"+r.Header.Get("X-Request-Id"), nil).Get("@this")
}

func promptStory(receipt gjson.Result) string {
	return receipt.Get("prompt_optimization.[outcome,selected,sent]").Raw
}

func TestAPromptIsOptimizedOnlyWhenItsClientAsks(t *testing.T) {
	b := newBox(t, counting)
	plain := b.receiptFor(b.post(chatPath, turn(wordyPrompt, 10, false)))
	equal(t, "unasked", b.lastPrompt(), wordyPrompt)
	equal(t, "its record", plain.Get("prompt_optimization").Exists(), false)

	for path, body := range map[string]string{
		chatPath: turn(wordyPrompt, 10, true), messagesPath: turn(wordyPrompt, 10, false), "/v1/responses": fmt.Sprintf(`{"model":"coder","input":%q}`, wordyPrompt),
	} {
		r := b.post(path, body, optimizeHeader, "on")
		receipt := b.receiptFor(r)
		equal(t, path, b.lastPrompt(), tidyPrompt)
		equal(t, "header", r.Header.Get(optimizeHeader), "optimized")
		equal(t, "receipt", promptStory(receipt), `["optimized","optimized","optimized"]`)
		equal(t, "rules", receipt.Get("prompt_optimization.rules").Raw, `["spaces","filler","wordy phrases"]`)
		removed := plain.Get("fresh_input_tokens").Int() - receipt.Get("fresh_input_tokens").Int()
		equal(t, "removed", receipt.Get("removed_tokens").Int(), removed)
		equal(t, "compression", receipt.Get("compression_savings").String(), decimal.New(15*removed, -8).String())
	}

	b.Admin(http.MethodPatch, "/clients/ci", `{"optimize_prompts":true}`)
	b.post(chatPath, turn(wordyPrompt, 10, false))
	equal(t, "by the setting", b.lastPrompt(), tidyPrompt)
	b.post(chatPath, turn(wordyPrompt, 10, false), optimizeHeader, "OFF")
	equal(t, "declined", b.lastPrompt(), wordyPrompt)
	want(t, b.post(chatPath, turn(wordyPrompt, 10, false), optimizeHeader, "maybe"), http.StatusBadRequest, "on or off")

	tools := strings.Replace(turn(wordyPrompt, 10, false), "{", `{"tools":[{"name":"ls","input_schema":{"type":"object"}}],`, 1)
	equal(t, "with tools", promptStory(b.receiptFor(b.post(messagesPath, tools))), `["skipped","original","original"]`)
	equal(t, "its prompt", b.lastPrompt(), wordyPrompt)
}

func TestWithoutATokenizerOnlyWholeWordsCountAsRemoved(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	receipt := b.receiptFor(b.post(chatPath, turn("Please tell me"+strings.Repeat(" ", 400)+"a story.", 10, false), optimizeHeader, "on"))
	equal(t, "removed", receipt.Get("[removed_tokens,prompt_optimization.original_tokens]").Raw, "[1]")
}

func TestTheResponseCacheTellsOptimizedFromUnoptimized(t *testing.T) {
	b := newBox(t, counting, "response_cache: {enabled: true}")
	b.post(chatPath, turn(wordyPrompt, 10, false), optimizeHeader, "on")
	for _, text := range []string{wordyPrompt, tidyPrompt} {
		equal(t, "unoptimized", b.post(chatPath, turn(text, 10, false)).Header.Get("X-Launchpad-Cache"), "miss")
	}
	hit := b.receiptFor(b.post(chatPath, turn(wordyPrompt, 10, false), optimizeHeader, "on"))
	equal(t, "a hit", promptStory(hit), `["optimized","optimized","none"]`)
	amount := func(name string) decimal.Decimal { return decimal.RequireFromString(hit.Get(name).String()) }
	if sum := decimal.Sum(amount("compression_savings"), amount("response_cache_savings"), amount("routing_savings")); !amount("compression_savings").IsPositive() || !sum.Equal(amount("gross_savings")) {
		t.Errorf("the savings do not add up: %s", hit)
	}
}

type object = map[string]any

const (
	paddedPrompt = "Hello there, could you maybe describe zebras of Kenya in 12 words? Thanks so much!"
	shortPrompt  = "Describe zebras of Kenya in 12 words."
)

// propose has the engine answer a rewrite, at a cost of $0.000021.
func (b *box) propose(rewrite string) gjson.Result {
	b.engine.Queue(enginetest.Reply{Text: []string{rewrite}, Usage: &enginetest.Usage{Prompt: 100, Completion: 10}})
	return b.Admin(http.MethodPost, "/playground/proposals", object{"prompt": paddedPrompt}).Get("@this")
}

func (b *box) runProposal(proposal gjson.Result, run string, edits object) harness.Response {
	body := object{"prompt": paddedPrompt, "proposal": object{"token": proposal.Get("token").Str, "optimized": proposal.Get("optimized").Str, "run": run}}
	maps.Copy(body, edits)
	return b.Do(http.MethodPost, "/api/v1/playground/runs", harness.AdminToken, body)
}

func (b *box) demoOverhead() string {
	return b.Admin(http.MethodGet, "/savings?traffic=demo", nil).Get("savings.overhead").String()
}

func TestAProposalIsPaidForOnceHoweverOftenItIsRun(t *testing.T) {
	b := newBox(t, counting)
	proposal := b.propose(shortPrompt)
	equal(t, "proposal", proposal.Get("[outcome,optimized,rewrite.cost]").Raw, fmt.Sprintf(`["optimized",%q,"0.000021"]`, shortPrompt))
	equal(t, "overhead with nothing run", b.demoOverhead(), "0.000021")

	receipt := b.receiptFor(b.runProposal(proposal, "optimized", nil))
	equal(t, "sent", b.lastPrompt(), shortPrompt)
	equal(t, "removed", receipt.Get("removed_tokens").Int(), proposal.Get("original_preview.prompt_tokens").Int()-proposal.Get("optimized_preview.prompt_tokens").Int())
	equal(t, "estimate", receipt.Get("estimate").Str, proposal.Get("optimized_preview.estimate").Str)
	equal(t, "its rewrite", receipt.Get("[overhead,prompt_optimization.rewrite.cost,labels.traffic]").Raw, `["0","0.000021","demo"]`)
	equal(t, "the original", promptStory(b.receiptFor(b.runProposal(proposal, "original", nil))), `["declined","original","original"]`)
	equal(t, "sent", b.lastPrompt(), paddedPrompt)
	equal(t, "overhead", b.demoOverhead(), "0.000021")
	equal(t, "production", b.Admin(http.MethodGet, "/usage", nil).Get("totals.requests").Int(), 0)

	for _, edit := range []object{{"prompt": paddedPrompt + "!"}, {"system": "Be brief."}, {"max_tokens": 5}, {"optimize": false}} {
		want(t, b.runProposal(proposal, "optimized", edit), http.StatusConflict, "optimize the prompt again")
	}
	files, _ := filepath.Glob(filepath.Join(b.StateDir, "*.db"))
	stored, err := os.ReadFile(files[0])
	if err != nil || strings.Contains(string(stored)+b.Output(), "zebras") {
		t.Errorf("the prompt was stored or logged (%v)", err)
	}
}

func TestARejectedRewriteFallsBackAndStillCosts(t *testing.T) {
	b := newBox(t, counting)
	proposal := b.propose("Describe zebras of Kenya.")
	equal(t, "proposal", proposal.Get("[outcome,faults.0.detail]").Raw, `["rejected","it loses 12"]`)
	equal(t, "receipt", promptStory(b.receiptFor(b.runProposal(proposal, "optimized", nil))), `["rejected","original","original"]`)
	equal(t, "sent", b.lastPrompt(), paddedPrompt)
	equal(t, "overhead", b.demoOverhead(), "0.000021")

	b.engine.Queue(enginetest.Reply{Status: http.StatusBadRequest})
	equal(t, "failed", b.Admin(http.MethodPost, "/playground/proposals", object{"prompt": paddedPrompt}).Get("outcome").Str, "failed")
}

func TestAnAbandonedRewriteIsStoppedAndRecorded(t *testing.T) {
	b := newBox(t, counting)
	b.engine.Queue(enginetest.Reply{Hang: true})
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		if resp, err := b.Open(ctx, http.MethodPost, "/api/v1/playground/proposals", harness.AdminToken, object{"prompt": paddedPrompt}); err == nil {
			resp.Body.Close()
		}
	}()
	harness.Eventually(t, "the engine has the rewrite", func() bool { return b.engine.Active() == 1 })
	leave()
	harness.Eventually(t, "it is stopped and paid for", func() bool { return b.engine.Cancelled() == 1 && b.demoOverhead() != "0" })
}

func TestAViewerCannotUseThePlayground(t *testing.T) {
	b := newBox(t, counting)
	viewer := b.Admin(http.MethodPost, "/tokens", `{"name":"grafana","role":"viewer"}`).Get("secret").Str
	for _, path := range []string{"preview", "proposals", "runs"} {
		want(t, b.Do(http.MethodPost, "/api/v1/playground/"+path, viewer, object{"prompt": "Hi"}), http.StatusForbidden)
		want(t, b.Do(http.MethodPost, "/api/v1/playground/"+path, harness.AdminToken, object{"prompt": " "}), http.StatusUnprocessableEntity, "prompt: is required")
	}
	equal(t, "requests", len(b.engine.Requests()), 0)
}

func TestAProviderGetsTheOptimizedPromptWithItsOwnFields(t *testing.T) {
	b := newBox(t, counting)
	mock := b.reach(t, provider.Anthropic)
	r := b.post(messagesPath, fmt.Sprintf(`{"model":"anthropic/claude-opus-5-5","max_tokens":10,
		"messages":[{"role":"user","content":[{"type":"text","text":%q,"cache_control":{"type":"ephemeral"}}]}]}`, wordyPrompt), optimizeHeader, "on")
	want(t, r, http.StatusOK)
	sent := mock.Requests()[slices.IndexFunc(mock.Requests(), func(r providertest.Request) bool { return strings.HasSuffix(r.Path, "/messages") })]
	equal(t, "sent", sent.Get("messages.0.content.0.[text,cache_control.type]").Raw, fmt.Sprintf(`[%q,"ephemeral"]`, tidyPrompt))
	equal(t, "the provider counted it", b.receiptFor(r).Get("prompt_optimization.original_tokens").Exists(), true)
}

func TestThePlaygroundLeavesTheBoxOnlyToRunAModelThatItNames(t *testing.T) {
	b := newBox(t, counting)
	mock := b.reach(t, provider.Anthropic)
	chat := object{"model": "anthropic/claude-opus-5-5", "prompt": paddedPrompt}
	equal(t, "preview", b.Admin(http.MethodPost, "/playground/preview", chat).Get("[provider,counted]").Raw, `["anthropic",false]`)
	equal(t, "rewriter", b.Admin(http.MethodPost, "/playground/proposals", chat).Get("rewrite.model").Str, "coder")
	equal(t, "drafts that left", len(mock.Requests()), 0)
	want(t, b.Admin(http.MethodPost, "/playground/runs", chat), http.StatusOK, "[DONE]")

	b.Admin(http.MethodPut, "/aliases", object{"name": "outside", "models": []any{chat["model"]}})
	want(t, b.Do(http.MethodPost, "/api/v1/playground/runs", harness.AdminToken, object{"model": "outside", "prompt": "Hi"}), http.StatusForbidden)
}

func TestAnOptimizedRequestsCopiesCountAsBodiesInMemory(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "max_in_flight_mb: 64")
	large := strings.Replace(turn(wordyPrompt, 10, false), "{", `{"user":"u",`+strings.Repeat(" ", 7<<20), 1)
	b.engine.Queue(enginetest.Reply{Hang: true})
	go b.post(chatPath, large, optimizeHeader, "on")
	harness.Eventually(t, "the engine has the first", func() bool { return b.engine.Active() == 1 })
	want(t, b.post(chatPath, large, optimizeHeader, "on"), http.StatusServiceUnavailable, "too many large requests")
	want(t, b.post(chatPath, large), http.StatusOK)
}

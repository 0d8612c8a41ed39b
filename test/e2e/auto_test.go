package e2e

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/test/harness"
)

// autoBox has three rated models: "small" is basic, "coder" standard and the default, "large" advanced.
type autoBox struct {
	*box
	small, large *enginetest.Engine
}

func newAutoBox(t *testing.T, mode string) *autoBox {
	usage := enginetest.Reply{Usage: &enginetest.Usage{Prompt: 1000, Completion: 100}}
	small := enginetest.New(t, enginetest.Options{OwnedBy: "vllm", Tokenize: true, ContextTokens: 4096, Default: usage})
	large := enginetest.New(t, enginetest.Options{OwnedBy: "vllm", Tokenize: true, ContextTokens: 65536, Default: usage})
	b := &autoBox{newBox(t, enginetest.Options{OwnedBy: "vllm", Tokenize: true, ContextTokens: 16384, Default: usage},
		fmt.Sprintf("  - {name: small, engine: attached, max_concurrency: 1, url: %s}", small.URL),
		fmt.Sprintf("  - {name: large, engine: attached, vision: true, url: %s}", large.URL), "default_model: coder"), small, large}
	for model, rating := range map[string][2]string{"small": {"basic", "1"}, "coder": {"standard", "2"}, "large": {"advanced", "10"}} {
		b.Admin(http.MethodPut, "/prices", map[string]string{"model": model, "input_per_million": rating[1], "output_per_million": rating[1] + "0"})
		b.Admin(http.MethodPut, "/routing/models", map[string]any{"model": model, "tier": rating[0], "no_tools": model == "small"})
	}
	b.Admin(http.MethodPut, "/routing/rules", `{"rules":[{"name":"Proofs","tier":"advanced","phrases":["prove"]},{"name":"Chat","tier":"basic","phrases":["thanks"]}]}`)
	b.mode("routing", mode)
	harness.Eventually(t, "all models serve", func() bool {
		return b.Admin(http.MethodGet, "/status", nil).Get(`models.#(state=="ready")#|#`).Int() == 3
	})
	return b
}

func (b *autoBox) mode(mechanism, mode string) {
	b.Admin(http.MethodPut, "/routing/mode", map[string]any{"mechanism": mechanism, "mode": mode, "confirm": true})
}

// auto is a conversation whose turns alternate, starting with the user's. fields follow a comma.
func auto(fields string, turns ...string) string {
	for i, text := range turns {
		turns[i] = fmt.Sprintf(`{"role":%q,"content":%q}`, [...]string{"user", "assistant"}[i%2], text)
	}
	return fmt.Sprintf(`{"model":"auto","max_tokens":100,"messages":[%s]%s}`, strings.Join(turns, ","), fields)
}

func (b *box) receipt(body string, header ...string) gjson.Result {
	return gjson.Parse(b.Admin(http.MethodGet, "/requests/"+b.post(chatPath, body, header...).Header.Get("X-Request-Id"), nil).Body)
}

// verdicts is the model that served, and the rule for each of large, coder and small.
func verdicts(receipt gjson.Result) string {
	return receipt.Get("labels.model").String() + " " + strings.ReplaceAll(receipt.Get("routing.candidates.#.rule").Raw, `"`, "")
}

const oneTool = `,"tools":[{"type":"function","function":{"name":"ls","parameters":{"type":"object"}}}]`

func TestAutoTakesTheCheapestModelThatWillDo(t *testing.T) {
	b := newAutoBox(t, "on")
	image := `{"model":"Auto","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}]}`
	for body, verdict := range map[string]string{
		auto("", "improve this"):                            "coder [price,cheapest,tier]",
		auto("", "Prove it."):                               "large [cheapest,tier,tier]",
		auto("", "Thanks!"):                                 "small [price,price,cheapest]",
		auto(oneTool, "thanks"):                             "coder [price,cheapest,tools]",
		auto("", "thanks "+strings.Repeat("word ", 15_000)): "large [cheapest,window,window]",
		image: "large [cheapest,images,images]",
	} {
		equal(t, fmt.Sprintf("%.90s", body), verdicts(b.receipt(body)), verdict)
	}
	equal(t, "figures", b.receipt(auto("", "hi")).Get("[reference_model,reference_cost,list_price,routing_savings,floor_model,floor,headroom]").Raw,
		`["large","0.02","0.004","0.016","small","0.002","0.002"]`)
	equal(t, "a pinned model", b.receipt(turn("hi", 10, false)).Get("[reference_model,routing_savings,routing]").Raw, `["coder","0"]`)
	want(t, b.post(messagesPath, auto("", strings.Repeat("word ", 100_000))), http.StatusBadRequest, "prompt is too long", "65536")
	want(t, b.post("/v1/embeddings", `{"model":"auto","input":"hi"}`), http.StatusBadRequest, "embedding model")

	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"cost","window":"day","amount":"0","target":"model:coder"}]}`)
	equal(t, "with a limit spent", verdicts(b.receipt(auto("", "hi"))), "large [cheapest,limit,tier]")
	b.Admin(http.MethodPatch, "/clients/ci", `{"models":["coder","small"]}`)
	equal(t, "with nothing strong enough", verdicts(b.receipt(auto("", "hi"))), "small [access,limit,strongest]")
	want(t, b.post(chatPath, auto(oneTool, "hi")), http.StatusTooManyRequests)
	want(t, b.post(chatPath, image), http.StatusBadRequest, "small: it takes no images")
}

func TestAConversationStaysUntilItMustMove(t *testing.T) {
	b := newAutoBox(t, "on")
	b.Admin(http.MethodPut, "/tier-map", `{"rules":[{"pattern":"claude-*","model":"auto"}]}`)
	equal(t, "through the tier map", b.servedBy(b.key, "claude-opus-5"), "coder")
	step := func(verdict string, turns ...string) {
		t.Helper()
		equal(t, strings.Join(turns, "/"), verdicts(b.receipt(auto("", turns...))), verdict)
	}
	step("small [price,price,cheapest]", "thanks")
	step("small [conversation,conversation,conversation]", "thanks", "ok", "and now?")
	step("large [cheapest,tier,tier]", "thanks", "ok", "and now?", "ok", "prove it")
	step("large [conversation,conversation,conversation]", "thanks", "ok", "and now?", "ok", "prove it", "ok", "thanks")
	step("small [price,price,cheapest]", "thanks")

	b.engine.Queue(broken, broken)
	equal(t, "after a failure", b.receipt(auto("", "one"), "X-Session-Id", "s").Get("[routing.chosen_model,labels.model]").Raw, `["coder","large"]`)
	equal(t, "its next turn", verdicts(b.receipt(auto("", "two"), "X-Session-Id", "s")), "large [conversation,tier,tier]")
}

func TestAMechanismActsOnlyOnceItIsOnAndConfirmed(t *testing.T) {
	b := newAutoBox(t, "off")
	listed := func() bool { return b.Do(http.MethodGet, "/v1/models", b.key, nil).Get(`data.#(id=="auto")`).Exists() }
	equal(t, "off", fmt.Sprint(verdicts(b.receipt(auto("", "thanks"))), listed()), "coder false")
	b.mode("routing", "shadow")
	equal(t, "in shadow", b.receipt(auto("", "thanks")).Get("[labels.model,routing.chosen_model,routing.shadow_saving,gross_savings]").Raw, `["coder","small","0.002","0"]`)
	equal(t, "recommended", b.Admin(http.MethodGet, "/recommendations", nil).Get(`recommendations.#(kind=="routing").estimated_monthly_saving`).String(), "0.06")

	put := func(path, body string) harness.Response {
		return b.Do(http.MethodPut, "/api/v1/routing/"+path, harness.AdminToken, body)
	}
	want(t, put("mode", `{"mechanism":"routing","mode":"on"}`), http.StatusConflict, "confirm")
	want(t, put("mode", `{"mechanism":"classifier","mode":"shadow"}`), http.StatusConflict, "needs a model")
	want(t, put("models", `{"model":"coder","tier":"best"}`), http.StatusUnprocessableEntity, "basic, standard, advanced")
	want(t, put("rules", `{"rules":[{"name":"x","tier":"basic","client":"nobody"}]}`), http.StatusUnprocessableEntity, "rules[0].client")
	tried := b.Admin(http.MethodPost, "/routing/try", `{"client":"CI","prompt":"prove it","has":["tools"]}`)
	equal(t, "a trial", tried.Get("[chosen_model,because,candidates.2.rule]").Raw, `["large","the rule \"Proofs\"","tools"]`)
	equal(t, "requests to the other models", len(b.small.Requests())+len(b.large.Requests()), 0)

	b.mode("routing", "on")
	b.mode("rules", "shadow")
	equal(t, "rules in shadow", b.receipt(auto("", "thanks")).Get("[labels.model,routing.signals.0.tier,routing.signals.0.applied]").Raw, `["coder","basic",false]`)
	equal(t, "listed", listed(), true)
}

// rates is a classifier's answer.
func rates(digit string, chance float64) enginetest.Reply {
	token := fmt.Sprintf(`"token":%q,"logprob":%f`, digit, math.Log(chance))
	return enginetest.Reply{Body: fmt.Sprintf(`{"choices":[{"index":0,"finish_reason":"length","message":{"role":"assistant","content":%q},
		"logprobs":{"content":[{%s,"top_logprobs":[{%[2]s}]}]}}],"usage":{"prompt_tokens":90,"completion_tokens":1}}`, digit, token)}
}

func TestTheClassifierIsOverheadAndMustBeSure(t *testing.T) {
	b := newAutoBox(t, "on")
	b.Admin(http.MethodPut, "/routing/classifier", `{"model":"small","confidence_floor_percent":70}`)
	b.mode("classifier", "on")
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"requests","window":"day","amount":"6"}]}`)
	served := func(what, want string, turns ...string) {
		t.Helper()
		equal(t, what, b.receipt(auto("", turns...)).Get("[labels.model,overhead]").Raw, want)
	}
	b.small.Queue(rates("1", 0.9))
	served("on the classifier's own one slot", `["small","0.0001"]`, "a")
	served("a later turn", `["small","0"]`, "a", "ok", "more")
	b.small.Queue(rates("3", 0.6))
	served("unsure", `["coder","0.0001"]`, "b")
	b.small.Queue(broken, broken)
	served("broken", `["coder","0"]`, "c")
	served("a rule comes first", `["large","0"]`, "prove it")
	b.mode("classifier", "shadow")
	b.small.Queue(rates("3", 0.9), rates("3", 0.9))
	equal(t, "a trial", b.Admin(http.MethodPost, "/routing/try", `{"client":"ci","prompt":"d"}`).Get("[signals.1.tier,overhead]").Raw, `["advanced","0.0001"]`)
	served("in shadow", `["coder","0.0001"]`, "d")
	equal(t, "usage", b.Admin(http.MethodGet, "/usage?traffic=all", nil).Get("[totals.requests,totals.output_tokens,savings.overhead]").Raw, `[6,600,"0.0004"]`)
}

func TestRepeatsAreRecommendedToTheCacheUntilItIsOn(t *testing.T) {
	b := newAutoBox(t, "off")
	advice := func() string {
		return b.Admin(http.MethodGet, "/recommendations", nil).Get("recommendations.#.[kind,estimated_monthly_saving]").Raw
	}
	b.post(chatPath, turn("hi", 200, false))
	b.post(chatPath, turn("hi", 201, false))
	b.post(chatPath, turn("hi", 200, false), "Cache-Control", "no-cache")
	b.Do(http.MethodPost, chatPath, b.Client("other"), turn("hi", 200, false))
	equal(t, "with no repeat", advice(), "[]")
	b.post(chatPath, turn("hi", 200, true))
	equal(t, "with one", advice(), `[["response_cache","0.12"]]`)
	equal(t, "savings", b.Admin(http.MethodGet, "/savings", nil).Get("savings.gross").String(), "0")
	b.Admin(http.MethodPut, "/response-cache", `{"enabled":true}`)
	equal(t, "with the cache on", advice(), "[]")
}

func TestAutoLeavesTheBoxOnlyForAClientThatMay(t *testing.T) {
	const model = "anthropic/claude-opus-5-5"
	b := newAutoBox(t, "on")
	mock, other := b.reach(t, provider.Anthropic), b.Client("other")
	b.Admin(http.MethodPut, "/prices", `{"model":"`+model+`","input_per_million":"0.1","output_per_million":"0.1"}`)
	b.Admin(http.MethodPut, "/routing/models", `{"model":"`+model+`","tier":"advanced"}`)
	equal(t, "without a grant", b.servedBy(other, "auto"), "coder")
	equal(t, "requests to the provider", len(mock.Requests()), 0)
	equal(t, "with one", b.servedBy(b.key, "auto"), model)
	b.Admin(http.MethodDelete, "/routing/models/"+url.PathEscape(model), nil)
	equal(t, "without a tier", b.servedBy(b.key, "auto"), "coder")
}

func TestARequestThatALimitRefusesRunsNoClassifier(t *testing.T) {
	b := newAutoBox(t, "on")
	b.Admin(http.MethodPut, "/routing/classifier", `{"model":"small","confidence_floor_percent":70}`)
	b.mode("classifier", "on")
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"requests","window":"minute","amount":"1"}]}`)
	want(t, b.post(chatPath, turn("hi", 10, false)), http.StatusOK)
	want(t, b.post(chatPath, auto("", "hi")), http.StatusTooManyRequests)
	equal(t, "questions to the classifier", len(b.small.Requests()), 0)
}

func TestThePlaygroundPreviewsAutoAndMeetsTheAppliancesLimits(t *testing.T) {
	b := newAutoBox(t, "on")
	post := func(path, model string) harness.Response {
		return b.Do(http.MethodPost, "/api/v1/playground/"+path, harness.AdminToken, object{"model": model, "prompt": "Prove it."})
	}
	equal(t, "preview", post("preview", "auto").Get("[model,because]").Raw, `["large","the rule \"Proofs\""]`)
	b.Admin(http.MethodPut, "/limits", `{"scope":"appliance","limits":[{"dimension":"cost","window":"day","amount":"0"}]}`)
	want(t, post("preview", "auto"), http.StatusUnprocessableEntity, "the appliance has reached")
	want(t, post("preview", "coder"), http.StatusOK, "the appliance has reached")
	for _, model := range []string{"auto", "coder"} {
		want(t, post("runs", model), http.StatusTooManyRequests, "the appliance has reached")
	}
}

func TestAutoRoutesThePromptAsItIsSent(t *testing.T) {
	b := newAutoBox(t, "on")
	equal(t, "padded past a window", verdicts(b.receipt(auto("", "thanks"+strings.Repeat(" ", 20_000)+"all"), optimizeHeader, "on")), "small [price,price,cheapest]")

	const original, shorter = "Hello there, could you maybe prove that primes never end?", "Prove that primes never end."
	b.large.Queue(enginetest.Reply{Text: []string{shorter}})
	chat := object{"model": "auto", "prompt": original}
	proposal := b.Admin(http.MethodPost, "/playground/proposals", chat).Get("@this")
	equal(t, "a rewrite", promptStory(b.receiptFor(b.runProposal(proposal, "optimized", chat))), `["optimized","optimized","optimized"]`)
	next := object{"model": "auto", "history": []object{{"prompt": shorter, "answer": "ok"}}, "prompt": "Go on."}
	equal(t, "its next turn", b.Admin(http.MethodPost, "/playground/preview", next).Get("model").Str, "large")
}

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

const haiku = "anthropic/claude-haiku-4-5" // $1 input, $5 output

func (b *box) receiptOf(r harness.Response) gjson.Result {
	return b.Admin(http.MethodGet, "/requests/"+r.Header.Get("Request-Id"), nil).Get("@this")
}

// shows checks pairs of a gjson path and its text.
func shows(t *testing.T, doc gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := doc.Get(pairs[i]).String(); got != pairs[i+1] {
			t.Errorf("%s: got %s, want %s, in %s", pairs[i], got, pairs[i+1], doc.Raw)
		}
	}
}

func turnFor(model string, stream bool) string {
	return strings.Replace(turn("hi", 1000, stream), "coder", model, 1)
}

func TestReceiptsGiveTheWorkedFigures(t *testing.T) {
	b := newBox(t, richReply)
	ask := func(model string) gjson.Result { return b.receiptOf(b.post(messagesPath, turnFor(model, true))) }
	shows(t, ask("coder"), "estimated_cost", "0.00024", "list_price", "0.001536", "on_box_savings", "0.00806")
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0.15","output_per_million":"0.60"}`)
	shows(t, ask("coder"), "estimated_cost", "0.001536")
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0.30","cache_read_per_million":"0.15","output_per_million":"5"}`)
	b.engine.Queue(enginetest.Reply{Usage: &enginetest.Usage{Prompt: 1250, Cached: 1000, Completion: 180}})
	shows(t, ask("coder"), "list_price", "0.001275", "estimated_cost", "0.001125", "prompt_cache_discount", "0.00015")

	b.reach(t, provider.Anthropic).Next(providertest.Reply{Fresh: 100, Read: 700, Written5m: 1000, Written1h: 4000, Output: 100})
	shows(t, ask("anthropic/claude-sonnet-4-6"), "estimated_cost", "0.02976", "list_price", "0.0189", "prompt_cache_discount", "-0.01086")

	b.Admin(http.MethodPost, "/prices/import?apply=true", "model,service_class,above_prompt_tokens,input_per_million,cache_read_per_million,output_per_million\n"+
		"openai/long,,,2,0.2,10\nopenai/long,,200000,4,0.4,15\nopenai/long,priority,,3,0.3,20\n")
	mock := b.reach(t, provider.OpenAI)
	mock.Next(providertest.Reply{Fresh: 5000, Read: 195_000, Output: 100}, providertest.Reply{Fresh: 5000, Read: 200_000, Output: 100, Reasoning: 60, Class: "default"})
	shows(t, ask("openai/long"), "estimated_cost", "0.05")
	priority := strings.Replace(turnFor("openai/long", false), "{", `{"service_tier":"priority",`, 1)
	shows(t, b.receiptOf(b.post(chatPath, priority)), "estimated_cost", "0.1015", "list_price", "0.8215")
}

func TestAReceiptListsEachAttemptOfAFallback(t *testing.T) {
	b := newBox(t, richReply)
	mock := b.reach(t, provider.Anthropic)
	b.Admin(http.MethodPut, "/aliases", `{"name":"out","models":["coder","`+haiku+`"]}`)
	b.Admin(http.MethodPut, "/aliases", `{"name":"back","models":["`+haiku+`","coder"]}`)
	ask := func(alias string) gjson.Result { return b.receiptOf(b.post(messagesPath, turnFor(alias, true))) }

	mock.Next(providertest.Reply{Status: 529})
	shows(t, ask("back"), "attempts.#.outcome", `["failed","answered"]`, "attempts.#.estimated_cost", `["0","0.00024"]`, "labels.place", "local")
	mock.Next(providertest.Reply{Status: http.StatusNotFound})
	shows(t, ask("back"), "attempts.#.outcome", `["refused","answered"]`, "labels.place", "local")
	b.engine.Queue(broken, broken)
	shows(t, ask("out"), "attempts.#.outcome", `["failed","failed","answered"]`, "estimated_cost", "0.00015", "labels.model", haiku)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"cost","window":"day","amount":"0.00015","target":"egress"}]}`)
	shows(t, ask("back"), "attempts.#.outcome", `["refused","answered"]`, "estimated_cost", "0.00024")
	shows(t, b.Totals("ci"), "requests", "4", "estimated_cost", "0.00087")
}

func TestAPaidCallThatAKillCutsIsBilledOnce(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.reach(t, provider.Anthropic).Next(providertest.Reply{Gate: make(chan struct{})})
	b.begin(t, messagesPath, turnFor(haiku, true), "lo.")
	latest := func() gjson.Result { return b.Admin(http.MethodGet, "/requests", nil).Get("requests.0") }
	shows(t, latest(), "status", "in_flight")
	for range 2 {
		b.Signal(syscall.SIGKILL)
		b.Wait()
		b.Launch()
		shows(t, latest(), "status", "estimated", "outcome", "failed")
		shows(t, b.Totals("ci"), "requests", "1", "estimated_cost", latest().Get("estimate").Str)
	}
}

func TestAnUnpricedCallWaitsForItsPriceAndThenCountsAgainstLimits(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.reach(t, provider.Compatible)
	r := b.askFor("compatible/new")
	shows(t, b.receiptOf(r), "status", "pending", "estimated_cost", "")
	b.Limit("ci", "day", "1")
	want(t, b.askFor("compatible/new"), http.StatusTooManyRequests, "has no price")
	const entry = `{"litellm_provider":%q,"input_cost_per_token":0.009,"output_cost_per_token":0.01}`
	imported := b.Admin(http.MethodPost, "/prices/import?apply=true", fmt.Sprintf(`{"compatible/new":`+entry+`,"azure/gpt":`+entry+`}`, "compatible", "azure"))
	shows(t, imported.Get("@this"), "skipped.0.models", `["azure/gpt"]`)
	shows(t, b.receiptOf(r), "status", "reconciled", "estimated_cost", "1")
	want(t, b.askFor("coder"), http.StatusTooManyRequests)
}

func TestAPDFIsHeldAtItsCountOrElseAtTheWindow(t *testing.T) {
	t.Parallel()
	// The guard reads the PDF, and the race detector would take minutes to load the library for that.
	engine := enginetest.New(t, enginetest.Options{})
	d := harness.StartWithoutRaceDetector(t, harness.Attached(engine.URL))
	b := &box{d, engine, d.Client("ci")}
	mock := b.reach(t, provider.Anthropic)
	b.reach(t, provider.OpenAI)
	b.Admin(http.MethodPost, "/prices/import?apply=true", "model,input_per_million,output_per_million,context_tokens\nopenai/small,1,1,50000\nopenai/large,1,1,500000\nopenai/unknown,1,1,\n")
	ask := func(model string) harness.Response {
		return b.post(messagesPath, `{"model":"`+model+`","max_tokens":100,"messages":[{"role":"user","content":[`+
			`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"JVBERi0x"}}]}]}`)
	}
	want(t, ask("openai/unknown"), http.StatusOK)
	b.Limit("ci", "day", "0.10")
	want(t, ask(haiku), http.StatusOK)
	mock.Next(providertest.Reply{Fresh: 150_000})
	want(t, ask(haiku), http.StatusTooManyRequests)
	want(t, ask("openai/small"), http.StatusOK)
	want(t, ask("openai/large"), http.StatusTooManyRequests)
	want(t, ask("openai/unknown"), http.StatusTooManyRequests, "PDF", "context_tokens")
}

func TestAClientWaitsForAsLongAsTheProviderAsks(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	mock := b.reach(t, provider.Anthropic)
	for _, c := range []struct {
		status            int
		name, value, wait string
	}{
		{429, "Retry-After", "17", "17"}, {529, "Retry-After", "0", "1"}, {429, "Retry-After-Ms", "7500", "8"}, {429, "Retry-After", "soon", "5"},
		{503, "Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT", "60"}, {429, "Retry-After", "-3", "5"}, {401, "Retry-After", "17", ""},
	} {
		mock.Next(providertest.Reply{Status: c.status, Header: http.Header{c.name: {c.value}}})
		equal(t, fmt.Sprint(c), b.askFor(haiku).Header.Get("Retry-After"), c.wait)
	}
}

func TestAProviderThatNeverAnswersIsLeftForTheFallback(t *testing.T) {
	b := newBox(t, richReply)
	b.reach(t, provider.Anthropic).Next(providertest.Reply{Gate: make(chan struct{})})
	b.Admin(http.MethodPut, "/aliases", `{"name":"back","models":["`+haiku+`","coder"],"wait_seconds":1}`)
	shows(t, b.receiptOf(b.askFor("back")), "attempts.#.outcome", `["failed","answered"]`, "estimated_cost", "0.00024")
}

func TestAProvidersAnswerIsReadOnAfterAHangUpForItsRealUsage(t *testing.T) {
	b, gate := newBox(t, enginetest.Options{}, "provider_drain: 1m"), make(chan struct{})
	b.reach(t, provider.Anthropic).Next(providertest.Reply{Fresh: 100, Output: 900, Gate: gate})
	_, hangUp := b.begin(t, messagesPath, turnFor(haiku, true), "lo.")
	hangUp()
	want(t, b.askFor("coder"), http.StatusOK)
	shows(t, b.Totals("ci"), "requests", "1")
	close(gate)
	harness.Eventually(t, "it is settled", func() bool { return b.Usage("ci").Requests == 2 })
	shows(t, b.Admin(http.MethodGet, "/requests?place=external", nil).Get("requests.0"), "status", "computed", "estimated_cost", "0.0046")
}

func TestAProvidersRawUsageIsKept(t *testing.T) {
	b := newBox(t, richReply)
	for kind, c := range map[provider.Kind]struct{ model, path string }{
		provider.Anthropic: {haiku, "0.cache_read_input_tokens"},
		provider.OpenAI:    {"openai/any", "0.prompt_tokens_details.cached_tokens"},
	} {
		b.reach(t, kind).Next(providertest.Reply{Fresh: 100, Read: 700, Output: 100})
		shows(t, gjson.Parse(b.receiptOf(b.post(messagesPath, turnFor(c.model, true))).Get("raw_usage").String()), c.path, "700")
	}
}

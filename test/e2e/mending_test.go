package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const readSchema = `{"type":"object","properties":{"path":{"type":"string"},"limit":{"type":"integer"}}}`

var readTool = map[harness.Dialect]string{
	harness.Messages:  `"tools":[{"name":"Read","input_schema":` + readSchema + `}]`,
	harness.Chat:      `"tools":[{"type":"function","function":{"name":"Read","parameters":` + readSchema + `}}]`,
	harness.Responses: `"tools":[{"type":"function","name":"Read","parameters":` + readSchema + `}]`,
}

func (b *box) askWith(m manner, fields string) harness.Response {
	return b.post(m.Path, m.Body(harness.Ask{Prompt: "hi", MaxTokens: 100, Stream: m.stream, Fields: fields}))
}

func TestACallLeftAsTextReachesEveryClientAndIsCounted(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Text: []string{
		"<think>Hm.</think>Reading. <func", "tion=Read><parameter=path>notes.md</parameter><parameter=limit>5</parameter></function></tool_call>",
	}}})
	b.Admin(http.MethodPut, "/response-cache", `{"enabled":true,"ttl_minutes":5}`)
	called := map[harness.Dialect]string{harness.Messages: `"stop_reason":"tool_use"`, harness.Chat: `"finish_reason":"tool_calls"`, harness.Responses: `"function_call"`}
	for _, m := range allManners {
		for range 2 { // The second is a replay.
			r := b.askWith(m, readTool[m.Dialect])
			want(t, r, http.StatusOK, called[m.Dialect], "Hm.")
			if plain := strings.ReplaceAll(r.Body, `\"`, `"`); !strings.Contains(plain, `{"path":"notes.md","limit":5}`) || strings.Contains(plain, "<") {
				t.Errorf("%s: %s", m, r.Body)
			}
			equal(t, m.String()+": repairs", b.receiptOf(r).Get("repairs.#.kind").Raw, `["call_in_text","think_tags"]`)
		}
	}
	runs := len(b.engine.Requests())
	counts := b.Admin(http.MethodGet, "/requests/repairs", nil)
	equal(t, "counts", counts.Get("repairs.#.[model,kind,requests]").Raw, fmt.Sprintf(`[["coder","call_in_text",%d],["coder","think_tags",%[1]d]]`, runs))
	equal(t, "requests", counts.Get("requests_by_model.coder").Int(), 12)
	want(t, b.Do(http.MethodGet, "/metrics", harness.AdminToken, nil), http.StatusOK, fmt.Sprintf(`launchpad_repairs_total{kind="call_in_text",model="coder"} %d`, runs))
}

func TestAnEmptyAnswerIsAskedForOnceMore(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"concurrency","amount":"1"},{"dimension":"cost","window":"day","amount":"1"}]}`)
	usage := &enginetest.Usage{Prompt: 20, Completion: 3}
	blank, thought := enginetest.Reply{Text: []string{"\n"}, Usage: usage}, enginetest.Reply{Reasoning: []string{"Hm."}, Usage: usage}
	answer := enginetest.Reply{Text: []string{"Here."}, Usage: usage}
	for _, m := range allManners {
		for _, c := range []struct {
			first, second enginetest.Reply
			text          string
			paidRounds    int64
		}{{blank, answer, "Here.", 1}, {thought, answer, "Here.", 2}, {blank, blank, "\n", 1}, {thought, thought, "", 2}} {
			runs := len(b.engine.Requests())
			b.engine.Queue(c.first, c.second)
			r := b.askWith(m, "")
			text := strings.ReplaceAll(m.Text(r.Body), "Hm.", "")
			if !m.Succeeded(r) || text != c.text || len(b.engine.Requests()) != runs+2 {
				t.Fatalf("%s: %d runs gave %s", m, len(b.engine.Requests())-runs, r.Body)
			}
			equal(t, m.String()+": the receipt", b.receiptOf(r).Get("[outcome,fresh_input_tokens,output_tokens,repairs.#.kind]").Raw,
				fmt.Sprintf(`["answered",%d,%d,["empty_answer"]]`, 20*c.paidRounds, 3*c.paidRounds))
		}
	}
	used := b.Usage("ci")
	equal(t, "requests", used.Requests, 24)
	equal(t, "the limit", b.Admin(http.MethodGet, "/clients/ci/limits", nil).Get(`limits.#(dimension=="cost").[used,held]`).Raw, fmt.Sprintf(`[%q,"0"]`, used.Cost))
}

func TestAnEmptyAnswerDoesNotUseUpTheRetryAfterAFailure(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.engine.Queue(enginetest.Reply{Text: []string{"\n"}}, enginetest.Reply{Status: http.StatusServiceUnavailable}, enginetest.Reply{Text: []string{"Here."}})
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK, "Here.")
}

func TestASecondRoundCannotOvershootAHardCap(t *testing.T) {
	b := newBox(t, enginetest.Options{Tokenize: true})
	body := turn(strings.Repeat("word", 1000), 100, true)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"tokens","window":"day","amount":"1800"}]}`)
	b.engine.Queue(enginetest.Reply{Reasoning: []string{"Hm."}})
	want(t, b.post(messagesPath, body), http.StatusOK, "Hm.", `"stop_reason":"max_tokens"`)
	if used := b.Usage("ci"); len(b.engine.Requests()) != 1 || used.Fresh < 1000 || used.Fresh+used.Output > 1800 {
		t.Errorf("%d runs used %+v", len(b.engine.Requests()), used)
	}
}

func TestReasoningThatTheTemplateOpenedIsLiftedOnceThatIsKnown(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Text: []string{"Hm.", "\n", "</think>", "\n\n", "Yes."}}})
	m := streamedManners[0]
	equal(t, "the first stream", m.Text(b.askWith(m, "").Body), "Hm.\n</think>\n\nYes.")
	equal(t, "the next", m.Text(b.askWith(m, "").Body), "Yes.")
	b.engine.Queue(enginetest.Reply{Text: []string{"No ", "tags."}})
	equal(t, "one that does not think", m.Text(b.askWith(m, "").Body), "No tags.")
	equal(t, "an answer that is not streamed", m.Text(b.askWith(unstreamedManners[0], "").Body), "Yes.")
}

func TestAnErrorThatQuotesTheModelIsRetried(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.engine.Queue(enginetest.Reply{Status: 500, Body: `{"error":{"message":"error parsing tool call: raw='{\"path\":\"db/schema.sql', err=unexpected end"}}`})
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK, "Hello")
}

func TestTheRealLlamaServerIsToldOfItsStopSequence(t *testing.T) {
	t.Parallel()
	d := startLlama(t, 4096)
	key := d.Client("ci")
	ask := func(m manner, fields string) harness.Response {
		return d.Do(http.MethodPost, m.Path, key, m.Body(harness.Ask{Prompt: "hi", MaxTokens: 60, Stream: m.stream, Fields: `"temperature":0` + fields}))
	}
	whole := ask(unstreamedManners[0], "")
	text := harness.Messages.Text(whole.Body)
	stop := text[len(text)/2:][:2]
	end := strings.Index(text, stop)
	for _, m := range []manner{streamedManners[0], unstreamedManners[0]} {
		r := ask(m, fmt.Sprintf(`,"stop_sequences":["never so",%q]`, stop))
		want(t, r, http.StatusOK, fmt.Sprintf(`"stop_reason":"stop_sequence","stop_sequence":%q`, stop))
		equal(t, m.String()+": the text", m.Text(r.Body), text[:end])
		receipt := d.Admin(http.MethodGet, "/requests/"+r.Header.Get("Request-Id"), nil)
		equal(t, m.String()+": the receipt", receipt.Get("[status,output_tokens]").Raw, fmt.Sprintf(`["computed",%d]`, end+len(stop)))
		equal(t, m.String()+": with a sequence that never comes", m.Text(ask(m, `,"stop_sequences":["never so"]`).Body), text)
	}
}

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

const awsKey = "AKIA" + "Q7XMPLR4TZ2KV5WD"

var placeholder = regexp.MustCompile(`LP_SECRET_[0-9a-f]{12}`)

func (b *box) say(m manner, model, prompt string) harness.Response {
	return b.post(m.Path, m.Body(harness.Ask{Model: model, Prompt: prompt, MaxTokens: 100, Stream: m.stream, Fields: readTool[m.Dialect]}))
}

func (b *box) secretsOf(r harness.Response) string {
	return b.receiptOf(r).Get("secrets.#.[kind,place,action]").Raw
}

func neverSent(t *testing.T, mock *providertest.Server, secrets ...string) {
	t.Helper()
	for _, req := range mock.Requests() {
		for _, secret := range secrets {
			if strings.Contains(req.Body, secret) {
				t.Errorf("%s was sent %s", req.Path, req.Body)
			}
		}
	}
}

func TestAProviderGetsPlaceholdersAndTheClientItsSecrets(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.Admin(http.MethodPut, "/response-cache", `{"enabled":true,"ttl_minutes":5}`)
	var stable string
	for kind, model := range map[provider.Kind]string{provider.Anthropic: haiku, provider.OpenAI: "openai/gpt-5.4", provider.Compatible: "compatible/any"} {
		mock := b.reach(t, kind)
		want(t, b.say(allManners[0], model, "Is "+awsKey+" right?"), http.StatusOK)
		if stable == "" {
			stable = placeholder.FindString(mock.Last().Body)
		}
		mock.Always(providertest.Reply{Text: "Use " + stable + " in SQL", Calls: []providertest.Call{{Name: "Read", Arguments: `{"path":"` + stable + `"}`}}})
		for _, m := range allManners {
			for range 2 { // The response cache must not replay placeholders.
				r := b.say(m, model, "Use "+awsKey+".")
				if !strings.HasPrefix(m.Text(r.Body), "Use "+awsKey+" in SQL") ||
					strings.Contains(r.Body, "LP_") || strings.Count(r.Body, awsKey) < 2 || !strings.Contains(mock.Last().Body, "Use "+stable+".") {
					t.Errorf("%s was sent %s, and %s got %s", model, mock.Last().Body, m, r.Body)
				}
				equal(t, "the receipt", b.secretsOf(r), `[["aws-access-token","the user's text in message 1","replaced"]]`)
			}
		}
		want(t, b.post(messagesPath+"/count_tokens", `{"model":"`+model+`","messages":[{"role":"user","content":"`+awsKey+`"}]}`), http.StatusOK)
		neverSent(t, mock, awsKey)
	}
	log := b.Admin(http.MethodGet, "/activity", nil).Get(`events.#(action=="secret.replaced")#.detail`)
	equal(t, "entries in the audit log, one for each provider", len(log.Array()), 3)
	if stored := log.Raw + fmt.Sprint(b.rowsOf("ci")); strings.Contains(stored, awsKey) || !strings.Contains(log.Raw, "aws-access-token in the user's text") {
		t.Errorf("what is stored is %s", stored)
	}
	equal(t, "a hosted request's secrets", b.secretsOf(b.say(allManners[0], "coder", awsKey)), "")
	equal(t, "the hosted model has the key", strings.Contains(b.sent().Raw, awsKey), true)
}

func TestASecretIsKnownBeyondTheTurnThatHadIt(t *testing.T) {
	const password = "Xk9mQ2vL8pR4"
	b := newBox(t, enginetest.Options{})
	mock := b.reach(t, provider.Anthropic)
	body := func(text, fields string) string {
		return `{"model":"` + haiku + `","max_tokens":50,` + fields + `"messages":[{"role":"user","content":"` + text + `"}]}`
	}
	b.Admin(http.MethodPut, "/response-cache", `{"enabled":true,"ttl_minutes":5}`)
	b.Admin(http.MethodPut, "/aliases", object{"name": "far", "models": []string{haiku, "coder"}})
	threaded := body(awsKey, `"thread":{"type":"create"},`)
	want(t, b.post(messagesPath, threaded), http.StatusBadRequest, "thread_unsupported_request", "secret")
	want(t, b.post(messagesPath, strings.Replace(threaded, haiku, "far", 1)), http.StatusBadRequest, "thread_unsupported_request", "secret")

	want(t, b.post(messagesPath, body("DB_PASSWORD="+password, ""), "X-Session-Id", "one"), http.StatusOK)
	sent := placeholder.FindString(mock.Last().Body)
	mock.Always(providertest.Reply{Text: sent})
	want(t, b.post(messagesPath, body("Repeat it.", ""), "X-Session-Id", "another"), http.StatusOK, sent)
	for range 2 { // The response cache must not replay the placeholder.
		want(t, b.post(messagesPath, body("[cleared]", ""), "X-Session-Id", "one"), http.StatusOK, password)
	}

	b.Run("capture", "start", "ci", "--for", "10m")
	id := b.post(messagesPath, body("In summary, we log in with "+password, "")).Header.Get("Request-Id")
	harness.Eventually(t, "the turn is captured", func() bool {
		return b.Do(http.MethodGet, "/api/v1/captured-turns/"+id, harness.AdminToken, nil).Status == http.StatusOK
	})
	contains(t, "the replay", b.Run("capture", "replay", id, haiku), "Status 200")
	neverSent(t, mock, awsKey, password)
}

func TestASecretStaysHomeWhileAHostedModelCanServeIt(t *testing.T) {
	b := newBox(t, enginetest.Options{ContextTokens: 4096}, "    max_concurrency: 1")
	mock := b.reach(t, provider.Anthropic)
	m := unstreamedManners[0]
	servedBy := func(r harness.Response) string { return r.Header.Get("X-Launchpad-Model") }
	b.Admin(http.MethodPut, "/aliases", object{"name": "far", "models": []string{haiku, "coder"}})
	b.Admin(http.MethodPut, "/aliases", object{"name": "near", "models": []string{"coder", haiku}, "wait_seconds": 1})

	r := b.say(m, "far", awsKey)
	equal(t, "with the provider first", servedBy(r), "coder")
	equal(t, "the receipt", b.secretsOf(r), `[["aws-access-token","the user's text in message 1","kept_at_home"]]`)
	want(t, b.post(messagesPath+"/count_tokens", `{"model":"far","messages":[{"role":"user","content":"`+awsKey+`"}]}`), http.StatusOK)
	equal(t, "requests to the provider", len(mock.Requests()), 0)

	b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
	_, hangUp := b.begin(t, messagesPath, turn("hog", 10, true), "Hello")
	waited := make(chan harness.Response)
	go func() { waited <- b.say(m, "near", "DB_PASSWORD=Tr0ub4dor&3") }()
	harness.Eventually(t, "it is turned back", func() bool { return strings.Contains(b.Admin(http.MethodGet, "/activity", nil).Body, "password in") })
	hangUp()
	equal(t, "when the box is only busy", servedBy(<-waited), "coder")

	b.engine.Queue(broken, broken)
	r = b.say(m, "near", awsKey)
	equal(t, "when the engine fails", servedBy(r), haiku)
	equal(t, "the receipt", b.receiptOf(r).Get("secrets.#.action").Raw, `["replaced"]`)
	equal(t, "when it does not fit", servedBy(b.say(m, "far", awsKey+strings.Repeat(" word", 20_000))), haiku)

	b.Run("guard", "set", "--refuse")
	sent := len(mock.Requests())
	equal(t, "with a policy to refuse", servedBy(b.say(m, "far", awsKey)), "coder")
	b.engine.Queue(broken, broken)
	want(t, b.say(m, "near", awsKey), http.StatusBadGateway)
	r = b.say(m, haiku, awsKey)
	want(t, r, http.StatusBadRequest, "aws-access-token in the user's text in message 1")
	harness.Eventually(t, "the refusal's receipt names the secret", func() bool {
		return b.Do(http.MethodGet, "/api/v1/requests/"+r.Header.Get("Request-Id"), harness.AdminToken, nil).Get("secrets.#.action").Raw == `["refused"]`
	})
	equal(t, "further requests to the provider", len(mock.Requests()), sent)
	neverSent(t, mock, awsKey, "Tr0ub4dor")
}

func TestATeamHasMoreGuardedAndSearchesAreGuardedToo(t *testing.T) {
	b, service := newSearchBox(t)
	mock := b.reach(t, provider.Anthropic)
	m := unstreamedManners[0]
	const text = "Blue Falcon bills 4111 1111 1111 1111 for 219-09-9999."
	b.Admin(http.MethodPost, "/teams", object{"name": "Payments"})
	b.Run("guard", "set", "--team", "payments", "--cards", "--national-ids")
	b.Run("guard", "add", "--team", "payments", "code name", "blue falcon")
	equal(t, "outside the team", b.secretsOf(b.say(m, haiku, text)), "")

	b.Admin(http.MethodPatch, "/clients/ci", object{"team": "Payments"})
	file := base64.StdEncoding.EncodeToString([]byte(text))
	r := b.post(harness.Chat.Path, `{"model":"`+haiku+`","messages":[{"role":"user","content":[{"type":"file","file":{"filename":"a.txt","file_data":"data:text/plain;base64,`+file+`"}}]}]}`)
	equal(t, "within it", b.receiptOf(r).Get("secrets.#.kind").Raw, `["code name","card-number","us-ssn"]`)
	equal(t, "what was sent", strings.Contains(placeholder.ReplaceAllString(mock.Last().Body, "_"), "_ bills _ for _."), true)
	equal(t, "the audit log has the code name", strings.Contains(strings.ToLower(b.Admin(http.MethodGet, "/activity", nil).Body), "falcon"), false)

	search := func() harness.Response {
		b.engine.Queue(searchFor("login fails with Tr0ub4dor&3"))
		return b.post(m.Path, m.Body(harness.Ask{Prompt: "DB_PASSWORD=Tr0ub4dor&3", MaxTokens: 100, Fields: searchTool[m.Dialect]}))
	}
	equal(t, "the receipt", b.secretsOf(search()), `[["password","a search query","replaced"]]`)
	equal(t, "the query", placeholder.ReplaceAllString(service.Queries()[0], "_"), "login fails with _")
	b.Run("guard", "set", "--team", "payments", "--refuse")
	want(t, search(), http.StatusOK, "invalid_tool_input")
	equal(t, "queries", len(service.Queries()), 1)

	for body, words := range map[string]string{
		`{"allow_credentials":true}`:                          "can only add",
		`{"patterns":[{"name":"x","text":"(","regex":true}]}`: "missing closing",
		`{"patterns":[{"name":"x","text":".","regex":true}]}`: "nearly every request",
		`{"patterns":[{"name":"Zeus","text":"zeus"}]}`:        "must not hold",
	} {
		if r := b.Do(http.MethodPut, "/api/v1/teams/Payments/guard", harness.AdminToken, body); r.Status < 400 || !strings.Contains(r.Body, words) {
			t.Errorf("%s gave %s", body, r.Body)
		}
	}

	b.Admin(http.MethodDelete, "/clients/ci", nil)
	b.Admin(http.MethodDelete, "/teams/Payments", nil)
	b.Admin(http.MethodPost, "/teams", object{"name": "Payments"})
	equal(t, "the policy of a new team of that name", b.Admin(http.MethodGet, "/teams/Payments/guard", nil).Get("[cards,patterns]").Raw, "[false,[]]")
}

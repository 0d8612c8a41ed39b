package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/test/harness"
)

const responsesPath = "/v1/responses"

func TestResponsesReferBack(t *testing.T) {
	b := newBox(t, enginetest.Options{Tokenize: true, OwnedBy: "vllm"})
	const tools = `"tools":[{"type":"function","name":"look","parameters":{"type":"object"}}]`
	b.engine.Queue(enginetest.Reply{Reasoning: []string{"Hm"}, ToolCalls: []enginetest.ToolCall{{ID: "call_1", Name: "look", Arguments: "{}"}}})
	first := b.post(responsesPath, `{"model":"coder","instructions":"Old","input":"One",`+tools+`}`)
	want(t, first, http.StatusOK, `"store":true`)
	const result = `{"type":"function_call_output","call_id":"call_1","output":"Seen"}`
	conversation := func() string { return b.sent().Get("messages").Raw }

	items := first.Get("output").Raw
	want(t, b.post(responsesPath, `{"model":"coder","store":false,"input":[{"role":"user","content":"One"},`+items[1:len(items)-1]+","+result+"],"+tools+"}"), http.StatusOK, `"store":false`)
	whole := conversation()

	byReference := fmt.Sprintf(`{"model":"coder","input":[{"role":"user","content":"One"},{"type":"item_reference","id":%s},{"id":%s},%s],%s}`,
		first.Get("output.0.id").Raw, first.Get("output.1.id").Raw, result, tools)
	want(t, b.post(responsesPath, byReference), http.StatusOK)
	equal(t, "by reference", conversation(), whole)

	next := fmt.Sprintf(`{"model":"coder","stream":true,"previous_response_id":%s,"input":[%s],%s}`, first.Get("id").Raw, result, tools)
	second := b.post(responsesPath, next)
	want(t, second, http.StatusOK, "response.completed")
	equal(t, "by the previous response, whose instructions do not carry over", conversation(), whole)

	follow := func(answer harness.Response) string {
		return fmt.Sprintf(`{"model":"coder","previous_response_id":"resp_%s","input":"Three"}`, answer.Header.Get("X-Request-Id"))
	}
	third := b.post(responsesPath, follow(second))
	equal(t, "the third turn", b.sent().Get("messages.#.role").Raw, `["user","assistant","tool","assistant","user"]`)
	equal(t, "its count", b.post(responsesPath+"/input_tokens", follow(second)).Get("[object,input_tokens]").Raw,
		fmt.Sprintf(`["response.input_tokens",%d]`, third.Get("usage.input_tokens").Int()))

	other := b.Client("other")
	want(t, b.Do(http.MethodPost, responsesPath, other, follow(second)), http.StatusBadRequest, "previous_response_not_found", "send the whole conversation")
	want(t, b.Do(http.MethodPost, responsesPath, other, byReference), http.StatusNotFound, "is not here")
	itemAsResponse := `{"model":"coder","input":"Two","previous_response_id":` + first.Get("output.0.id").Raw + "}"
	want(t, b.post(responsesPath, itemAsResponse), http.StatusBadRequest, "previous_response_not_found")
	unstored := b.post(responsesPath, `{"model":"coder","store":false,"input":"One"}`)
	want(t, b.post(responsesPath, follow(unstored)), http.StatusBadRequest, "previous_response_not_found")

	b.engine.Queue(enginetest.Reply{Text: []string{strings.Repeat("long ", 20_000)}})
	reference := `{"id":` + b.post(responsesPath, `{"model":"coder","input":"Go"}`).Get("output.0.id").Raw + "},"
	want(t, b.post(responsesPath, `{"model":"coder","input":[`+strings.Repeat(reference, 5000)+`{"role":"user","content":"x"}]}`), http.StatusBadRequest, "more than 32 MiB")
}

func TestResponsesAreNotKeptWhenThatIsOff(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "stored_responses_mb: 0")
	first := b.post(responsesPath, `{"model":"coder","input":"One"}`)
	want(t, first, http.StatusOK, `"store":false`)
	want(t, b.post(responsesPath, `{"model":"coder","input":"Two","previous_response_id":`+first.Get("id").Raw+"}"), http.StatusBadRequest, "turned the storing of responses off")
}

func TestClientsQuirks(t *testing.T) {
	b := newBox(t, enginetest.Options{OwnedBy: "vllm"})

	t.Run("a browser may call the inference routes, and no others", func(t *testing.T) {
		preflight := func(path string) harness.Response {
			return b.Do(http.MethodOptions, path, "", nil, "Origin", "app://obsidian.md",
				"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,x-stainless-os")
		}
		allowed := preflight(messagesPath)
		want(t, allowed, http.StatusNoContent)
		equal(t, "headers", allowed.Header.Get("Access-Control-Allow-Headers"), "authorization,x-stainless-os")
		for _, key := range []string{b.key, "wrong"} {
			header := b.Do(http.MethodPost, chatPath, key, turn("hi", 10, true), "Origin", "https://chat.example").Header
			equal(t, "CORS", header.Get("Access-Control-Allow-Origin")+header.Get("Access-Control-Allow-Credentials"), "*")
		}
		for _, path := range []string{"/api/v1/clients", "/", "/metrics", "/me", "/v1/capture", "/v1/capture/turns/models", "/v1/usage"} {
			equal(t, path, preflight(path).Header.Get("Access-Control-Allow-Origin"), "")
		}
	})

	t.Run("a wrong path is told the base URL", func(t *testing.T) {
		for path, base := range map[string]string{
			"/messages": "/v1", "/v1/v1/messages": "", "/completions": "/v1", "/api/v1/chat/completions": "", "/v1/chat/completions/chat/completions": "/v1",
		} {
			want(t, b.post(path, "{}"), http.StatusNotFound, "set the base URL to "+b.URL+base+`"`)
		}
		want(t, b.Do(http.MethodGet, "/models", b.key, nil), http.StatusNotFound, "set the base URL to "+b.URL+`/v1"`)
		want(t, b.post("/v1beta/models/x:generateContent", "{}"), http.StatusNotFound, `{"error"`, "Launchpad serves")
		want(t, b.Do(http.MethodGet, chatPath, b.key, nil), http.StatusNotFound, "use POST")
		want(t, b.askFor("gpt-4o"), http.StatusNotFound, "tier map", "gpt-*")
	})

	t.Run("Cursor's Responses body gets a chat completion", func(t *testing.T) {
		b.engine.Queue(enginetest.Reply{ToolCalls: []enginetest.ToolCall{{ID: "c2", Name: "ApplyPatch", Arguments: `{"input":"*** Begin\n"}`}}})
		answer := b.post(chatPath, `{"model":"coder","tools":[{"type":"custom","name":"ApplyPatch"}],"input":[{"role":"user","content":"Go"},
			{"type":"function_call","call_id":"c1","name":"ApplyPatch","arguments":"*** Old"},{"type":"function_call_output","call_id":"c1","output":"ok"}]}`)
		equal(t, "call", answer.Get("choices.0.message.tool_calls.0.function.arguments").Str, "*** Begin\n")
		equal(t, "earlier call", b.sent().Get("messages.1.tool_calls.0.function.arguments").Str, `{"input":"*** Old"}`)
		want(t, b.post(chatPath, `{"model":"coder","input":"Hi","stream":true,"stream_options":{"include_usage":true}}`), http.StatusOK, `"content":"Hello"`, "prompt_tokens", "[DONE]")
		want(t, b.post(chatPath, `{"model":"coder"}`), http.StatusBadRequest, "messages is required")
	})

	t.Run("Claude Desktop is shown the model", func(t *testing.T) {
		equal(t, "family", b.Do(http.MethodGet, "/v1/models", b.key, nil).Get("data.0.[anthropic_family_tier,is_family_default]").Raw, `["sonnet",true]`)
	})

	t.Run("a key says which header names its end user", func(t *testing.T) {
		const header = "X-OpenWebUI-User-Email"
		key := b.Admin(http.MethodPost, "/clients/ci/keys", `{"end_user_header":" x-openwebui-user-email:"}`).Get("secret").Str
		for key, user := range map[string]string{key: "ada@example.com", b.key: "other"} {
			answer := b.Do(http.MethodPost, chatPath, key, turn("hi", 10, false), header, "ada@example.com", "X-Launchpad-End-User", "other")
			equal(t, "end user", b.Admin(http.MethodGet, "/requests/"+answer.Header.Get("X-Request-Id"), nil).Get("labels.end_user").Str, user)
		}
		for _, name := range []string{"Authorization", "two words"} {
			refusal := b.Do(http.MethodPost, "/api/v1/clients/ci/keys", harness.AdminToken, map[string]string{"end_user_header": name})
			equal(t, name, refusal.Status/100 == 4 && strings.Contains(refusal.Body, "end_user_header"), true)
		}
	})

	t.Run("each editor's set-up can be printed, and two can be written", func(t *testing.T) {
		for _, tool := range []string{"continue", "cline", "zed", "claude-desktop", "open-webui", "openai", "anthropic"} {
			if text := b.Run("connect", tool, "--url", b.URL, "--key", b.key); !strings.Contains(text, b.URL) {
				t.Errorf("%s: %s", tool, text)
			}
		}
		file := filepath.Join(t.TempDir(), "mine")
		must(t, os.WriteFile(file, []byte("// mine\n{\"theme\": \"One\",}\n"), 0o600))
		for _, tool := range []string{"continue", "cline"} {
			if b.Command("connect", tool, "--url", b.URL, "--key", b.key, "--file", file).Run() == nil {
				t.Errorf("%s wrote over another program's file", tool)
			}
		}
		b.Run("connect", "zed", "--url", b.URL, "--key", b.key, "--file", file)
		text, _ := os.ReadFile(file)
		equal(t, "Zed's settings", strings.HasPrefix(string(text), "// mine") && strings.Contains(string(text), b.URL+"/v1/completions"), true)
	})

	t.Run("the tool runner is told to go on without its thread", func(t *testing.T) {
		threaded := func(model string) harness.Response {
			return b.post(messagesPath, `{"model":"`+model+`","max_tokens":10,"thread":{"type":"create"},"messages":[{"role":"user","content":"Hi"}]}`)
		}
		const code = `"details":{"error_code":"thread_unsupported_request"}`
		want(t, threaded("coder"), http.StatusBadRequest, code)
		b.reach(t, provider.Anthropic)
		want(t, threaded("anthropic/claude-opus-5-5"), http.StatusOK)
		b.Limit("ci", "day", "100")
		want(t, threaded("anthropic/claude-opus-5-5"), http.StatusBadRequest, code)
	})
}

package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// agentTurn has one tool, a system text, and a message of 4,000 bytes for each letter of history.
func agentTurn(tool, system, history string) string {
	messages := []map[string]string{{"role": "system", "content": system}}
	for i, letter := range history {
		messages = append(messages, map[string]string{"role": []string{"user", "assistant"}[i%2], "content": strings.Repeat(string(letter), 4000)})
	}
	tools := []any{map[string]any{"type": "function", "function": map[string]string{"name": tool}}}
	body, _ := json.Marshal(map[string]any{"model": "coder", "max_tokens": 10, "tools": tools, "messages": messages})
	return string(body)
}

func TestAConversationIsExplainedTurnByTurn(t *testing.T) {
	t.Parallel()
	const session = "0199c2de-7a41-7f00-8c1d-5b2e9a6f3c47"
	engine := enginetest.New(t, enginetest.Options{})
	d := harness.Start(t, harness.Attached(engine.URL))
	key, other := d.Client("ci"), d.Client("other")
	turns := []struct {
		tool, system, history string
		cached                int64
		cause                 string
	}{
		{"read", "s", "abc", 0, ""},
		{"read", "s", "abcde", 2990, ""},
		{"read", "s", "abcdefg", 100, "evicted"},
		{"edit", "s", "abcdefg", 0, "tools_changed"},
		{"edit", "t", "abcdefg", 10, "system_changed"},
		{"edit", "t", "abZdefg", 2000, "messages_changed"},
		{"edit", "t", "abZdefY", 0, "evicted"},
		{"edit", "t", "x", 10, "compacted"},
	}
	for _, turn := range turns {
		engine.Queue(enginetest.Reply{Usage: &enginetest.Usage{Prompt: int64(1000 * len(turn.history)), Cached: turn.cached, Completion: 1}})
		want(t, d.Do(http.MethodPost, chatPath, key, agentTurn(turn.tool, turn.system, turn.history),
			"X-Session-Id", session, "User-Agent", "opencode/1.19.5 ai-sdk/4", "X-Request-Id", "job-7"), http.StatusOK)
	}

	const path = "/conversations/turns?conversation=" + session
	shown := d.Admin(http.MethodGet, path, nil)
	equal(t, "the summary", shown.Get("[program,version,largest_prompt_tokens,totals.requests]").Raw, `["OpenCode","1.19.5",7000,8]`)
	for i, turn := range shown.Get("turns").Array() {
		equal(t, "the cause after "+turns[i].history, turn.Get("turn.cache_miss.cause").Str, turns[i].cause)
	}
	equal(t, "the caller's id", shown.Get("turns.0.sender.request_id").Str, "job-7")

	// Another client that sends the same id has a conversation of its own.
	want(t, d.Do(http.MethodPost, chatPath, other, agentTurn("read", "s", "a"), "X-Session-Id", session), http.StatusOK)
	want(t, d.Do(http.MethodGet, "/api/v1"+path, harness.AdminToken, nil), http.StatusUnprocessableEntity, "2 clients")
	equal(t, "its turns", d.Admin(http.MethodGet, path+"&client=other", nil).Get("turns.#").Int(), 1)
	ownPage := func(key string) string {
		return d.Do(http.MethodGet, "/me"+path+"&client=ci", "", nil, "Cookie", "launchpad-key="+key).Body
	}
	hasAll(t, ownPage(key), "changed in its tools", "changed within messages 2 to 3", "Compacted")
	if page := ownPage(other); strings.Contains(page, "OpenCode") {
		t.Errorf("another client is shown %s", page)
	}

	// A lead sees only the conversations of their teams.
	d.Admin(http.MethodPost, "/teams", `{"name":"Payments"}`)
	d.Admin(http.MethodPost, "/clients", `{"name":"ann","team":"Payments"}`)
	ann := d.Admin(http.MethodPost, "/clients/ann/keys", `{}`).Get("secret").Str
	lead := d.Admin(http.MethodPost, "/tokens", `{"name":"x","role":"lead","teams":["Payments"]}`).Get("secret").Str
	want(t, d.Do(http.MethodPost, chatPath, ann, agentTurn("read", "s", "a"), "X-Session-Id", session), http.StatusOK)
	equal(t, "the lead's list", d.Do(http.MethodGet, "/api/v1/conversations", lead, nil).Get("conversations.#.client").Raw, `["ann"]`)
	equal(t, "the lead's turns", d.Do(http.MethodGet, "/api/v1"+path, lead, nil).Get("turns.#.labels.client").Raw, `["ann"]`)
	want(t, d.Do(http.MethodGet, "/api/v1"+path+"&client=ci", lead, nil), http.StatusNotFound)

	// With no id, an agent's turns are put together by their opening. A request that stands alone is in no conversation.
	want(t, d.Do(http.MethodPost, chatPath, other, agentTurn("read", "u", "a")), http.StatusOK)
	want(t, d.Do(http.MethodPost, chatPath, other, agentTurn("read", "u", "abc")), http.StatusOK)
	want(t, d.Do(http.MethodPost, chatPath, other, chatOf(1)), http.StatusOK)
	equal(t, "the list", d.Admin(http.MethodGet, "/conversations", nil).Get("conversations.#.totals.requests").Raw, "[2,1,1,8]")
	hasAll(t, d.Run("usage", "--by", "conversation"), session, "In no conversation")
}

package e2e

import (
	"net/http"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/test/harness"
)

// withdrawals are the ways in which an administrator takes the provider "anthropic" from the client "ci".
var withdrawals = map[string]func(b *box){
	"the grant is revoked":    func(b *box) { b.Admin(http.MethodDelete, "/providers/anthropic/clients/ci", nil) },
	"the provider is deleted": func(b *box) { b.Admin(http.MethodDelete, "/providers/anthropic", nil) },
	"egress is stopped":       func(b *box) { b.Run("provider", "stop") },
	"the client is suspended": func(b *box) { b.Run("client", "suspend", "ci") },
	"the key is revoked": func(b *box) {
		id := b.Admin(http.MethodGet, "/clients/ci/keys", nil).Get("keys.0.id").String()
		b.Admin(http.MethodDelete, "/keys/"+id, nil)
	},
}

func TestNothingIsSentToAProviderThatWasWithdrawnWhileTheHostedModelFailed(t *testing.T) {
	t.Parallel()
	// fallBack returns how many requests reached the provider.
	fallBack := func(t *testing.T, meanwhile func(*box)) int {
		b := newBox(t, enginetest.Options{})
		mock := b.reach(t, provider.Anthropic)
		b.Admin(http.MethodPut, "/aliases", object{"name": "either", "models": []string{"coder", haiku}, "wait_seconds": 120})
		// So tight a limit has the provider count the prompt first, which sends it too.
		b.Limit("ci", "day", "0.002")
		fail := make(chan struct{})
		b.engine.Script(func(enginetest.Request) enginetest.Reply {
			return enginetest.Reply{Wait: fail, Status: http.StatusInternalServerError, Body: "oops"}
		})
		answers := make(chan harness.Response, len(harness.Dialects))
		for i, dialect := range harness.Dialects {
			go func() {
				answers <- b.post(dialect.Path, dialect.Body(harness.Ask{Model: "either", Prompt: "a secret", MaxTokens: 16, Stream: i%2 == 0}))
			}()
		}
		harness.Eventually(t, "the engine has the requests", func() bool { return b.engine.Active() == len(harness.Dialects) })
		meanwhile(b)
		close(fail)
		for range harness.Dialects {
			<-answers
		}
		return len(mock.Requests())
	}
	t.Run("nothing is withdrawn", func(t *testing.T) {
		if sent := fallBack(t, func(*box) {}); sent < len(harness.Dialects) {
			t.Errorf("only %d requests fell back", sent)
		}
	})
	for name, withdraw := range withdrawals {
		t.Run(name, func(t *testing.T) { equal(t, "requests that left the box", fallBack(t, withdraw), 0) })
	}
}

func TestNothingIsSentToAProviderThatWasWithdrawnWhileTheRequestQueued(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"the grant is revoked", "the provider is deleted"} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t, enginetest.Options{}, "    max_concurrency: 1")
			mock := b.reach(t, provider.Anthropic)
			b.Admin(http.MethodPut, "/aliases", object{"name": "either", "models": []string{"coder", haiku}, "wait_seconds": 3})
			b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
			_, freeSlot := b.begin(t, messagesPath, turn("hog", 10, true), "Hello")
			answered := make(chan harness.Response, 1)
			go func() { answered <- b.askFor("either") }()
			harness.Eventually(t, "it queues", func() bool { return b.Admin(http.MethodGet, "/status", nil).Get("models.0.waiting").Int() == 1 })
			withdrawals[name](b)

			// The request may be refused when its wait is over, or may stay in the queue for the hosted model.
			defer time.AfterFunc(5*time.Second, freeSlot).Stop()
			r := <-answered
			if sent := len(mock.Requests()); sent > 0 {
				t.Errorf("%d requests left the box; the answer is %s", sent, brief(r))
			}
		})
	}
}

func TestARefusedClientsPromptIsNotSentToAProviderToBeCounted(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	mock := b.reach(t, provider.Anthropic)
	for _, limit := range []string{
		`{"dimension":"cost","window":"day","amount":"0"}`,
		`{"dimension":"requests","window":"day","amount":"0"}`,
		`{"dimension":"cost","window":"day","amount":"0","target":"egress"}`,
	} {
		b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[`+limit+`]}`)
		want(t, b.askFor(haiku), http.StatusTooManyRequests)
		want(t, b.post(countPath, turnFor(haiku, false)), http.StatusOK, "input_tokens")
	}
	want(t, b.Do(http.MethodPost, countPath, b.Client("ungranted"), turnFor(haiku, false)), http.StatusForbidden)
	equal(t, "requests that left the box", len(mock.Requests()), 0)
}

func TestACountThatIsSentToAProviderLeavesARow(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	mock := b.reach(t, provider.Anthropic)
	want(t, b.post(countPath, turnFor(haiku, false)), http.StatusOK, "input_tokens")
	equal(t, "requests that left the box", len(mock.Requests()), 1)
	rows := b.rowsOf("ci")
	if len(rows) != 1 {
		t.Fatalf("the count left %d rows", len(rows))
	}
	equal(t, "the row's provider", rows[0].Get("labels.provider").Str, "anthropic")
	equal(t, "the cost", b.Usage("ci").Cost, "0")
}

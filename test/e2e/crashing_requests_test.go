package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// newFragileBox runs a puppet that a request can crash. The function that it returns counts a named request's runs.
func newFragileBox(t *testing.T, slots int) (*box, func(name string) int) {
	t.Parallel()
	argv, runs := enginetest.PuppetCommand(t)
	command, err := json.Marshal(argv)
	must(t, err)
	d := harness.Start(t, fmt.Sprintf("models:\n  - {name: coder, engine: command, command: %s, max_concurrency: %d}\n", command, slots))
	return &box{Daemon: d, key: d.Client("ci")}, runs
}

// tryAgain sends a request as an SDK marks its retries.
func (b *box) tryAgain(m manner, key, body string, retry int) harness.Response {
	return b.Do(http.MethodPost, m.Path, key, body, "X-Stainless-Retry-Count", fmt.Sprint(retry))
}

func TestARequestThatWasInFlightAtTwoCrashesIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, m manner, tokensFirst int) {
		b, runs := newFragileBox(t, 4)
		other := b.Client("other")
		poison := m.ordering(enginetest.Orders{Name: "poison", Tokens: tokensFirst, Failure: enginetest.Crash}, 100)
		var last harness.Response
		for retry := range 4 {
			last = b.tryAgain(m, b.key, poison, retry)
			if m.Succeeded(last) || runs("poison") > 2 {
				t.Fatalf("after try %d the engine has been sent the request %d times; the answer is %s", retry+1, runs("poison"), brief(last))
			}
			if tokensFirst == 0 && runs("poison") == 2 && last.Header.Get("X-Should-Retry") != "false" {
				t.Errorf("after two crashes, try %d is not told to stop: %s", retry+1, brief(last))
			}
		}
		if last.Status < 400 || last.Header.Get("X-Should-Retry") != "false" {
			t.Errorf("the last try is not refused for good: %s", brief(last))
		}
		for _, key := range []string{other, b.key} {
			r := b.Do(http.MethodPost, m.Path, key, m.ordering(enginetest.Orders{Tokens: 3}, 100))
			if !m.Succeeded(r) {
				t.Errorf("the model has not come back: %s", brief(r))
			}
		}
	}
	for _, m := range allManners {
		t.Run(m.String(), func(t *testing.T) { check(t, m, 0) })
	}
	t.Run("after some output", func(t *testing.T) { check(t, streamedManners[1], 5) })
}

func TestRequestsThatWaitBehindOneThatCrashesTheEngineSucceed(t *testing.T) {
	b, runs := newFragileBox(t, 1)
	other := b.Client("other")
	chat := unstreamedManners[1]
	poison := chat.ordering(enginetest.Orders{Name: "poison", Delay: 300 * time.Millisecond, Failure: enginetest.Crash}, 100)
	var clients sync.WaitGroup
	clients.Go(func() {
		for retry := range 3 {
			b.tryAgain(chat, b.key, poison, retry)
		}
	})
	harness.Eventually(t, "the engine has the request", func() bool { return runs("poison") > 0 })
	for _, m := range allManners {
		clients.Go(func() {
			r := b.Do(http.MethodPost, m.Path, other, m.ordering(enginetest.Orders{Tokens: 3}, 100))
			if !m.Succeeded(r) {
				t.Errorf("%s: %s", m, brief(r))
			}
		})
	}
	clients.Wait()
	want(t, b.Do(http.MethodPost, chatPath, other, turn("hi", 10, false)), http.StatusOK)
	if n := runs("poison"); n > 2 {
		t.Errorf("the engine was sent the request that crashes it %d times", n)
	}
}

// A bystander that is retried side by side with the culprit is in flight at two crashes too, and would be refused for good.
func TestARequestThatRunsBesideOneThatCrashesTheEngineIsNotTakenForTheCulprit(t *testing.T) {
	b, runs := newFragileBox(t, 4)
	other := b.Client("other")
	chat := unstreamedManners[1]
	innocent := chat.ordering(enginetest.Orders{Name: "innocent", Tokens: 3, Delay: 2 * time.Second}, 100)
	answered := make(chan harness.Response, 1)
	go func() {
		r := b.tryAgain(chat, other, innocent, 0)
		for retry := 1; retry <= 2 && r.Header.Get("X-Should-Retry") == "true"; retry++ {
			r = b.tryAgain(chat, other, innocent, retry)
		}
		answered <- r
	}()
	harness.Eventually(t, "the engine has the bystander", func() bool { return runs("innocent") > 0 })
	poison := chat.ordering(enginetest.Orders{Name: "poison", Delay: 200 * time.Millisecond, Failure: enginetest.Crash}, 100)
	for retry := range 3 {
		b.tryAgain(chat, b.key, poison, retry)
	}
	if r := <-answered; !chat.Succeeded(r) {
		t.Errorf("the bystander, which retries as an SDK does, got %s", brief(r))
	}
	if n := runs("poison"); n > 2 {
		t.Errorf("the engine was sent the request that crashes it %d times", n)
	}
}

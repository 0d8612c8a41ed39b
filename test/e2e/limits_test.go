package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
)

func TestASpentLimitStopsTheClientAtOnce(t *testing.T) {
	b := newBox(t, richReply)
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	for _, window := range []string{"hour", "day", "month"} {
		b.Limit("ci", window, "0.00024")
		r := b.post(messagesPath, turn("hi", 100, true))
		want(t, r, http.StatusTooManyRequests, "rate_limit_error", `client \"ci\"`, "cost limit of $0.00024 per "+window, "resets at")
		equal(t, "x-should-retry", r.Header.Get("X-Should-Retry"), "false")
		if wait, _ := strconv.Atoi(r.Header.Get("Retry-After")); wait < 1 {
			t.Errorf("Retry-After is %q", r.Header.Get("Retry-After"))
		}
		want(t, b.post(chatPath, turn("hi", 100, true)), http.StatusTooManyRequests, "insufficient_quota")
	}
	equal(t, "requests", b.Usage("ci").Requests, 1)
	want(t, b.Do(http.MethodPost, messagesPath, b.Client("other"), turn("hi", 100, true)), http.StatusOK)
}

// spendAll uses every token that the request allows.
func spendAll(r enginetest.Request) enginetest.Reply {
	return enginetest.Reply{Usage: usage(enginetest.Tokens(r.Body), 0, gjson.GetBytes(r.Body, "max_tokens").Int()*max(1, gjson.GetBytes(r.Body, "n").Int()))}
}

func (b *box) race(n int, path, body string) map[int]int {
	var mu sync.Mutex
	var racing sync.WaitGroup
	statuses := map[int]int{}
	for range n {
		racing.Go(func() {
			status := b.post(path, body).Status
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
	}
	racing.Wait()
	return statuses
}

func TestAThousandRacingRequestsOvershootByNothing(t *testing.T) {
	b := newBox(t, enginetest.Options{Tokenize: true}, "    max_concurrency: 64")
	b.engine.Script(spendAll)
	b.Limit("ci", "month", "0.05")
	statuses := b.race(1000, messagesPath, turn("hi", 1000, true))
	used := b.Usage("ci")
	spent := decimal.RequireFromString(used.Cost)
	left := decimal.RequireFromString("0.05").Sub(spent)
	if left.IsNegative() || left.GreaterThanOrEqual(spent.Div(decimal.NewFromInt(used.Requests))) {
		t.Errorf("%s is left after %+v", left, used)
	}
	equal(t, "answered", statuses[http.StatusOK], int(used.Requests))
	equal(t, "refused", statuses[http.StatusTooManyRequests], 1000-int(used.Requests))
}

func TestHugeOutputCapsDoNotLockAClientOut(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 10")
	for _, dollars := range []string{"1", "0.01"} {
		b.Limit("ci", "month", dollars)
		equal(t, "answered under $"+dollars, b.race(10, messagesPath, turn("hi", 128_000, true))[http.StatusOK], 10)
	}
}

func TestTheOutputCapIsLoweredToWhatIsLeft(t *testing.T) {
	b := newBox(t, enginetest.Options{Tokenize: true})
	b.engine.Script(spendAll)
	b.Limit("ci", "month", "0.012")
	r := b.post(chatPath, strings.Replace(turn("hi", 128_000, false), "{", `{"n":2,`, 1))
	want(t, r, http.StatusOK)
	lowered := b.sent().Get("max_tokens")
	equal(t, "the header", r.Header.Get("X-Launchpad-Max-Tokens-Lowered"), lowered.Raw)
	if spent := b.Usage("ci").Cost; lowered.Int() < 9900 || !strings.HasPrefix(spent, "0.0119") && spent != "0.012" {
		t.Errorf("the cap was %s, and $%s is spent", lowered.Raw, spent)
	}
}

func TestARequestWithNoCapGetsOneUnderALimit(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	uncapped := `{"model":"coder","messages":[{"role":"user","content":"hi"}]}`
	want(t, b.post(chatPath, uncapped), http.StatusOK)
	equal(t, "a cap with no limit", b.sent().Get("max_tokens").Exists(), false)
	b.Limit("ci", "month", "100")
	want(t, b.post(chatPath, uncapped), http.StatusOK)
	equal(t, "a cap under a limit", b.sent().Get("max_tokens").Exists(), true)
}
